"""Number more strings than fit in memory, in their sorted order.

The strings come in sorted runs. A random sample cuts their range into parts that do fit, every run is cut at
the same strings, and each part is then numbered by itself.
"""

import random
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise
from typing import Any

from indexer.links.scratch import Scratch, Spool

_SAMPLES_IN_A_PART = 16
_NUMBER_SIZE = 4

Columns = Sequence[Sequence[Any]]
"""Sorted strings, and then any lists that have a value for each of them."""


class Numbering:
    """Add every run, go through `parts`, and then ask for `numbers`."""

    def __init__(self, scratch: Scratch) -> None:
        self._spool = Spool(scratch)
        self._numbers = scratch.file()
        self._stride = max(scratch.most_strings // _SAMPLES_IN_A_PART, 1)
        self._runs: list[tuple[int, int]] = []
        self._starts = [0]
        self._sample: list[str] = []

    def add(self, *columns: Sequence[Any]) -> int:
        """Returns the number of the run."""
        self._sample += columns[0][random.randrange(self._stride) :: self._stride]
        self._runs.append(self._spool.put(columns))
        self._starts.append(self._starts[-1] + len(columns[0]))
        return len(self._runs) - 1

    def parts(self) -> Iterator[tuple[list[str], list[Columns]]]:
        """The different strings, ascending, a part at a time; and the pieces of the runs that had them."""
        first = 0
        for place in self._cut():
            starts, pieces = [], []
            while place:
                place, start, piece = self._spool.get(place)
                starts.append(start)
                pieces.append(piece)
            strings = list(dict.fromkeys(sorted(chain.from_iterable(piece[0] for piece in pieces))))
            numbers = dict(zip(strings, count(first)))
            for start, piece in zip(starts, pieces, strict=True):
                self._numbers.seek(start * _NUMBER_SIZE)
                self._numbers.write(array("I", map(numbers.__getitem__, piece[0])))
            first += len(strings)
            del numbers
            yield strings, pieces

    def numbers(self, run: int) -> "array[int]":
        """The number of each string in a run."""
        start, end = self._starts[run : run + 2]
        self._numbers.seek(start * _NUMBER_SIZE)
        return array("I", self._numbers.read((end - start) * _NUMBER_SIZE))

    def _cut(self) -> list[tuple[int, int] | None]:
        """The place of each part's last piece. A piece holds the place of the one before it."""
        cuts = sorted(self._sample)[_SAMPLES_IN_A_PART::_SAMPLES_IN_A_PART]
        self._sample.clear()
        latest: list[tuple[int, int] | None] = [None] * (len(cuts) + 1)
        for place, start in zip(self._runs, self._starts, strict=False):
            columns = self._spool.get(place)
            edges = [0, *(bisect_left(columns[0], cut) for cut in cuts), len(columns[0])]
            for part, (first, end) in enumerate(pairwise(edges)):
                if first < end:
                    piece = [column[first:end] for column in columns]
                    latest[part] = self._spool.put((latest[part], start + first, piece))
        return latest
