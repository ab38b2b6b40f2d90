"""Captures that a command left out, listed for a terminal."""

from collections import Counter
from collections.abc import Iterable
from typing import Protocol

from heritrix_py.commands.output import printable

_MOST_REASONS = 10
_LONGEST_URL = 100


class LeftOut(Protocol):
    """A capture and the reason. The timestamp is empty for a URL that was never captured."""

    @property
    def url(self) -> str: ...
    @property
    def timestamp(self) -> str: ...
    @property
    def reason(self) -> str: ...


def line_of(entry: LeftOut, is_short: bool = False) -> str:
    url = entry.url[: _LONGEST_URL - 1] + "…" if is_short and entry.url[_LONGEST_URL:] else entry.url
    return " ".join(printable(f"{entry.timestamp} {url}: {entry.reason}").split())


def summed_up(entries: Iterable[LeftOut]) -> list[str]:
    """A line for each of the first reasons, so that a thousand empty answers can't bury one locked PDF."""
    firsts: dict[str, LeftOut] = {}
    others: Counter[str] = Counter()
    for entry in entries:
        if entry.reason in firsts:
            others[entry.reason] += 1
        elif len(firsts) < _MOST_REASONS:
            firsts[entry.reason] = entry
    return [
        line_of(first, is_short=True) + (f" (and {others[reason]:,} more like it)" if others[reason] else "")
        for reason, first in firsts.items()
    ]
