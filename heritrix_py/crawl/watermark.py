"""How far into each WARC the frontier has caught up, so that a resume knows where to start reading."""

from collections.abc import Collection

from heritrix_py.crawl.leases import Stored


class Watermark:
    """Workers' records interleave, so a reported record may lie after one that is not yet reported.

    But whatever lies before it was written under a lease that had been issued by then. Once all those
    leases are back, the file is accounted for up to the end of that record.
    """

    def __init__(self) -> None:
        self._reported: dict[str, int] = {}
        self._pending: dict[str, int] = {}
        self._last_lease = 0

    def note(self, stored: Stored) -> None:
        self._reported[stored.filename] = max(stored.end, self._reported.get(stored.filename, 0))

    def advance(self, leases_out: Collection[int], last_issued: int) -> dict[str, int]:
        """The offsets that have become safe since the last call."""
        if any(number <= self._last_lease for number in leases_out):
            return {}
        safe = self._pending
        self._pending, self._last_lease = dict(self._reported), last_issued
        return safe if leases_out else self._pending
