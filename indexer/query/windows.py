"""The times that a query's date filters allow.

Date filters speak of one capture, and a version has many. So `after:2020 before:2021` is one window, not two
tests that different captures could pass, and `-after:2020` asks for a capture before 2020.
"""

from collections.abc import Iterator
from datetime import timedelta

from heritrix_py.web.timestamps import parse_timestamp, to_timestamp
from indexer.attributes.values import ALWAYS, Window
from indexer.query.tree import And, Not, Or, Query


def date_windows(query: Query, negated: bool = False) -> tuple[Window, ...]:
    """The windows, apart and in order, in one of which a matching capture lies. `(ALWAYS,)` if any may."""
    match query:
        case Window():
            return _outside(query) if negated else _united([query])
        case Not(child):
            return date_windows(child, not negated)
        case And(children) | Or(children):
            parts = [date_windows(child, negated) for child in children]
            if isinstance(query, Or) != negated:
                return _united([window for part in parts for window in part])
            allowed: tuple[Window, ...] = (ALWAYS,)
            for part in parts:
                allowed = overlap(allowed, part)
            return allowed
    return (ALWAYS,)


def date_window(query: Query) -> Window:
    """The one window that spans `date_windows`."""
    windows = date_windows(query)
    return Window(windows[0].first, windows[-1].last) if windows else Window(ALWAYS.last, ALWAYS.first)


def without_dates(query: Query, timestamp: str | None, negated: bool = False) -> Query:
    """The query with each date filter decided for one time; without a time, in the query's favour."""
    match query:
        case Window():
            holds = not negated if timestamp is None else timestamp in query
            return And(()) if holds else Or(())
        case And(children) | Or(children):
            return type(query)(tuple(without_dates(child, timestamp, negated) for child in children))
        case Not(child):
            return Not(without_dates(child, timestamp, not negated))
    return query


def windows_in(query: Query) -> Iterator[Window]:
    """The date filters anywhere in a query."""
    match query:
        case Window():
            yield query
        case And(children) | Or(children):
            for child in children:
                yield from windows_in(child)
        case Not(child):
            yield from windows_in(child)


def overlap(these: tuple[Window, ...], those: tuple[Window, ...]) -> tuple[Window, ...]:
    """The times that lie in both."""
    return _united([Window(max(a.first, b.first), min(a.last, b.last)) for a in these for b in those])


def until(timestamp: str) -> Window:
    """All time before a moment."""
    return Window(last=_shifted(timestamp, -1))


def _outside(window: Window) -> tuple[Window, ...]:
    earlier = [until(window.first)] if window.first > ALWAYS.first else []
    later = [Window(first=_shifted(window.last, 1))] if window.last < ALWAYS.last else []
    return _united(earlier + later)


def _shifted(timestamp: str, seconds: int) -> str:
    return to_timestamp(parse_timestamp(timestamp) + timedelta(seconds=seconds))


def _united(windows: list[Window]) -> tuple[Window, ...]:
    united: list[Window] = []
    for window in sorted(windows, key=lambda window: window.first):
        if united and window.first <= united[-1].last:
            united[-1] = Window(united[-1].first, max(united[-1].last, window.last))
        elif window.first <= window.last:
            united.append(window)
    return tuple(united)
