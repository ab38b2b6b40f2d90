"""Facets and trends, laid out for a terminal."""

import click

from heritrix_py.commands.output import printable
from indexer.results import Results, Trend

_MOST_VALUES = 10
_BAR = 30
_HEADINGS = {"site": "Sites", "type": "Types", "lang": "Languages", "year": "Years", "month": "Months"}


def facet_charts(results: Results) -> str:
    """The commonest values of each facet, and every year and month."""
    charts = []
    for name, heading in _HEADINGS.items():
        counts = list(results.facets[name].items())
        shown = counts if name in ("year", "month") else counts[:_MOST_VALUES]
        rows = [(printable(value), f"{count:,}", count / results.total) for value, count in shown]
        rest = (
            [f"  and {len(counts) - len(shown):,} more, which --json lists"] if counts[len(shown) :] else []
        )
        if rows:
            charts.append("\n".join([click.style(heading, bold=True), *_bars(rows), *rest]))
    return "\n\n".join(charts)


def trend_charts(trends: list[Trend]) -> str:
    """A bar for each period of each query, all to one scale."""
    greatest = max((period.share for trend in trends for period in trend.periods), default=0.0) or 1.0
    charts = []
    for trend in trends:
        width = max((len(f"{period.captured:,}") for period in trend.periods), default=0)
        rows = [
            (
                period.period,
                f"{period.matching:,} of {period.captured:>{width},}  {_percentage(period.share):>6}",
                period.share / greatest,
            )
            for period in trend.periods
        ]
        lines = _bars(rows) or ["  Nothing was captured within its filters."]
        if rows and not any(period.matching for period in trend.periods):
            lines = ["  No pages match."]
        charts.append("\n".join([click.style(" ".join(printable(trend.query).split()), bold=True), *lines]))
    note = "Pages that matched, of the pages captured in each period."
    return "\n\n".join([*charts, click.style(note, dim=True)])


def _percentage(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def _bars(rows: list[tuple[str, str, float]]) -> list[str]:
    """Rows of (label, figure, length from 0 to 1). Only a length of 0 gets no bar."""
    labels, figures = (max((len(str(row[column])) for row in rows), default=0) for column in (0, 1))
    return [
        f"  {label:<{labels}}  {figure:>{figures}}"
        + (click.style("  " + "█" * max(1, round(length * _BAR)), fg="cyan") if length else "")
        for label, figure, length in rows
    ]
