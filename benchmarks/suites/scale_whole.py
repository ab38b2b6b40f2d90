"""Crawl, index and serve 200,000 pages, against 20,000. Slow, and needs 7 GB."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness.memory import sampled_memory
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, Cost, measure
from benchmarks.harness.trial import Trial, require
from benchmarks.harness.two_sizes import Probe, Sizes, compare_command, compare_requests
from benchmarks.harness.varied_hosts import ENDINGS, varied_hosts, write_sites
from heritrix_py.archive.blocks import BlockKind, add_block, lift_block
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from indexer import Searcher
from indexer.store.statistics import describe

_FIRST_HOST = "127.3.0.1:"
_FOLDER = "/python3.11-doc/doc/python3.11/html/"
_PAGE = "about.html"
_WORD = f"information{ENDINGS[0]}"
"""Only the first host spells it so."""


def run(trial: Trial) -> Iterator[Row]:
    pages = write_sites(trial.scratch / "sites", 100 if trial.quick else 1)
    sizes = Sizes(trial.scratch / "one", trial.scratch / "ten", "one host", at_most=12)
    with varied_hosts(trial.scratch / "sites", trial.scratch / "nginx") as seeds:
        crawl = ["crawl", "--no-offsite", "--delay=0", "--workers=2", "--connections=4"]
        yield from _stage(sizes, [*crawl, seeds[0]], [*crawl, *seeds])
    yield from _stage(sizes, ["index"], ["index"])
    once, tenfold = (_distinct_texts(folder) for folder in sizes[:2])
    require(once >= 0.9 * pages, f"{pages:,} pages gave only {once:,} different texts.")
    require(abs(tenfold / once - 10) < 0.2, f"one host gave {once:,} different texts, and ten {tenfold:,}.")
    yield from compare(sizes)


def compare(sizes: Sizes) -> Iterator[Row]:
    """What has ten times the hits may take as much longer. What has the same answer may not."""
    alike = sizes._replace(at_most=3)
    yield from compare_requests(sizes, _growing, rounds=10)
    yield from compare_requests(alike, _constant, rounds=10)
    yield compare_command(alike, "index, nothing new", lambda _: ["index"])
    yield from _reports(alike, "")
    blocks = [_block_a_page(folder) for folder in sizes[:2]]
    yield from _reports(alike, ", a page blocked")
    for collection, number in blocks:
        lift_block(collection, number)


def _reports(sizes: Sizes, state: str) -> Iterator[Row]:
    yield compare_command(sizes, f"stats{state}", lambda _: ["stats"])
    yield compare_command(sizes, f"search, one host's word{state}", lambda _: ["search", _WORD])
    yield compare_command(
        sizes, f"links URL{state}", lambda folder: ["links", _site(folder) + _FOLDER + _PAGE]
    )
    yield compare_command(
        sizes, f"links --top pages{state}", lambda _: ["links", "--top=pages", "--limit=500"]
    )
    yield compare_command(sizes, f"links --top hosts{state}", lambda _: ["links", "--top=hosts"])
    small, large = (min(_opening(folder) for _ in range(5)) for folder in sizes[:2])
    yield Row(f"Opening the index{state}", "ms", large, sizes.against, small, at_most=12)


def _block_a_page(folder: Path) -> tuple[Collection, int]:
    collection = Collection.open(folder / "collection")
    number = add_block(collection, BlockKind.URL, f"{_site(folder)}/index.html", "").number
    require(bool(CaptureIndex(collection).blocked_ids()), "the block hides nothing.")
    return collection, number


def _opening(folder: Path) -> float:
    """With a query that matches nothing, so that the tables which every search needs are made."""
    began = time.perf_counter()
    with Searcher(folder / "collection") as searcher:
        searcher.search('"404040404"')
    return (time.perf_counter() - began) * 1e3


def _stage(sizes: Sizes, for_small: Sequence[str], for_large: Sequence[str]) -> Iterator[Row]:
    (small, small_memory), (large, memory) = _run(for_small, sizes.small), _run(for_large, sizes.large)
    name = f"Ten hosts, {for_large[0]}"
    yield Row(f"{name}, time", "s", large.wall, sizes.against, small.wall, at_most=sizes.at_most)
    yield Row(f"{name}, CPU", "s", large.cpu, sizes.against, small.cpu, at_most=sizes.at_most)
    notes = f"{small_memory:.0f} MB for one host; {large.memory:.0f} MB with mapped files"
    yield Row(f"{name}, largest process", "MB", memory, at_most=600, notes=notes)


def _run(arguments: Sequence[str], folder: Path) -> tuple[Cost, float]:
    with sampled_memory() as samples:
        cost = measure([*OURS, *arguments], folder)
    return cost, max(samples)


def _distinct_texts(folder: Path) -> int:
    text_index = describe(Collection.open(folder / "collection")).text_index
    return text_index.distinct_texts if text_index else 0


def _site(folder: Path) -> str:
    with Searcher(folder / "collection") as searcher:
        sites = searcher.search(_WORD, limit=0).facets["site"]
    require(len(sites) == 1 and min(sites).startswith(_FIRST_HOST), f'"{_WORD}" was found on {list(sites)}.')
    return f"http://{min(sites)}"


def _search(query: str, **options: str) -> Probe:
    return Probe("/api/search?" + urlencode({"q": query, **options}), '"snippet"')


def _growing(folder: Path) -> dict[str, Probe]:
    return {
        "Search with facets, a common word": _search("the"),
        "Search, two words": _search("file system"),
        "Search, a phrase": _search('"of the"'),
        "Search, newest first": _search("file", sort="newest"),
        "Search, lang: type: after:": _search("file lang:en type:html after:2020"),
        "Results page, with its histogram": Probe("/search?q=file+system", "<mark>"),
        "Home page, a card for each host": Probe("/", _FIRST_HOST),
        "Trend, two words": Probe("/api/trend?q=file&q=network", '"matching"'),
    }


def _constant(folder: Path) -> dict[str, Probe]:
    site = _site(folder)
    page = site + _FOLDER + _PAGE
    return {
        "Search, one host's word": _search(_WORD),
        "Search, site:": _search(f"file site:{site.removeprefix('http://')}"),
        "Search, linksto: a page": _search(f"linksto:{page}"),
        "Search, a misspelling": Probe("/api/search?q=netwokr", '"network"'),
        "Trend, one host's word": Probe(f"/api/trend?q={_WORD}", '"matching"'),
        "Framed page": Probe(f"/web/2100/{page}", "The only capture"),
        "Prefix listing": Probe(f"/web/*/{site}{_FOLDER}*", _PAGE),
        "Not captured": Probe(f"/web/2100/{site}/none.html", "none.html", 404),
        "Jobs": Probe("/jobs", "127.3.0."),
    }
