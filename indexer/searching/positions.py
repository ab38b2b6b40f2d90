"""Büttcher, Clarke and Cormack's interface over a collection, for words as people write them."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Self

from heritrix_py.errors import BadInput
from heritrix_py.text.tokens import terms_of
from indexer.matching.positional import Position, PositionalIndex
from indexer.results import Version
from indexer.searching.history import stored_version
from indexer.searching.snapshots import RETRIES, Snapshots, Superseded
from indexer.store.catalog import catalog_errors

__all__ = ["InvertedIndex", "Position"]


class InvertedIndex:
    """A collection's index as it stood when this was made, for one thread.

    Blocks apply as they stand at each call. `None` means "no such place".
    """

    def __init__(self, collection_path: str | os.PathLike[str]) -> None:
        with ExitStack() as resources:
            self._snapshots = snapshots = resources.enter_context(closing(Snapshots(collection_path)))
            for retries_left in range(RETRIES, -1, -1):
                try:
                    self._snapshot = resources.enter_context(snapshots.latest())
                    break
                except Superseded:
                    if not retries_left:
                        raise
            self._resources = resources.pop_all()
        self._index = PositionalIndex(self._snapshot.commit.segments)

    def first(self, word: str) -> Position | None:
        """The word's first occurrence."""
        return self.next(word, None)

    def last(self, word: str) -> Position | None:
        """The word's last occurrence."""
        return self.prev(word, None)

    def next(self, word: str, after: tuple[int, int] | None) -> Position | None:
        """The word's first occurrence after a position."""
        term, shown = _one_term(word), self._shown()
        place = self._index.next(term, after)
        while place and not _is_in(shown, place.version):
            place = self._index.next(term, (place.version + 1, -1))
        return place

    def prev(self, word: str, before: tuple[int, int] | None) -> Position | None:
        """The word's last occurrence before a position."""
        term, shown = _one_term(word), self._shown()
        place = self._index.prev(term, before)
        while place and not _is_in(shown, place.version):
            place = self._index.prev(term, (place.version, 0))
        return place

    def next_phrase(
        self, phrase: str | Sequence[str], after: tuple[int, int] | None = None
    ) -> tuple[Position, Position] | None:
        """The first and last positions of the phrase's first occurrence that starts after a position."""
        terms = terms_of(phrase if isinstance(phrase, str) else " ".join(phrase))
        found, shown = self._index.next_phrase(terms, after), self._shown()
        while found and not _is_in(shown, found[0].version):
            found = self._index.next_phrase(terms, (found[0].version + 1, -1))
        return found

    def version_at(self, position: tuple[int, int]) -> Version:
        """The URL, captures and text that a position lies in."""
        version = position[0]
        if not _is_in(self._shown(), version):
            raise BadInput(f"This index has no version {version}.")
        with catalog_errors(self._snapshot.commit.folder):
            return stored_version(self._snapshot, version)

    def close(self) -> None:
        """Let go of the index's files."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _shown(self) -> bytes:
        """The mask of the versions that may be shown now."""
        commit = self._snapshots.visible(self._snapshot.commit)
        if commit is not self._snapshot.commit:
            self._snapshot = replace(self._snapshot, commit=commit)
        return commit.attributes.captured


def _is_in(mask: bytes, version: int) -> bool:
    return 0 <= version < len(mask) and bool(mask[version])


def _one_term(word: str) -> str:
    terms = terms_of(word)
    if len(terms) != 1:
        raise BadInput(f"{word!r} is {len(terms)} words to the index. Give one, or use next_phrase.")
    return terms[0]
