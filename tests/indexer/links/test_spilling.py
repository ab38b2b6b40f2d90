"""The graph is the same however little memory is allowed, and in either format."""

import random
import shutil
import tracemalloc
from collections import Counter
from itertools import compress, starmap
from pathlib import Path

import pytest

from heritrix_py.archive.access import AccessPolicy
from heritrix_py.extract.document import Anchor, Document
from heritrix_py.extract.documents import extract_document
from heritrix_py.workers import Workers
from indexer import Searcher
from indexer.links.blocked import VisibleLinks
from indexer.links.container import FORMAT, Sections
from indexer.links.graph import Graph
from indexer.links.inverting import invert_links
from indexer.links.numbering import Numbering
from indexer.links.reader import open_links
from indexer.links.scratch import Scratch
from indexer.links.values import LinkFiles, LinkSource
from indexer.store.packs import PackWriter
from tests.indexer.links.sample_webs import links_of, page, tangled_web
from tests.support.archives import build_collection

FORMAT_1 = Path(__file__).parent, LinkFiles("format-1.links", "format-1.anchors")


def answers(links):
    graph = Graph(links)
    pages = list(graph.pages())
    targets = ["h1.example", "example", *(page.url for page in pages[::7])]
    return {
        "pages": pages,
        "links": list(graph.links()),
        "inlinks": [graph.links_to(url, 5) for url in targets[2:]],
        "best": graph.top_pages("pagerank", 30),
        "hosts": graph.top_hosts("trust", 9),
        "linking": [links.linking_to(target, 0) for target in targets],
        "priors": links.priors(0),
        "terms": list(links.anchors.terms()),
    }


def stored(folder, pages):
    """`pages` has a URL and its (target, words) for each version."""
    with PackWriter(folder) as pack:
        documents = ((url, Document("", "x", anchors=tuple(starmap(Anchor, links)))) for url, links in pages)
        return [
            LinkSource(version, url, pack.add(document, "text/html"))
            for version, (url, document) in enumerate(documents)
        ]


def numbered_pages(count, links_each, words="word"):
    chance = random.Random(3)
    for number in range(count):
        targets = [chance.randrange(count) for _ in range(links_each)]
        links = [(f"http://h{to % 3}.example/{to}", f"{words} {chance.randrange(10**6)}") for to in targets]
        yield f"http://h{number % 3}.example/{number}", links


@pytest.mark.parametrize("capacity", [1, 7, 10_000])
def test_the_sorter_gives_each_triple_once_and_in_order(capacity):
    chance = random.Random(capacity)
    values = [0, 1, 2047, 2048, 1 << 22, 0xFFFFFFFF, *(chance.getrandbits(32) for _ in range(6))]
    triples = [tuple(chance.choices(values, k=3)) for _ in range(2_000)]
    with Scratch(budget=capacity) as scratch:
        sorter = scratch.sorter()
        for triple in triples:
            sorter.add(*triple)
        assert list(sorter) == sorted(set(triples))
        assert list(scratch.sorter()) == []
        with pytest.raises(ValueError, match="being read"):
            sorter.add(1, 2, 3)


def test_strings_are_numbered_in_order_a_few_at_a_time():
    chance = random.Random(1)
    words = ["".join(chance.choices("ab\0é😀", k=chance.randrange(6))) for _ in range(900)]
    runs = [sorted(set(chance.sample(words, size))) for size in (0, 1, 300, 900, 40)]
    with Scratch(budget=256) as scratch:
        numbering = Numbering(scratch)
        for run in runs:
            numbering.add(run)
        parts = [strings for strings, _ in numbering.parts()]
        ordered = [string for part in parts for string in part]
        assert ordered == sorted(set(words))
        assert max(map(len, parts)) <= 16
        assert [[ordered[number] for number in numbering.numbers(run)] for run in range(5)] == runs


@pytest.mark.parametrize("budget", [16, 500, 1 << 19])
def test_any_budget_gives_what_inversion_in_memory_gave(tmp_path, budget):
    web = tangled_web()
    collection = build_collection(tmp_path / "c", web)
    built = links_of(collection)
    documents = (
        (each.url, extract_document(each.body.encode(), "text/html", "utf-8", each.url)) for each in web[:150]
    )
    folder = tmp_path / "links"
    folder.mkdir()
    sources = stored(folder, ((url, document.anchors) for url, document in documents))
    files = invert_links(collection, folder, sources, 150, budget=budget, side_by_side=budget == 500)
    links = open_links(folder, files)
    assert (len(links.stored.sheets) > 1) == (budget < 1_000)
    assert answers(links) == answers(built) == answers(open_links(*FORMAT_1))
    shown = bytes(version % 3 > 0 for version in range(150))
    visible, old = (VisibleLinks(each, shown, AccessPolicy()) for each in (links, open_links(*FORMAT_1)))
    assert answers(visible) == answers(old) != answers(links)
    assert visible.named_by_hidden() == old.named_by_hidden()
    assert links.anchors.path.read_bytes() == built.anchors.path.read_bytes()
    assert {path.name for path in folder.iterdir()} == {sources[0].text.pack, *files}


@pytest.mark.parametrize("hidden", [set(), {7}, {7, 67}, set(range(0, 120, 7)), set(range(120))])
def test_inlinks_are_recounted_from_only_the_pages_with_hidden_versions(tmp_path, monkeypatch, hidden):
    first = list(numbered_pages(60, 8))
    versions = first + [(url, [*links[:4], (first[0][0], "home")]) for url, links in first]
    collection = build_collection(tmp_path / "c")
    files = invert_links(collection, tmp_path, stored(tmp_path, versions), 120, budget=64)
    links = open_links(tmp_path, files)
    read, numbers = set(), links.sections.numbers
    monkeypatch.setattr(links.sections, "numbers", lambda name, kind: read.add(name) or numbers(name, kind))
    shown = bytes(version not in hidden for version in range(120))
    counts = map(VisibleLinks(links, shown, AccessPolicy()).incoming, range(len(links.stored.kinds)))

    edges = {(url, to) for url, out in compress(versions, shown) for to, _ in out if to != url}
    assert Counter({links.stored.url(node): count for node, count in enumerate(counts)}) == Counter(
        to for _, to in edges
    )
    touched = {version % 60 + later for version in hidden for later in (0, 60)}
    needed = [sheet for sheet in links.stored.sheets if touched & set(links.stored.versions(sheet))]
    assert len(links.stored.sheets) > 4
    assert {name for name in read if "link_names" in name} == {f"link_names/{sheet}" for sheet in needed}


def test_an_index_of_format_1_is_searched_as_it_is_and_converted_by_the_next_build(tmp_path):
    collection = build_collection(tmp_path / "c", tangled_web())
    built = links_of(collection)
    paths, expected = (built.sections.path, built.anchors.path), answers(built)

    def found():
        with Searcher(collection.root) as searcher:
            results = (searcher.search(query).hits for query in ("tide", "only7", "home linksto:h2.example"))
            return [[(hit.url, hit.score) for hit in hits] for hits in results]

    hits = found()
    for name, path in zip(FORMAT_1[1], paths, strict=True):
        path.unlink()
        shutil.copy(FORMAT_1[0] / name, path)
    assert found() == hits
    assert all(hits)
    assert Sections(paths[0]).format == 1
    converted = links_of(collection)
    assert converted.sections.format == FORMAT
    assert answers(converted) == expected


def test_a_page_s_inlinks_are_looked_for_only_in_the_sheets_that_name_it(tmp_path):
    urls = [f"http://h.example/{number:04}" for number in range(1_500)]
    pages = [(url, [(urls[number - 1], "before")]) for number, url in enumerate(urls)]
    files = invert_links(
        build_collection(tmp_path / "c"), tmp_path, stored(tmp_path, pages), 1_500, budget=800
    )
    links = open_links(tmp_path, files)
    assert len(links.stored.sheets) > 25
    for number in (0, 15, 16, 1_023, 1_024, 1_499):
        wanted = bytes(node == number for node in range(1_500))
        assert len(links.stored.sheets_for(wanted)) <= 3
        assert links.linking_to(urls[number], 0).index(1) == (number + 1) % 1_500


def test_only_groups_whose_versions_changed_are_read_again(tmp_path):
    collection = build_collection(tmp_path / "c", [page("http://a.example/")])
    sources = stored(tmp_path, numbered_pages(3_100, 2))
    read = []

    def run(tasks):
        read.extend(task.sources[0].version for task in tasks)
        return workers.map(workers.run, tasks)

    first = invert_links(collection, tmp_path, sources[:3_090], 3_090)
    sources[2_500] = sources[2_500]._replace(text=sources[7].text)
    del sources[500]
    with Workers(1) as workers:
        second = invert_links(collection, tmp_path, sources, 3_100, first, run=run)
        assert invert_links(collection, tmp_path, sources, 3_100, second, run=run) == second
    assert read == [0, 2_048, 3_072]
    anew = invert_links(collection, tmp_path, sources, 3_100)
    links = open_links(tmp_path, second)
    assert answers(links) == answers(open_links(tmp_path, anew))
    assert all(Graph(links).page(source.url).url == source.url for source in sources[::31])
    assert {links.node_of(source.url) for source in sources} == set(links.version_nodes) - {0xFFFFFFFF}


def test_memory_does_not_follow_the_number_of_links_or_their_words(tmp_path):
    collection = build_collection(tmp_path / "c", [page("http://a.example/")])

    def peak(links_each):
        sources = stored(tmp_path, numbered_pages(100, links_each, "long " * 40))
        tracemalloc.start()
        try:
            files = invert_links(collection, tmp_path, sources, 100, budget=8_000)
            assert (
                sum(len(link.anchors) for link in Graph(open_links(tmp_path, files)).links())
                > 90 * links_each
            )
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The added links' words alone take 3.7 MB.
    assert peak(200) - peak(20) < 1_500_000
