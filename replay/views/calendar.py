"""A URL's captures: a calendar of one year, above the list of them all."""

from calendar import Calendar, month_name
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from starlette.responses import Response

from heritrix_py.web.urls import split
from replay.history.versions import Change, Entry, history_of
from replay.views.context import Context
from replay.views.missing import not_captured

VERSIONS_PER_PAGE = 200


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
    entries = history_of(context.library, url)[::-1]
    if not entries:
        return not_captured(context, url)
    years = [entry.capture.timestamp[:4] for entry in entries]
    pages = -(-len(entries) // VERSIONS_PER_PAGE)
    year = context.parameters.get("year", "") if has_own_query else ""
    page = years.index(year) // VERSIONS_PER_PAGE + 1 if year in years else 1
    page = context.number("page", page, 1, pages) if has_own_query else page
    start = (page - 1) * VERSIONS_PER_PAGE
    year = year if year in years else years[start]
    parts = split(url)
    return context.html(
        "captures.html",
        url=url,
        folder=f"{parts.origin}{parts.path.rpartition('/')[0]}/",
        entries=entries,
        changes=sum(entry.is_change for entry in entries),
        can_compare=sum(entry.change is not Change.ABSENT for entry in entries) > 1,
        years=sorted(Counter(years).items()),
        year=year,
        months=_months(context, url, entries, year),
        rows=entries[start : start + VERSIONS_PER_PAGE],
        start=start,
        page=page,
        pages=pages,
        address=lambda number: context.links.page("captures", url=url, page=number),
    )


def _months(context: Context, url: str, entries: list[Entry], year: str) -> list[Month]:
    """The year's months that have a capture."""
    days: dict[int, dict[int, Day]] = {}
    rows = ((row, entry) for row, entry in enumerate(entries) if entry.capture.timestamp.startswith(year))
    for date, group in groupby(rows, lambda pair: pair[1].capture.timestamp[:8]):
        some = list(group)
        row, capture = some[0][0], some[0][1].capture
        address = context.links.framed(capture.url, capture.timestamp)
        if len(some) > 1:
            page = row // VERSIONS_PER_PAGE + 1
            address = f"{context.links.page('captures', url=url, year=year, page=page)}#row-{row}"
        day = Day(capture.timestamp, len(some), any(entry.is_change for _, entry in some), address)
        days.setdefault(int(date[4:6]), {})[int(date[6:])] = day
    return [
        Month(month_name[month], Calendar().monthdayscalendar(int(year), month), days[month])
        for month in sorted(days)
    ]
