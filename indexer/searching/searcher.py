"""Answer queries."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from heritrix_py.errors import BadInput
from indexer.errors import IndexDamaged
from indexer.query.parser import parse_query
from indexer.query.tree import Query
from indexer.results import Hit, Results
from indexer.searching.snapshots import Snapshot, Snapshots, Superseded
from indexer.searching.snippets import Snippets

_RETRIES = 5


class Searcher:
    """Searches a collection. Any number of threads may share one, and each search sees the latest commit."""

    def __init__(self, collection_path: str | os.PathLike[str]) -> None:
        self._snapshots = Snapshots(collection_path)

    def search(self, query: str, any_word: bool = False, limit: int = 10, offset: int = 0) -> Results:
        """The `limit` best URLs after the first `offset`. With `any_word`, one of the words is enough.

        Raises QueryError, or NotIndexed if the collection has no searchable text yet.
        """
        if limit < 0 or offset < 0:
            raise BadInput("The limit and the offset of a search cannot be negative.")
        tree = parse_query(query, any_word)
        for _ in range(_RETRIES):
            with suppress(Superseded), self._snapshots.latest() as snapshot:
                return _search(snapshot, tree, limit, offset)
        with self._snapshots.latest() as snapshot:
            return _search(snapshot, tree, limit, offset)

    @contextmanager
    def all_matches(
        self, query: str | None, any_word: bool = False
    ) -> Iterator[tuple[Snapshot, Iterable[int]]]:
        """For exports: one commit, and the ID of every version in it that matches, unranked.

        Without a query, every version. Matches cost four bytes each, and no text is read.
        """
        tree = None if query is None else parse_query(query, any_word)
        with self._snapshots.latest() as snapshot:
            if tree is None:
                yield snapshot, snapshot.catalog.version_ids()
            else:
                commit = snapshot.commit
                matches = commit.matcher.search(tree, 1, exhaustive=True, allowed=commit.urls.captured)
                yield snapshot, matches.versions or ()

    def close(self) -> None:
        """Let go of the index's files."""
        self._snapshots.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _search(snapshot: Snapshot, query: Query, limit: int, offset: int) -> Results:
    commit = snapshot.commit
    wanted = max(1, min(offset + limit, commit.manifest.next_version))
    matches = commit.matcher.search(query, wanted, exhaustive=True, allowed=commit.urls.captured)
    snippets = Snippets(query, commit.segments)
    hits = [
        _hit(snapshot, version, score, matches.versions or (), snippets)
        for version, score in matches.hits[offset : offset + limit]
    ]
    return Results(matches.total or 0, tuple(hits))


def _hit(snapshot: Snapshot, version: int, score: float, matching: Sequence[int], snippets: Snippets) -> Hit:
    entry = snapshot.catalog.version(version)
    if entry is None:
        raise IndexDamaged(f"version {version} is not in its catalog")
    text = snapshot.packs.open(entry.text)
    snippet = snippets.of(version, text)
    versions = snapshot.catalog.versions_of(entry.url_number)
    return Hit(
        url=entry.url,
        timestamp=entry.latest,
        title=text.title,
        snippet=snippet.text,
        highlights=snippet.highlights,
        score=score,
        media_type=text.media_type,
        matching_versions=sum(_holds(matching, other) for other in versions),
        versions=len(versions),
    )


def _holds(ascending: Sequence[int], version: int) -> bool:
    # The manifest keeps its segments in order of version ID, so the matches of all of them ascend.
    at = bisect_left(ascending, version)
    return at < len(ascending) and ascending[at] == version
