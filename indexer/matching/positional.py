"""The inverted-index interface of Büttcher, Clarke and Cormack (*Information Retrieval*, section 2.1)."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.matching.stepping import Stepper
from indexer.segments.reader import Segment

_REMEMBERED_TERMS = 256


class Position(NamedTuple):
    """A token's place. Offsets count the text's tokens from 0; the title's and then the URL's follow.

    One offset is left unused before the title and one before the URL, so no phrase spans two of them.
    """

    version: int
    offset: int


class PositionalIndex:
    """Steps through the occurrences of folded terms. `None` stands for the book's two infinities.

    Each term's cursor gallops from where the last call left it, so use one object from one thread.
    """

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = list(segments)
        self._steppers: dict[str, list[Stepper]] = {}

    def first(self, term: str) -> Position | None:
        """The term's first occurrence."""
        return self.next(term, None)

    def last(self, term: str) -> Position | None:
        """The term's last occurrence."""
        return self.prev(term, None)

    def next(self, term: str, after: tuple[int, int] | None) -> Position | None:
        """The term's first occurrence after a position."""
        version, offset = after or (-1, 0)
        found = [place for stepper in self._steppers_of(term) if (place := stepper.next(version, offset))]
        return Position(*min(found)) if found else None

    def prev(self, term: str, before: tuple[int, int] | None) -> Position | None:
        """The term's last occurrence before a position."""
        version, offset = before or (2**32, 0)
        found = [place for stepper in self._steppers_of(term) if (place := stepper.prev(version, offset))]
        return Position(*max(found)) if found else None

    def next_phrase(
        self, terms: Sequence[str], after: tuple[int, int] | None = None
    ) -> tuple[Position, Position] | None:
        """The first and last positions of the phrase's first occurrence that starts after a position."""
        while terms:
            end = self.next(terms[0], after)
            for term in terms[1:]:
                end = end and self.next(term, end)
            if end is None:
                break
            start = end
            for term in reversed(terms[:-1]):
                # The forward pass has just seen the term before `start`, so there is one.
                start = self.prev(term, start) or start
            if start.version == end.version and end.offset - start.offset == len(terms) - 1:
                return start, end
            after = start
        return None

    def _steppers_of(self, term: str) -> list[Stepper]:
        if term not in self._steppers:
            if len(self._steppers) >= _REMEMBERED_TERMS:
                self._steppers.clear()
            self._steppers[term] = [Stepper(segment, term) for segment in self._segments]
        return self._steppers[term]
