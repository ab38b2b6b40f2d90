"""The list of files that make up one commit of the index."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

from indexer.errors import IndexDamaged


class SegmentEntry(NamedTuple):
    """A segment file. It holds versions from `first` to `last`, and no other segment holds any of those."""

    name: str
    first: int
    last: int
    size: int


@dataclass(frozen=True, slots=True)
class Manifest:
    """Stored in the catalog, so that one transaction replaces it together with the rows it belongs to."""

    capture_index: str
    """The identity of the capture index that the catalog's capture IDs refer to."""
    generation: int = 0
    last_capture: int = 0
    last_removal: int = 0
    """With `last_capture`: how far the capture index's additions and removals have been followed."""
    next_version: int = 0
    """Version IDs are never used twice."""
    segments: tuple[SegmentEntry, ...] = ()
    """In order of version ID."""
    url_table: str | None = None
    url_table_checksum: int = 0

    def file_names(self) -> set[str]:
        """The files that this commit needs, text packs aside."""
        return {segment.name for segment in self.segments} | ({self.url_table} if self.url_table else set())

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            stored = json.loads(text)
            return cls(**stored | {"segments": tuple(SegmentEntry(*entry) for entry in stored["segments"])})
        except (ValueError, KeyError, TypeError):
            raise IndexDamaged("its manifest cannot be read") from None
