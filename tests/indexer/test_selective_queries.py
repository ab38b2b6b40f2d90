"""A query with few hits costs no more in a larger index: in memory, or in versions offered to its filters."""

import tracemalloc
from array import array

import pytest

from indexer.attributes.columns import no_columns
from indexer.attributes.extending import Described, extended
from indexer.attributes.table import Attributes
from indexer.matching.matcher import Matcher
from indexer.query.parser import parse_query
from indexer.searching.history import shares_of
from indexer.searching.matching import find_matching
from indexer.searching.snapshots import Commit
from indexer.segments.builder import SegmentBuilder
from indexer.segments.reader import Segment

SMALL, LARGE, FEW = 5_000, 100_000, 20
QUERIES = [
    "puffin",
    "puffins tide",
    "puffin site:big.test type:html lang:en after:2020",
    "puffin -site:isle.test -lang:de",
    "site:isle.test",
    "tide site:isle.test",
    "type:pdf",
    "lang:de OR type:pdf",
    "before:2000",
    "tide before:2000",
    "(puffin after:2020) OR (tide before:2000)",
]


class Watched(Attributes):
    """Keeps the filters that it makes."""

    def __init__(self, columns):
        super().__init__(columns)
        self.made = []
        for name in ("on_site", "of_type", "in_language", "during"):
            setattr(self, name, self.keeping(getattr(self, name)))

    def keeping(self, make):
        def kept(*arguments):
            self.made.append(make(*arguments))
            return self.made[-1]

        return kept


def commit_of(folder, count):
    """A few versions of each rare kind lie far apart, among others that are on many hosts."""
    builder, versions, captures = SegmentBuilder(), [], []
    for number in range(count):
        place = number % (count // FEW)
        builder.add(number, "tide puffin" if place == 0 else "tide")
        host = f"{'ab'[number % 7 % 2]}.isle.test" if place == 10 else f"h{number // 10}.big.test"
        kind, language = "application/pdf" if place == 20 else "text/html", "de" if place == 30 else "en"
        versions.append(Described(number, number, number, f"http://{host}/{number}", kind, language))
        captures.append((number, "19990101000000" if place == 40 else "20260101000000", number, number))
    builder.write(folder / "segment")
    segments = (Segment(folder / "segment"),)
    attributes = Watched(extended(Attributes(no_columns()), count, versions, captures, ()))
    matcher = Matcher(segments, groups=attributes.groups)
    return Commit(folder, None, segments, attributes, None, array("f"), matcher, segments, Matcher(segments))


@pytest.fixture(scope="module")
def commits(tmp_path_factory):
    return [commit_of(tmp_path_factory.mktemp("index"), count) for count in (SMALL, LARGE)]


def search(commit, query):
    matching = find_matching(commit, parse_query(query))
    hits = matching.hits()
    assert len(commit.matcher.search(matching.query, 10, allowed=hits.allowed).hits) == 10
    assert hits.facets().sites
    assert shares_of(commit, parse_query(query), "year")
    return hits


def cost_of(commit, query):
    """Hits, bytes and refusals. The first run makes what the commit keeps."""
    search(commit, query)
    commit.attributes.made.clear()
    tracemalloc.start()
    try:
        hits = search(commit, query)
        memory = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return hits.total, memory, sum(each.refusals for each in (*commit.attributes.made, hits.allowed))


@pytest.mark.parametrize("query", QUERIES)
def test_the_same_hits_cost_the_same_among_twenty_times_the_versions(commits, query):
    (hits, memory, refusals), (large_hits, large_memory, large_refusals) = (
        cost_of(c, query) for c in commits
    )
    assert FEW <= hits == large_hits <= 2 * FEW
    assert large_memory < memory + (LARGE - SMALL) / 10
    assert large_refusals < 1.25 * refusals + FEW


def test_a_pass_over_the_versions_would_be_noticed(commits):
    (_, memory, _), (_, large_memory, _) = (cost_of(c, "-site:isle.test") for c in commits)
    assert large_memory > memory + LARGE
