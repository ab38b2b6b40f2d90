from collections.abc import Iterator
from pathlib import Path

class Segment:
    """An open, memory-mapped segment, usable from any thread. Raises DamagedSegment or NewerSegment."""

    def __init__(self, path: Path) -> None: ...
    @property
    def path(self) -> Path: ...
    def __len__(self) -> int: ...
    def versions(self) -> list[int]:
        """The version IDs, ascending."""

    def document_frequency(self, term: str) -> int:
        """How many versions hold the term."""

    def terms(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        """The terms that start with `prefix`, sorted, each with its document frequency."""

    def verify(self) -> None:
        """Check every checksum now, instead of when its part is first read."""

    def close(self) -> None:
        """Unmap the file now, instead of with the last reference. Later reads raise ValueError."""
