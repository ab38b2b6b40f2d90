"""Compare how much of the collection matched several queries, period by period."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple, cast

from starlette.responses import Response

from heritrix_py.errors import BadInput
from indexer import NotIndexed
from indexer.results import Period, Trend
from replay.finding import periods
from replay.views.context import Context

MOST_LINES = 5
"""As many as the style sheet can tell apart."""
_FEWEST_BOXES = 3


class Point(NamedTuple):
    """A place in the chart, in percent from its top left corner."""

    x: float
    y: float


def trend_page(context: Context) -> Response:
    """A form, a chart, and the chart's numbers as a table."""
    queries = list(dict.fromkeys(filter(None, map(str.strip, context.parameters.getlist("q")))))
    by = context.parameters.get("by") or _fitting_unit(context)
    boxes = min(max(len(queries) + 1, _FEWEST_BOXES), MOST_LINES)
    form: dict[str, Any] = {"boxes": (queries + [""] * boxes)[:boxes], "by": by, "queries": queries}
    if not queries:
        return context.html("trend.html", **form)
    try:
        if len(queries) > MOST_LINES:
            raise BadInput(f"The chart has room for {MOST_LINES} searches. Leave some out.")
        trends = context.library.searcher.trend(*queries, by=cast(Period, by))
    except BadInput as error:
        return context.html("trend.html", 400, problem=str(error), **form)
    except NotIndexed:
        return context.html("trend.html", unindexed=True, **form)
    shown = [share.period.replace("-", "") for share in trends[0].periods]
    top = _round_up(max((share.share for trend in trends for share in trend.periods), default=0))
    return context.html(
        "trend.html",
        trends=trends,
        periods=[(period, periods.name_of(period)) for period in shown],
        lines=[_points(trend, shown, top) for trend in trends] if len(shown) > 1 else [],
        top=top,
        **form,
    )


def trend_api(context: Context) -> Response:
    """The same JSON as `heritrix-py trend --json`, for each `q` given."""
    trends = context.library.searcher.trend(
        *context.parameters.getlist("q"),
        any_word=context.flag("any"),
        by=cast(Period, context.parameters.get("by") or "month"),
    )
    return context.json({"trends": [trend.as_json() for trend in trends]})


def _fitting_unit(context: Context) -> Period:
    months = (summary.month for summary in context.library.captures.months())
    return "year" if periods.spans_years(months) else "month"


def _round_up(share: float) -> float:
    """The top of the axis: the next number with one significant digit."""
    if not share:
        return 1
    step = 10.0 ** floor(log10(share))
    return ceil(round(share / step, 6)) * step


def _points(trend: Trend, shown: Sequence[str], top: float) -> list[Point]:
    """Periods without captures have no point, but they keep their room on the axis."""
    first, last = periods.month_number(shown[0]), periods.month_number(shown[-1])
    return [
        Point(
            round(100 * (periods.month_number(period) - first) / (last - first), 2),
            round(100 - 100 * share.share / top, 2),
        )
        for period, share in zip(shown, trend.periods, strict=True)
    ]
