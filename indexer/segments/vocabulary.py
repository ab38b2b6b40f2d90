"""The terms of several segments, as one dictionary."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Protocol


class Dictionary(Hashable, Protocol):
    """The terms of a segment, or those of them that may be shown."""

    def document_frequency(self, term: str) -> int:
        """How many versions hold the term."""

    def terms(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        """The terms that start with `prefix`, sorted, each with its document frequency."""


def distinct_terms(segments: Sequence[Dictionary], prefix: str, limit: int | None = None) -> set[str]:
    """The terms that start with `prefix`. With more than `limit` of them, some more than `limit`."""
    found: set[str] = set()
    for segment in segments:
        found.update(map(itemgetter(0), islice(segment.terms(prefix), None if limit is None else limit + 1)))
        if limit is not None and len(found) > limit:
            break
    return found


def versions_with(segments: Sequence[Dictionary], term: str) -> int:
    """How many versions hold a term."""
    return sum(segment.document_frequency(term) for segment in segments)
