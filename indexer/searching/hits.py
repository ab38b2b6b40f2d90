"""Order what matches, and make one page of hits from it."""

from array import array
from bisect import bisect_right

from indexer.attributes.hit_set import HitSet
from indexer.attributes.selections import Listed, Selection
from indexer.errors import IndexDamaged
from indexer.query.tree import Query
from indexer.results import Copy, Hit, Results, Sort, period_label
from indexer.searching.matching import Matching
from indexer.searching.names import favouring_named
from indexer.searching.snapshots import Snapshot
from indexer.searching.snippets import Snippets
from indexer.store.catalog import VersionEntry

MOST_COPIES = 100
"""How many of its copies a hit lists. An error page can have a million."""


def page_of_results(
    snapshot: Snapshot, typed: str, matching: Matching, sort: Sort, limit: int, offset: int
) -> Results:
    """The `limit` hits after the first `offset`, with the counts of them all."""
    hit_set = matching.hits(priors=snapshot.commit.priors)
    hits: tuple[Hit, ...] = ()
    if limit and offset < hit_set.total:
        ranking = favouring_named(snapshot, typed, matching.query, hit_set.allowed)
        hits = _Page(snapshot, matching, ranking, hit_set, sort).hits(
            offset, min(offset + limit, hit_set.total)
        )
    facets = hit_set.facets()
    counts = {
        "site": dict(facets.sites),
        "year": dict(facets.years),
        "month": {period_label(month): count for month, count in hit_set.histogram()},
        "type": dict(facets.types),
        "lang": dict(facets.languages),
    }
    return Results(hit_set.total, hits, hit_set.urls, counts)


def entry_of(snapshot: Snapshot, version: int) -> VersionEntry:
    """The catalog's row for a version that has a capture."""
    entry = snapshot.catalog.version(version)
    if entry is None:
        raise IndexDamaged(f"version {version} is not in its catalog")
    return entry


class _Page:
    def __init__(
        self, snapshot: Snapshot, matching: Matching, ranking: Query, hit_set: HitSet, sort: Sort
    ) -> None:
        self._snapshot = snapshot
        self._matching = matching
        self._ranking = ranking
        self._hit_set = hit_set
        self._sort = sort
        self._snippets = Snippets(matching.query, snapshot.commit.segments)

    def hits(self, start: int, end: int) -> tuple[Hit, ...]:
        if self._sort == "relevance":
            shown = self._ranked(end, self._hit_set.allowed)[start:]
        else:
            versions = [version for version, _ in self._hit_set.by_date(end, self._sort == "newest")[start:]]
            scores = dict(self._ranked(len(versions), Listed(array("I", sorted(versions)))))
            shown = [(version, scores[version]) for version in versions]
        return tuple(self._hit(version, score) for version, score in shown)

    def _ranked(self, limit: int, allowed: Selection) -> list[tuple[int, float]]:
        return self._snapshot.commit.matcher.search(self._ranking, limit, allowed=allowed).hits

    def _hit(self, version: int, score: float) -> Hit:
        snapshot = self._snapshot
        attributes = snapshot.commit.attributes
        entry = entry_of(snapshot, version)
        text = snapshot.packs.open(entry.text)
        snippet = self._snippets.of(version, text)
        versions = [
            other for other in snapshot.catalog.versions_of(entry.url_number) if attributes.captured[other]
        ]
        copies = self._hit_set.copies_of(version)
        return Hit(
            url=entry.url,
            timestamp=self._timestamp(version),
            title=text.title,
            snippet=snippet.text,
            highlights=snippet.highlights,
            score=score,
            media_type=text.media_type,
            matching_versions=sum(other in self._matching for other in versions),
            versions=len(versions),
            language=attributes.language_of(version),
            page=bisect_right(text.pages, snippet.offset) or None,
            copies=tuple(
                Copy(entry_of(snapshot, copy).url, self._timestamp(copy)) for copy in copies[:MOST_COPIES]
            ),
            copy_count=len(copies),
        )

    def _timestamp(self, version: int) -> str:
        return self._matching.timestamp_of(version, latest=self._sort != "oldest")
