"""Which stretches two long sequences share, in bounded time.

difflib takes quadratic time or worse on long texts, and cannot be stopped. Here runs that occur once on
each side pin the sequences together, and Myers's shortest edit script fills the gaps between the pins.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_PIN_LENGTH = 4
_MOST_EDITS = 400
"""In one gap. A gap that needs more has been rewritten, and is given as replaced whole."""
_MOST_STEPS = 2_000_000


class Shared(NamedTuple):
    """`before[old : old + length] == after[new : new + length]`."""

    old: int
    new: int
    length: int


def align(before: Sequence[str], after: Sequence[str]) -> tuple[list[Shared], bool]:
    """The shared stretches in order, and whether every gap between them was searched to the end."""
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    old_end, new_end = len(before) - tail, len(after) - tail
    pins = _pins(before[head:old_end], after[head:new_end])
    fixed = [
        Shared(0, 0, head),
        *(Shared(head + pin.old, head + pin.new, pin.length) for pin in pins),
        Shared(old_end, new_end, tail),
    ]
    shared, search = fixed[:1], _Search()
    for left, right in pairwise(fixed):
        old, new = left.old + left.length, left.new + left.length
        between = search.shortest(before[old : right.old], after[new : right.new])
        shared += [*(Shared(old + run.old, new + run.new, run.length) for run in between), right]
    return _joined(shared), search.is_complete


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    unlike = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unlike, min(len(one), len(other)))


def _pins(before: Sequence[str], after: Sequence[str]) -> list[Shared]:
    """The longest chain of runs that occur once on each side, and in the same order."""
    olds, news = _unique_runs(before), _unique_runs(after)
    pairs = [(old, news[run]) for run, old in olds.items() if run in news]
    ends: list[int] = []
    last_of_length: list[int] = []
    previous = []
    for index, (_, new) in enumerate(pairs):
        place = bisect_left(ends, new)
        previous.append(last_of_length[place - 1] if place else -1)
        ends[place : place + 1], last_of_length[place : place + 1] = [new], [index]
    chain, index = [], last_of_length[-1] if pairs else -1
    while index >= 0:
        chain.append(Shared(*pairs[index], 1))
        index = previous[index]
    return _joined(chain[::-1])


def _unique_runs(items: Sequence[str]) -> dict[tuple[str, ...], int]:
    places: dict[tuple[str, ...], int] = {}
    for index, run in enumerate(zip(*(items[skip:] for skip in range(_PIN_LENGTH)), strict=False)):
        places[run] = -1 if run in places else index
    return {run: index for run, index in places.items() if index >= 0}


def _joined(runs: list[Shared]) -> list[Shared]:
    joined: list[Shared] = []
    for run in runs:
        last = joined[-1] if joined else None
        if last and (last.old + last.length, last.new + last.length) == (run.old, run.new):
            joined[-1] = Shared(last.old, last.new, last.length + run.length)
        elif run.length:
            joined.append(run)
    return joined


class _Search:
    """Myers's search, on one allowance of steps for all the gaps."""

    def __init__(self) -> None:
        self._steps = _MOST_STEPS
        self.is_complete = True

    def shortest(self, before: Sequence[str], after: Sequence[str]) -> list[Shared]:
        if set(before).isdisjoint(after):
            return []
        # For each diagonal (old - new): how far along `before` it reaches, and the runs on the way.
        reach: dict[int, tuple[int, _Trail]] = {1: (0, None)}
        for edits in range(_MOST_EDITS):
            if self._steps < 0:
                break
            for diagonal in range(-edits, edits + 1, 2):
                adds = diagonal == -edits or (
                    diagonal != edits and reach[diagonal - 1][0] < reach[diagonal + 1][0]
                )
                start, trail = reach[diagonal + 1 if adds else diagonal - 1]
                old = start = start if adds else start + 1
                end = min(len(before), len(after) + diagonal)
                while old < end and before[old] == after[old - diagonal]:
                    old += 1
                if old > start:
                    trail = (Shared(start, start - diagonal, old - start), trail)
                if old >= len(before) and old - diagonal >= len(after):
                    return _unwound(trail)
                reach[diagonal] = (old, trail)
                self._steps -= 1 + old - start
        self.is_complete = False
        return []


_Trail = tuple[Shared, "_Trail"] | None


def _unwound(trail: _Trail) -> list[Shared]:
    runs = []
    while trail:
        run, trail = trail
        runs.append(run)
    return runs[::-1]
