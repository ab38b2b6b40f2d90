"""A file's findings on their way into the capture index: gathered in batches, and committed in order."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from heritrix_py.archive.capture_writer import KnownFile
from heritrix_py.archive.entries import CAPTURE_TYPES, Entry, Haul, Request, RequestPairing, Segment
from heritrix_py.archive.interstitials import Mark
from heritrix_py.archive.runs import Warcinfo, WarcinfoReference
from heritrix_py.archive.scanning import Finding
from heritrix_py.warc.records import Damage

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_FULL = 5000

Commit = Callable[[KnownFile, Haul, int], KnownFile]
"""Stores what a file holds up to an offset, and gives the file's new state."""


class Batch:
    """What has been found in a file since the last commit, which is everything up to `end`."""

    def __init__(self, start: int, date: str) -> None:
        """`date` is for a capture that has none, and no dated record before it."""
        self.end = start
        self.ends_in_flaw = False
        self.flaws: dict[str, tuple[int, int]] = {}
        """For each flaw of the captures that were kept: the offset of the first, and how many have it."""
        self._date = date
        self.records = 0
        self.damage: list[tuple[Damage, int]] = []
        """All of the file's, each with the number of records before it."""
        self._pairing = RequestPairing()
        self._haul = Haul()
        self._warcinfo_id: str | None = None

    def ends_before(self, record: Finding | Damage) -> bool:
        """A full batch ends before a capture, so that no request is parted from its response."""
        count = len(self._haul.entries)
        if count < _FULL or isinstance(record, Damage) or record.kind not in CAPTURE_TYPES:
            return False
        return count >= 2 * _FULL or not self._pairing.is_waiting

    def add(self, record: Finding | Damage) -> None:
        self.end = record.offset + record.length
        if isinstance(record, Damage):
            self.add_damage(record)
        elif isinstance(record.value, Damage):
            self.add_damage(record.value)
        else:
            self._add_record(record)

    def add_damage(self, damage: Damage) -> None:
        self.damage.append((damage, self.records))
        self._haul.damage.append(damage)

    def take(self) -> Haul:
        haul, self._haul = self._haul, Haul()
        return haul

    def _add_record(self, record: Finding) -> None:
        value, self.ends_in_flaw = record.value, record.may_go_on
        if isinstance(value, Entry):
            if not value.date:
                value.take_date(self._date)
            self._date = value.date
            for flaw in value.flaws:
                first, count = self.flaws.get(flaw, (record.offset, 0))
                self.flaws[flaw] = first, count + 1
            self._haul.entries.append(value)
            self._pairing.add_entry(value, record.names)
            if value.warcinfo_id not in (None, self._warcinfo_id):
                self._begin_span(WarcinfoReference(record.offset, value.warcinfo_id or ""))
        elif isinstance(value, Segment):
            self._haul.segments.append(value)
        elif isinstance(value, Warcinfo):
            self._date = value.date or self._date
            self._begin_span(value)
        elif isinstance(value, Mark):
            self._haul.marks.append(value)
        else:
            self._haul.attendants += 1
            if isinstance(value, Request):
                self._pairing.add_request(value)
        self.records += 1

    def _begin_span(self, start: Warcinfo | WarcinfoReference) -> None:
        self._haul.span_starts.append(start)
        self._warcinfo_id = start.record_id


class Committer:
    """Commits one batch on a thread while the next is read, as SQLite lets go of the interpreter's lock.

    Nothing else may use the database between `begin` and `wait` or `close`.
    """

    def __init__(self, known: KnownFile, commit: Commit) -> None:
        self._known = known
        self._commit = commit
        self._thread: ThreadPoolExecutor | None = None
        self._under_way: Future[KnownFile] | None = None

    def begin(self, batch: Batch) -> None:
        """Raises what the commit before it did."""
        # Most updates have no full batch, and this import would cost a small crawl a hundredth of its time.
        from concurrent.futures import ThreadPoolExecutor

        self._thread = self._thread or ThreadPoolExecutor(1)
        self._under_way = self._thread.submit(self._commit, self.wait(), batch.take(), batch.end)

    def wait(self) -> KnownFile:
        """The file's state after all the commits so far."""
        return self._under_way.result() if self._under_way else self._known

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()
