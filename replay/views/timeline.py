"""Lay a URL's history out along the bar, however many captures it has."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.web.timestamps import parse_timestamp, to_timestamp
from replay.history.versions import Entry

SLOTS = 60


class Tick(NamedTuple):
    """The captures in one slot. It leads to the most telling of them."""

    percent: float
    capture: Capture
    captures: int
    is_current: bool
    is_change: bool
    matches: bool


@dataclass(frozen=True, slots=True)
class Track:
    """The ticks and totals. `earlier` and `later` are the nearest matches, or without a query, changes."""

    ticks: list[Tick]
    changes: int
    matches: int
    earlier: Capture | None
    later: Capture | None


def lay_out(entries: list[Entry], current: Capture, has_query: bool) -> Track:
    """Ticks stand where their time falls between the first capture and the last."""
    notable = [entry.capture for entry in entries if (entry.matches if has_query else entry.is_change)]
    return Track(
        _ticks(entries, current) if entries else [],
        sum(entry.is_change for entry in entries),
        sum(entry.matches for entry in entries),
        next((capture for capture in reversed(notable) if capture.timestamp < current.timestamp), None),
        next((capture for capture in notable if capture.timestamp > current.timestamp), None),
    )


def _ticks(entries: list[Entry], current: Capture) -> list[Tick]:
    start, end = (parse_timestamp(entry.capture.timestamp) for entry in (entries[0], entries[-1]))
    edges = [to_timestamp(start + (end - start) * (slot + 0.5) / SLOTS) for slot in range(SLOTS)]

    def slot_of(entry: Entry) -> int:
        return SLOTS // 2 if start == end else bisect_left(edges, entry.capture.timestamp)

    ticks = []
    for slot, group in groupby(entries, slot_of):
        some = list(group)
        ticks.append(
            Tick(
                round(100 * slot / SLOTS, 2),
                max(some, key=lambda entry: (entry.matches, entry.is_change)).capture,
                len(some),
                any(entry.capture.timestamp == current.timestamp for entry in some),
                any(entry.is_change for entry in some),
                any(entry.matches for entry in some),
            )
        )
    return ticks
