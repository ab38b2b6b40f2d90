"""Following a capture's WARC-Robots-* fields to the robots.txt that governed it."""

from dataclasses import dataclass
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.warc.reader import read_start
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.web.headers import Headers
from heritrix_py.web.messages import field_number

CITING_OUTCOMES = frozenset({"parsed", "unavailable", "stale"})
OUTCOMES = CITING_OUTCOMES | {"ignored", "exempt"}


@dataclass(frozen=True, slots=True)
class Pointer:
    """What a record says about its robots.txt. `record_id` is empty if it cites none."""

    outcome: str
    record_id: str
    filename: str
    offset: int | None
    url: str

    @classmethod
    def of(cls, warc_headers: Headers) -> "Pointer | None":
        """None for another tool's record."""
        outcome, record_id, filename, offset, url = (
            warc_headers.get(f"warc-robots-{name}", "")
            for name in ("outcome", "record-id", "filename", "offset", "target-uri")
        )
        return cls(outcome, record_id, filename, field_number(offset), url) if outcome or record_id else None

    def follow(self, captures: CaptureIndex) -> Capture | None:
        """The cited capture. The ID is the authority, so renaming or repacking files does no harm."""
        return captures.with_record_id(self.record_id)

    def holds_in(self, path: Path) -> bool:
        """Whether the cited record starts at the cited offset of a file."""
        try:
            header = None if self.offset is None else read_start(path, self.offset)[0]
        except (BrokenRecord, OSError):
            return False
        return header is not None and header.headers.get("warc-record-id") == self.record_id
