"""A URL's captures: a calendar of one year, above the list of them all."""

from calendar import Calendar, month_name
from collections.abc import Iterator
from typing import NamedTuple

from starlette.responses import Response

from heritrix_py.web.urls import split
from replay.history.histories import History, Series, history_of
from replay.views.context import Context
from replay.views.missing import not_captured

VERSIONS_PER_PAGE = 200
_LAST_DIGITS = "9" * 14


class Day(NamedTuple):
    """A day with captures. `address` leads to the only one, or to the place of several in the list."""

    timestamp: str
    captures: int
    is_change: bool
    address: str


class Month(NamedTuple):
    """`weeks` start on Monday, and hold 0 for the days of other months."""

    name: str
    weeks: list[list[int]]
    days: dict[int, Day]


def calendar(context: Context, url: str, has_own_query: bool) -> Response:
    """Under /web/ the query string belongs to the archived URL, and `has_own_query` is false."""
    history = history_of(context.library, url)
    if not (every := history.every):
        return not_captured(context, url)
    years = dict(_periods(every, "", 4))
    pages = -(-len(every) // VERSIONS_PER_PAGE)
    year = context.parameters.get("year", "") if has_own_query else ""
    # The list starts with the latest.
    page = (len(every) - years[year].stop) // VERSIONS_PER_PAGE + 1 if year in years else 1
    page = context.number("page", page, 1, pages) if has_own_query else page
    start = (page - 1) * VERSIONS_PER_PAGE
    rows = every.entries[-1 - start : -1 - start - VERSIONS_PER_PAGE : -1]
    year = year if year in years else rows[0].capture.timestamp[:4]
    parts = split(url)
    return context.html(
        "captures.html",
        url=url,
        folder=f"{parts.origin}{parts.path.rpartition('/')[0]}/",
        entries=every.entries,
        changes=len(history.changed_copies),
        can_compare=len(history.copies) > 1,
        years=[(name, len(places)) for name, places in years.items()],
        year=year,
        months=_months(context, url, history, year),
        rows=rows,
        start=start,
        page=page,
        pages=pages,
        address=lambda number: context.links.page("captures", url=url, page=number),
    )


def _months(context: Context, url: str, history: History, year: str) -> list[Month]:
    """The year's months that have a capture."""
    days: dict[int, dict[int, Day]] = {}
    for date, places in _periods(history.every, year, 8):
        capture = history.every.entries[places[-1]].capture
        address = context.links.framed(capture.url, capture.timestamp)
        if len(places) > 1:
            row = len(history.every) - places.stop
            page = row // VERSIONS_PER_PAGE + 1
            address = f"{context.links.page('captures', url=url, year=year, page=page)}#row-{row}"
        is_change = bool(history.changed_copies.places(date, capture.timestamp))
        day = Day(capture.timestamp, len(places), is_change, address)
        days.setdefault(int(date[4:6]), {})[int(date[6:])] = day
    return [
        Month(month_name[month], Calendar().monthdayscalendar(int(year), month), days[month])
        for month in sorted(days)
    ]


def _periods(series: Series, within: str, digits: int) -> Iterator[tuple[str, range]]:
    """The years or days that have a capture and begin with `within`, each with its places."""
    rest = series.places(within, within + _LAST_DIGITS)
    while rest:
        period = series.timestamps[rest.start][:digits]
        yield period, (places := series.places(period, period + _LAST_DIGITS))
        rest = range(places.stop, rest.stop)
