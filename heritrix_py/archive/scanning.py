"""Reduce a file's records to what the capture index keeps. Other processes can each take a stretch of it.

A process that starts in the middle of a file can only guess where a record begins: it may find one inside
another's payload. So its findings count only if they start exactly where the ones before them ended.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from heritrix_py.archive.entries import (
    CAPTURE_TYPES,
    Entry,
    Request,
    Segment,
    entry_for,
    names_of,
    request_for,
    segment_for,
)
from heritrix_py.archive.interstitials import Mark, mark_for
from heritrix_py.archive.runs import Warcinfo, warcinfo_for
from heritrix_py.warc.containers import Container, container_of, scan_archive
from heritrix_py.warc.reader import next_record_offset
from heritrix_py.warc.records import BrokenRecord, Damage, NotSeekable, Record

STRETCH_BYTES = 2 << 20
# A shorter file is read in about the time that the processes take to start.
_FEWEST_STRETCHES = 8
# Bounds the findings that wait in memory.
_STRETCHES_AT_ONCE = 64

_Value = Entry | Request | Segment | Warcinfo | Mark | Damage | None


class Finding(NamedTuple):
    """A record. Its `value` is `Damage` if it is whole, but can't be used."""

    offset: int
    length: int
    kind: str
    value: _Value
    names: list[str]
    """What a capture's request may know it by."""
    may_go_on: bool
    """Whether the file ends within it, and so may yet be completed."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """The records that begin from `start` to before `stop`, in a file that is read up to `size`."""

    path: Path
    start: int
    stop: int
    size: int

    def scan(self) -> list[Finding | Damage]:
        """Empty if there is a fault, which the caller then meets for itself."""
        try:
            first = next_record_offset(self.path, self.start, self.stop)
            return [] if first is None else list(_findings(self.path, first, self.stop, self.size))
        except (NotSeekable, OSError):
            return []


ScanStretches = Callable[[list[Stretch]], Iterable[list[Finding | Damage]]]
"""Has each stretch scanned, and gives the results in order."""


def scan_file(path: Path, start: int, size: int, share: ScanStretches | None) -> Iterator[Finding | Damage]:
    """What lies between two offsets. The findings are the same with `share` as without."""
    cuts = range(start, size, STRETCH_BYTES)
    if share is None or len(cuts) < _FEWEST_STRETCHES or container_of(path) is Container.ZIP:
        yield from _findings(path, start, size, size)
        return
    end = start
    for first in range(0, len(cuts), _STRETCHES_AT_ONCE):
        stretches = [
            Stretch(path, cut, min(cut + STRETCH_BYTES, size), size)
            for cut in cuts[first : first + _STRETCHES_AT_ONCE]
        ]
        for stretch, found in zip(stretches, share(stretches), strict=True):
            if end >= stretch.stop:
                continue
            fits = found and found[0].offset == end
            for finding in found if fits else _findings(path, end, stretch.stop, size):
                end = finding.offset + finding.length
                yield finding


def _findings(path: Path, start: int, stop: int, size: int) -> Iterator[Finding | Damage]:
    """Ends with the first record that reaches `stop`, and so where a new scan finds what this one would."""
    for record in scan_archive(path, start, size):
        if isinstance(record, Damage):
            yield record
            continue
        yield _finding(path, record)
        if stop < size and record.offset + record.length >= stop:
            return


def _finding(path: Path, record: Record) -> Finding:
    kind, names = record.type, []
    value: _Value = None
    try:
        if kind in CAPTURE_TYPES:
            value, names = entry_for(path, record), names_of(record)
        elif kind == "continuation":
            value = segment_for(record)
        elif kind == "request":
            value = request_for(record)
        elif kind == "metadata":
            value = mark_for(record)
        elif kind == "warcinfo":
            value = warcinfo_for(record)
    except BrokenRecord as error:
        value = Damage(record.offset, record.length, str(error))
    return Finding(record.offset, record.length, kind, value, names, bool(record.flaw))
