"""Periods of time, each named by the digits that its timestamps start with: `2026`, `202601`, `20260102`."""

from collections.abc import Iterable
from datetime import timedelta

from heritrix_py.web.timestamps import pad_timestamp, parse_timestamp, to_timestamp
from replay.rendering.templating import day

YEAR, MONTH, DAY, HOUR, MINUTE, SECOND = 4, 6, 8, 10, 12, 14
UNITS = {YEAR: "year", MONTH: "month", DAY: "day", HOUR: "hour", MINUTE: "minute", SECOND: "second"}

_MOST_MONTHS = 36
_ONE_SECOND = timedelta(seconds=1)


def following(period: str) -> str:
    """The next period of the same unit."""
    return to_timestamp(parse_timestamp(period, end=True) + _ONE_SECOND)[: len(period)]


def preceding(period: str) -> str:
    """The period of the same unit before this one."""
    return to_timestamp(parse_timestamp(period) - _ONE_SECOND)[: len(period)]


def periods_from(first: str, last: str) -> list[str]:
    """Every period from one to another of the same unit, both included."""
    periods = [first]
    while periods[-1] < last:
        periods.append(following(periods[-1]))
    return periods


def month_number(month: str) -> int:
    """Months since the year 0, for measuring distances. A year stands for its January."""
    return int(month[:YEAR]) * 12 + int(month[YEAR:MONTH] or 1)


def spans_years(months: Iterable[str]) -> bool:
    """Whether they lie too far apart for a chart by month."""
    numbers = [month_number(month) for month in months]
    return bool(numbers) and max(numbers) - min(numbers) >= _MOST_MONTHS


def as_filter(period: str) -> str:
    """The part of a query that keeps only this period's captures."""
    return f"after:{period} before:{following(period)}"


def name_of(period: str) -> str:
    """`2026`, `Jan 2026`, `2 Jan 2026` or `2 Jan 2026, 03:04`."""
    date = day(pad_timestamp(period))
    if len(period) > DAY:
        return f"{date}, {short_name_of(period)}"
    return " ".join(date.split()[1 - len(period) // 2 :])


def short_name_of(period: str) -> str:
    """The name, without the date if the period is a time of day."""
    if len(period) <= DAY:
        return name_of(period)
    return ":".join(filter(None, (period[DAY:HOUR], period[HOUR:MINUTE] or "00", period[MINUTE:])))
