"""Counts over time, in the unit that suits their span: years for a long collection, minutes for one crawl."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from heritrix_py.archive.capture import MonthSummary
from indexer import Results, Searcher
from replay.finding import periods
from replay.finding.periods import DAY, MONTH, UNITS, YEAR

_FEWEST_COLUMNS = 12
_MOST_COLUMNS = 100


class Column(NamedTuple):
    """One period of a histogram. `height` is a percentage of the tallest."""

    period: str
    name: str
    total: int
    height: int


@dataclass(frozen=True, slots=True)
class Histogram:
    """Columns of one `unit`, earliest first. `start` and `end` label the axis."""

    unit: str
    columns: list[Column]
    start: str
    end: str


def captures_over_time(months: Iterable[MonthSummary]) -> Histogram | None:
    """The whole collection, from the capture index's running totals."""
    by_month = {summary.month: summary.captures for summary in months}
    by_year: Counter[str] = Counter()
    for month, count in by_month.items():
        by_year[month[:YEAR]] += count
    return _drawn(by_year if periods.spans_years(by_month) else by_month)


def hits_over_time(searcher: Searcher, query: str, any_word: bool, results: Results) -> Histogram | None:
    """For each period, the hits that the search would have if it were narrowed to that."""
    by_month = {month.replace("-", ""): count for month, count in results.facets["month"].items()}
    if len(by_month) != 1:
        return _drawn(results.facets["year"] if periods.spans_years(by_month) else by_month)
    return _drawn(searcher.totals_over_time(query, any_word, _periods_between))


def _periods_between(first: str, last: str) -> list[str]:
    """In the largest unit that tells the first from the last."""
    unit = next((unit for unit in UNITS if first[:unit] != last[:unit]), DAY)
    return periods.periods_from(first[:unit], last[:unit])


def _drawn(counts: Mapping[str, int]) -> Histogram | None:
    # A broken clock can date a capture to a year that no query can ask for.
    counts = {period: count for period, count in counts.items() if "1001" < period[:YEAR] < "9998"}
    if not any(counts.values()):
        return None
    shown = periods.periods_from(min(counts), max(counts))
    if len(shown) > _MOST_COLUMNS:
        shown = sorted(counts)
    while len(shown) < _FEWEST_COLUMNS:
        shown.insert(0, periods.preceding(shown[0]))
    tallest = max(counts.values())
    columns = [
        Column(period, periods.name_of(period), count, max(4, round(100 * count / tallest)) if count else 0)
        for period in shown
        for count in [counts.get(period, 0)]
    ]
    same_day = len(shown[0]) > MONTH and shown[0][:DAY] == shown[-1][:DAY]
    end = periods.short_name_of(shown[-1]) if same_day else columns[-1].name
    return Histogram(UNITS[len(shown[0])], columns, columns[0].name, end)
