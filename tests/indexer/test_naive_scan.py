"""From WARC to hits, random queries must find what a scan of the text finds."""

import random
import re
from urllib.parse import unquote

from heritrix_py.extract.documents import extract_document
from heritrix_py.text.tokens import terms_of
from indexer import InvertedIndex, Searcher, build_index
from tests.support.archives import Page, add_pages, build_collection

ANCHORS = "@"
"""What follows this in a page are the words of links to it. They count singly, and never under NOT."""


def random_query(rng, sample, depth=0):
    """A query as it is typed, and a function that tells whether a page's spaced-out words match it."""
    kind = rng.choice(["word", "phrase"] + ["and", "or", "not"] * (depth < 3))
    if kind in ("word", "phrase"):
        words = " ".join(sample(1 if kind == "word" else rng.randint(2, 4)))
        return f'"{words}"', lambda page: f" {words} " in page
    left_text, left = random_query(rng, sample, depth + 1)
    if kind == "not":
        return rng.choice(["NOT ", "-"]) + f"({left_text})", lambda page: not left(page.partition(ANCHORS)[0])
    right_text, right = random_query(rng, sample, depth + 1)
    if kind == "or":
        return f"({left_text} OR {right_text})", lambda page: left(page) or right(page)
    return f"({left_text}{rng.choice([' ', ' AND '])}{right_text})", lambda page: left(page) and right(page)


def check_random_queries(path, versions, count, shown, anchors):
    """`versions` are (URL, timestamp, the terms of the text, of the title and of the URL)."""
    rng = random.Random(7)
    pages = [(url, time, " | ".join(f" {' '.join(f)} " for f in fields)) for url, time, *fields in versions]
    pages = [(url, time, f"{page}{ANCHORS} {' | '.join(anchors.get(url, ()))} ") for url, time, page in pages]
    texts = [text for _, _, text, _, _ in versions if len(text) >= 4]

    def sample(length):
        text = rng.choice(texts)
        start = rng.randrange(len(text) - length + 1)
        return text[start : start + length]

    totals = set()
    with Searcher(path) as searcher:
        for _ in range(count):
            query, matches = random_query(rng, sample)
            expected = {}
            for url, time, page in pages:
                if matches(page):
                    expected.setdefault(url, []).append(time)
            results = searcher.search(query, limit=shown)
            assert results.total == len(expected), query
            assert len({hit.url for hit in results.hits}) == min(shown, len(expected)), query
            for hit in results.hits:
                assert hit.timestamp in expected[hit.url], query
                assert hit.matching_versions == len(expected[hit.url]), query
                for start, end in hit.highlights:
                    assert set(terms_of(hit.snippet[start:end])) <= set(terms_of(query)), query
            totals.add(results.total)
    assert len(totals) > 15


def test_generated_pages_in_many_builds(tmp_path):
    rng = random.Random(3)
    words = [f"w{number}" for number in range(60)]
    weights = [1 / rank for rank in range(1, 61)]
    collection = build_collection(tmp_path)
    versions = []
    for day in range(1, 10):
        pages = []
        for number in rng.sample(range(60), 20):
            text, title = rng.choices(words, weights, k=rng.randint(5, 200)), rng.choices(words, k=2)
            body = f"<title>{' '.join(title)}</title><p>" + "".join(
                rng.choice([word, word.upper()]) + rng.choice([" ", ", ", "<p>", "\n"]) for word in text
            )
            pages.append(Page(f"http://h.test/{number}", body, f"2026010{day}000000"))
            versions.append((pages[-1].url, pages[-1].timestamp, text, title, []))
        add_pages(collection, pages)
        report = build_index(tmp_path)
    assert 1 < report.segments < 9
    check_random_queries(tmp_path, versions, count=200, shown=60, anchors={})


def test_the_postgresql_manual(tmp_path, postgres_docs):
    pages = [Page(f"http://pg.test/{file.name}", file.read_bytes()) for file in postgres_docs.glob("*.html")]
    pages.sort(key=lambda page: page.url)
    build_collection(tmp_path, pages)
    assert build_index(tmp_path, workers=2).versions == len(pages)
    versions, anchors = [], {}
    for page in pages:
        document = extract_document(page.body, "text/html", "utf-8", page.url)
        fields = document.text, document.title, unquote(page.url.removeprefix("http://"))
        versions.append((page.url, page.timestamp, *map(terms_of, fields)))
        for target, text in document.anchors:
            anchors.setdefault(target, set()).update(terms_of(text) if target != page.url else ())
    check_random_queries(tmp_path, versions, count=60, shown=30, anchors=anchors)

    # The same without our tokenizer: every occurrence that a regular expression finds, and no other.
    pattern = re.compile(r"(?<![^\W_])write[\W_]+ahead[\W_]+log(?![^\W_])", re.IGNORECASE)
    expected = []
    for page in pages:
        document = extract_document(page.body, "text/html", "utf-8", page.url)
        expected += [page.url] * len(pattern.findall(f"{document.text} x {document.title}"))
    found = []
    with InvertedIndex(tmp_path) as index:
        phrase = index.next_phrase("write-ahead log")
        while phrase:
            found.append(index.version_at(phrase[0]).url)
            phrase = index.next_phrase("write-ahead log", phrase[0])
    assert sorted(found) == expected
    assert len(found) > 50
