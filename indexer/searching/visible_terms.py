"""A segment's dictionary without the words that only blocked pages have."""

from collections.abc import Iterator

from indexer.matching.stepping import Stepper
from indexer.segments.reader import Segment


class VisibleTerms:
    """Stands in for a segment wherever only its terms are read. `captured` is the mask of versions shown."""

    def __init__(self, segment: Segment, captured: bytes) -> None:
        self._segment = segment
        self._captured = captured

    def document_frequency(self, term: str) -> int:
        frequency = self._segment.document_frequency(term)
        return frequency if frequency and self._is_visible(term) else 0

    def terms(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        return (entry for entry in self._segment.terms(prefix) if self._is_visible(entry[0]))

    def _is_visible(self, term: str) -> bool:
        stepper, version = Stepper(self._segment, term), 0
        while (shown := self._captured.find(1, version)) >= 0 and (place := stepper.next(shown, -1)):
            version = place[0]
            if version < len(self._captured) and self._captured[version]:
                return True
        return False
