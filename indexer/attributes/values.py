"""The values that attributes take and give."""

from dataclasses import dataclass
from typing import NamedTuple

from heritrix_py.web.timestamps import END_OF_TIME

Mask = bytes | bytearray | memoryview
"""One byte for each version ID: 1 if the version is in, else 0."""

_RADICES = 12, 31, 24, 60, 60
_FIRSTS = 1, 1, 0, 0, 0


@dataclass(frozen=True, slots=True)
class Window:
    """A span of time, as 14-digit timestamps. Both ends belong to it. In a query, it is a date filter."""

    first: str = "00000101000000"
    last: str = END_OF_TIME

    def __contains__(self, timestamp: str) -> bool:
        return self.first <= timestamp <= self.last

    def moments(self) -> tuple[int, int]:
        return to_moment(self.first), to_moment(self.last)


ALWAYS = Window()


class Facets(NamedTuple):
    """For each value, the hits that the search would have if it were narrowed to that value.

    Years ascend, and the others start with the greatest count. A hit can count for several values.
    """

    sites: list[tuple[str, int]]
    years: list[tuple[str, int]]
    types: list[tuple[str, int]]
    languages: list[tuple[str, int]]


class Totals(NamedTuple):
    """What is searchable. `types` and `languages` count versions, the commonest first."""

    urls: int
    versions: int
    distinct_texts: int
    captures: int
    types: dict[str, int]
    languages: dict[str, int]


def to_moment(timestamp: str) -> int:
    """A timestamp as seconds in a calendar whose months all have 31 days, so that division gives periods."""
    moment = int(timestamp[:4])
    for place, (radix, first) in enumerate(zip(_RADICES, _FIRSTS, strict=True)):
        moment = moment * radix + min(
            max(int(timestamp[4 + 2 * place : 6 + 2 * place]) - first, 0), radix - 1
        )
    return moment


def from_moment(moment: int) -> str:
    """The inverse of `to_moment`."""
    digits = ""
    for radix, first in zip(reversed(_RADICES), reversed(_FIRSTS), strict=True):
        moment, part = divmod(moment, radix)
        digits = f"{part + first:02}{digits}"
    return f"{moment:04}{digits}"


DAY = 24 * 60 * 60
MONTH = 31 * DAY
YEAR = 12 * MONTH
