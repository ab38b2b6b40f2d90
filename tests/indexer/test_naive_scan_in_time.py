"""Random queries with fields and dates must give the URLs, totals and facets of a scan over every capture."""

import random
from itertools import product
from typing import NamedTuple

import pytest

from indexer import Searcher, build_index
from tests.support.archives import Page, add_pages, build_collection

WORDS = [f"w{number}" for number in range(30)]
HOSTS = ["a.test", "news.a.test", "b.test"]
MONTHS = [f"{year}{month}" for year in (2019, 2020, 2021) for month in ("02", "07", "11")]


class Capture(NamedTuple):
    host: str
    url: str
    timestamp: str
    media_type: str
    title: tuple
    text: tuple

    @property
    def content(self):
        return self.title, self.text

    def page(self):
        body = " ".join(self.text)
        if self.title:
            body = f"<title>{' '.join(self.title)}</title><p>{body}"
        return Page(self.url, body, self.timestamp, self.media_type)

    def is_on(self, site):
        return f".{self.host}".endswith(f".{site}")


def random_captures(rng):
    """Pages change, stay as they are, go back to an earlier text, and copy each other."""
    weights = [1 / rank for rank in range(1, 31)]
    captures = []
    for month in MONTHS:
        for host, number in rng.sample(list(product(HOSTS, range(12))), 20):
            url = f"http://{host}/p{number}"
            own = [capture for capture in captures if capture.url == url]
            if earlier := rng.choice([own, own, captures, [], []]):
                content = rng.choice(earlier)[3:]
            else:
                title = tuple(rng.sample(WORDS, 2)) if rng.random() < 0.8 else ()
                text = tuple(rng.choices(WORDS, weights, k=rng.randint(10, 40)))
                content = "text/html" if title else "text/plain", title, text
            captures.append(Capture(host, url, f"{month}{rng.randint(10, 28)}000000", *content))
    return captures


def random_leaf(rng):
    one, two = rng.sample(WORDS[:15], 2)
    site, month, number, slop = rng.choice(HOSTS), rng.choice(MONTHS), rng.randrange(12), rng.randint(1, 4)
    media_type = rng.choice(["text/html", "text/plain"])

    def within(capture, gaps):
        return any(
            a == one and b == two and j - i in gaps
            for words in capture.content
            for (i, a), (j, b) in product(enumerate(words), repeat=2)
        )

    return rng.choice(
        [
            *[(one, lambda c: one in c.title + c.text)] * 3,
            (f'"{one} {two}"', lambda c: within(c, [1])),
            (f'"{one} {two}"~{slop}', lambda c: within(c, range(-slop - 1, slop + 2))),
            (f"{one}*", lambda c: any(word.startswith(one) for word in c.title + c.text)),
            (f"title:{one}", lambda c: one in c.title),
            (f"url:p{number}", lambda c: c.url.endswith(f"/p{number}")),
            (f"site:{site}", lambda c: c.is_on(site)),
            (f"type:{media_type}", lambda c: c.media_type == media_type),
            (f"after:{month[:4]}-{month[4:]}", lambda c: c.timestamp >= month),
            (f"before:{month[:4]}-{month[4:]}", lambda c: c.timestamp < month),
        ]
    )


def random_query(rng, depth=0):
    kind = rng.choice(["leaf"] * (1 + depth) + ["and", "and", "or", "not"] * (depth < 3))
    if kind == "leaf":
        return random_leaf(rng)
    (left_text, left), (right_text, right) = random_query(rng, depth + 1), random_query(rng, depth + 1)
    if kind == "not":
        return f"-({left_text})", lambda c: not left(c)
    if kind == "or":
        return f"({left_text} OR {right_text})", lambda c: left(c) or right(c)
    return f"({left_text} {right_text})", lambda c: left(c) and right(c)


def count_hits(captures):
    """A URL that shares a text with another stands for its latest text, and equal texts are one hit."""
    urls_of = {}
    for capture in captures:
        urls_of.setdefault(capture.content, set()).add(capture.url)
    sharing = {url for urls in urls_of.values() if len(urls) > 1 for url in urls}
    latest = {capture.url: capture.content for capture in sorted(captures, key=lambda c: c.timestamp)}
    return len({content if url in sharing else url for url, content in latest.items()})


def facets_of(captures):
    on_site = {host: count_hits([c for c in captures if c.is_on(host)]) for host in HOSTS}
    facets = {"site": {host: count for host, count in on_site.items() if count}}
    for name, value_of in [
        ("year", lambda c: c.timestamp[:4]),
        ("month", lambda c: f"{c.timestamp[:4]}-{c.timestamp[4:6]}"),
        ("type", lambda c: c.media_type),
    ]:
        values = set(map(value_of, captures))
        facets[name] = {value: count_hits([c for c in captures if value_of(c) == value]) for value in values}
    return facets


@pytest.mark.parametrize("builds", [1, 9])
def test_random_queries_however_the_index_is_split(tmp_path, builds):
    rng = random.Random(11)
    captures = random_captures(rng)
    collection = build_collection(tmp_path)
    shuffled = random.Random(builds).sample(captures, len(captures))
    for build in range(builds):
        add_pages(collection, [capture.page() for capture in shuffled[build::builds]])
        report = build_index(tmp_path)
    assert (report.segments > 1) == (builds > 1)

    totals, folded = set(), 0
    with Searcher(tmp_path) as searcher:
        for _ in range(150):
            query, matches = random_query(rng)
            expected = list(filter(matches, captures))
            results = searcher.search(query, limit=100, sort=rng.choice(["relevance", "newest", "oldest"]))
            shown = [pair for hit in results.hits for pair in [(hit.url, hit.timestamp), *hit.copies]]
            assert sorted(url for url, _ in shown) == sorted({c.url for c in expected}), query
            assert set(shown) <= {(c.url, c.timestamp) for c in expected}, query
            assert (results.total, results.urls) == (count_hits(expected), len(shown)), query
            assert results.total == len(results.hits), query
            for name, counts in facets_of(expected).items():
                assert results.facets[name] == counts, (name, query)
            for hit in results.hits:
                assert hit.matching_versions == len({c.content for c in expected if c.url == hit.url}), query
                assert hit.versions == len({c.content for c in captures if c.url == hit.url}), query
            totals.add(results.total)
            folded += results.urls > results.total
    assert len(totals) > 15 < folded
