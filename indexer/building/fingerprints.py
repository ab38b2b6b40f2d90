"""Check that captures which declare one payload digest do hold one payload. Some files declare it wrongly."""

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import UnreadableCapture, load_content
from indexer.building.extracting import body_of, fingerprint_of


class Fingerprints:
    """Reads each capture at most once. Hashing a payload costs far less than extracting its text again."""

    def __init__(self, captures: CaptureIndex) -> None:
        self._captures = captures
        self._known: dict[int, bytes | None] = {}

    def of(self, holder: Capture) -> bytes | None:
        """None if the record cannot be read."""
        if holder.id not in self._known:
            try:
                self._known[holder.id] = fingerprint_of(body_of(load_content(self._captures, holder)))
            except (UnreadableCapture, OSError):
                self._known[holder.id] = None
        return self._known[holder.id]

    def differs(self, holder: Capture, fingerprint: bytes | None) -> bool:
        """Whether the capture is known to hold another payload."""
        return fingerprint is not None and self.of(holder) not in (None, fingerprint)
