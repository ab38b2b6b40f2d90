"""The list of files that make up one commit of the index."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

from indexer.attributes.values import Totals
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
    attributes: str | None = None
    attributes_checksum: int = 0
    """During a large build, the attributes may lack the latest versions, which are then not found."""
    links: tuple[str, str | None] | None = None
    """The files of the link graph and of the incoming anchors."""
    linked_at: str = ""
    """The `state` in which the links were inverted, and then a `mark_of` the versions that were withheld."""
    totals: Totals | None = None
    """Those of the attributes. None before format 3, and until the first commit."""

    @property
    def state(self) -> str:
        """Changes with whatever a build takes in or out."""
        return f"{self.last_capture} {self.last_removal} {self.next_version}"

    @property
    def is_linked(self) -> bool:
        """Whether the link graph is that of these captures."""
        return self.linked_at.partition("-")[0] == self.state

    def is_ranked_without(self, withheld: bytes) -> bool:
        """Whether the link ranks and anchors leave out just the versions whose byte is set."""
        return self.linked_at == self.state + mark_of(withheld)

    def file_names(self) -> set[str]:
        """The files that this commit needs, text packs aside."""
        others = self.attributes, *(self.links or ())
        return {segment.name for segment in self.segments} | {name for name in others if name}

    def to_json(self) -> str:
        fields = asdict(self)
        return json.dumps(fields | {"checksum": zlib.crc32(json.dumps(fields).encode())})

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            stored = json.loads(text)
            if stored.pop("checksum") != zlib.crc32(json.dumps(stored).encode()):
                raise ValueError(text)
            segments = tuple(SegmentEntry(*entry) for entry in stored["segments"])
            links = stored["links"] and tuple(stored["links"])
            totals = Totals(*stored["totals"]) if stored.get("totals") else None
            return cls(**stored | {"segments": segments, "links": links, "totals": totals})
        except (ValueError, KeyError, TypeError, AttributeError):
            raise IndexDamaged("its manifest cannot be read") from None


def mark_of(withheld: bytes) -> str:
    """Empty if no version is withheld."""
    return f"-{zlib.crc32(withheld):08x}" if 1 in withheld else ""
