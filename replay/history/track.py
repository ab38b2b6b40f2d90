"""Lay a URL's history out along the bar, however many captures it has."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.web.timestamps import parse_timestamp, to_timestamp
from replay.history.histories import History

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
    captures: int
    changes: int
    errors: int
    matches: int
    earlier: Capture | None
    later: Capture | None


def lay_out(history: History, current: Capture, has_query: bool) -> Track:
    """Ticks stand where their time falls between the first capture and the last."""
    notable, now = history.matches if has_query else history.changes, current.timestamp
    earlier, later = notable.before(now), notable.after(now)
    is_step = bool(history.steps.places(now, now))
    return Track(
        list(_ticks(history, now if is_step else "")) if history.steps else [],
        len(history.steps) + (not is_step),
        len(history.changes),
        history.errors,
        len(history.matches),
        earlier.capture if earlier else None,
        later.capture if later else None,
    )


def _ticks(history: History, now: str) -> Iterator[Tick]:
    for slot, places in _slots(history.steps.timestamps):
        first, last = (history.steps.timestamps[place] for place in (places[0], places[-1]))
        change, match = history.changes.first_in(first, last), history.matches.first_in(first, last)
        telling = history.changed_matches.first_in(first, last) or match or change
        yield Tick(
            round(100 * slot / SLOTS, 2),
            (telling or history.steps.entries[places[0]]).capture,
            len(places),
            first <= now <= last,
            change is not None,
            match is not None,
        )


def _slots(timestamps: list[str]) -> Iterator[tuple[int, range]]:
    """Each slot that has any of the timestamps, with their places."""
    start, end = parse_timestamp(timestamps[0]), parse_timestamp(timestamps[-1])
    if start == end:
        yield SLOTS // 2, range(len(timestamps))
        return
    edges = [to_timestamp(start + (end - start) * (slot + 0.5) / SLOTS) for slot in range(SLOTS)]
    place = 0
    while place < len(timestamps):
        slot = bisect_left(edges, timestamps[place])
        following = bisect_right(timestamps, edges[slot]) if slot < SLOTS else len(timestamps)
        yield slot, range(place, following)
        place = following
