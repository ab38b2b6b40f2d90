"""Answer queries."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Self, get_args

from heritrix_py.errors import BadInput
from heritrix_py.extract.document import Document
from heritrix_py.web.timestamps import pad_timestamp
from indexer.attributes.values import ALWAYS
from indexer.errors import IndexDamaged
from indexer.query.parser import parse_query
from indexer.query.tree import And, Field, Query
from indexer.query.windows import without_dates
from indexer.results import Period, Results, Sighting, Sort, Trend, Version
from indexer.searching.history import document_at, shares_of, sightings_of, span_of, totals_in, version_at
from indexer.searching.hits import page_of_results
from indexer.searching.matching import Matching, expanded, find_matching
from indexer.searching.snapshots import Commit, Snapshot, Snapshots
from indexer.searching.wanted import wishes_of

MOST_TRENDS = 10


class Searcher:
    """Searches a collection. Any number of threads may share one, and each call sees the latest commit.

    Every method raises QueryError for a bad query, and NotIndexed if there is no searchable text yet.
    With `any_word`, one of a query's words is enough.
    """

    def __init__(self, collection_path: str | os.PathLike[str]) -> None:
        self._snapshots = Snapshots(collection_path)

    def search(
        self,
        query: str,
        any_word: bool = False,
        limit: int = 10,
        offset: int = 0,
        *,
        sort: Sort = "relevance",
    ) -> Results:
        """The `limit` hits after the first `offset`, and the counts of them all."""
        if limit < 0 or offset < 0:
            raise BadInput("The limit and the offset of a search cannot be negative.")
        _check_choice("sort", sort, get_args(Sort))
        parsed = parse_query(query, any_word)

        def answer(snapshot: Snapshot) -> Results:
            matching = find_matching(snapshot.commit, parsed)
            results = page_of_results(snapshot, query, matching, sort, limit, offset)
            if results.total:
                return results
            return replace(results, correction=_correction(snapshot.commit, query, any_word))

        return self._snapshots.read(answer)

    def trend(self, *queries: str, any_word: bool = False, by: Period = "month") -> list[Trend]:
        """For each query, the share of the URLs captured in each month or year that matched it then."""
        _check_choice("by", by, get_args(Period))
        if not 0 < len(queries) <= MOST_TRENDS:
            raise BadInput(f"A trend takes from 1 to {MOST_TRENDS} queries.")
        parsed = [(query, parse_query(query, any_word)) for query in queries]
        return self._snapshots.read(
            lambda snapshot: [Trend(query, shares_of(snapshot.commit, tree, by)) for query, tree in parsed]
        )

    def totals_over_time(
        self, query: str, any_word: bool, periods_between: Callable[[str, str], Iterable[str]]
    ) -> dict[str, int]:
        """For a histogram: the hits in the periods chosen from the first hit's time and the last's."""
        parsed = parse_query(query, any_word)

        def answer(snapshot: Snapshot) -> dict[str, int]:
            matching = find_matching(snapshot.commit, parsed)
            span = span_of(matching)
            return totals_in(matching, periods_between(*span)) if span else {}

        return self._snapshots.read(answer)

    def history(self, url: str, query: str | None = None, any_word: bool = False) -> list[Sighting]:
        """The captures of exactly this URL that have text, earliest first. Without a query, none matches."""
        parsed = None if query is None else parse_query(query, any_word)
        return self._snapshots.read(lambda snapshot: sightings_of(snapshot, url, parsed))

    def version(self, url: str, timestamp: str | None = None) -> Version | None:
        """The stored text of the URL's last capture up to a time, or of all; None if there is none."""
        latest = pad_timestamp(timestamp, end=True) if timestamp else ALWAYS.last
        return self._snapshots.read(lambda snapshot: version_at(snapshot, url, latest))

    def document(self, url: str, timestamp: str) -> Document | None:
        """For replay: the stored text, with its pages, of the capture with exactly this URL and time."""
        return self._snapshots.read(lambda snapshot: document_at(snapshot, url, timestamp))

    def edition(self) -> str:
        """For caches: a value that changes with each commit."""
        return self._snapshots.read(lambda snapshot: repr((snapshot.commit.folder, snapshot.commit.manifest)))

    def check(self) -> None:
        """Raises IndexDamaged if a file of the latest commit is missing or has the wrong size."""
        self._snapshots.read(_check_sizes)

    def terms(self, query: str) -> list[tuple[str, ...]]:
        """What to highlight in a page: each word, inflection or phrase wanted, as a run of folded terms."""
        parsed = without_dates(parse_query(query, False), None)
        tree = self._snapshots.read(lambda snapshot: expanded(snapshot.commit, parsed))
        return list(dict.fromkeys(run for wish in wishes_of(tree, (Field.ANY, Field.TITLE)) for run in wish))

    @contextmanager
    def all_matches(self, query: str | None, any_word: bool = False) -> Iterator[tuple[Snapshot, Matching]]:
        """For exports: one commit, and every version in it that matches, unranked and with all copies.

        Without a query, every version. Matches cost four bytes each, and no text is read.
        """
        parsed: Query = And(()) if query is None else parse_query(query, any_word)
        with self._snapshots.latest() as snapshot:
            yield snapshot, find_matching(snapshot.commit, parsed)

    def close(self) -> None:
        """Let go of the index's files."""
        self._snapshots.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check_sizes(snapshot: Snapshot) -> None:
    segments = {each.name: each.size for each in snapshot.commit.manifest.segments}
    for name, size in (snapshot.catalog.pack_sizes() | segments).items():
        path = snapshot.commit.folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise IndexDamaged(f"{path} is missing or cut short")


def _correction(commit: Commit, query: str, any_word: bool) -> str | None:
    from indexer.query.spelling import suggest

    # Another spelling can pass a limit that the query kept, and is then no use.
    with suppress(BadInput):
        spelt = suggest(query, commit.vocabulary)
        if spelt and find_matching(commit, parse_query(spelt, any_word)).versions:
            return spelt
    return None


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise BadInput(f'"{name}" must be {", ".join(choices[:-1])} or {choices[-1]}.')
