"""Charts of what was captured."""

from datetime import UTC, datetime
from http import HTTPStatus
from itertools import accumulate

from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.markup import (
    MOST_ROWS,
    Amount,
    Section,
    address,
    bars,
    joined,
    note,
    part,
    table,
)
from heritrix_py.crawl.reports.units import duration_text, size_text

_STEPS = 100


def status_text(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)


def progress(evidence: Evidence) -> Section | None:
    """The running total of captures, drawn in a box of 100 by 100."""
    first, last = evidence.outcomes.period()
    if first == last:
        return None
    counts = evidence.outcomes.captures_by_step(first, _STEPS / (last - first))
    totals = list(accumulate(counts.get(step, 0) for step in range(_STEPS + 1)))
    points = " ".join(f"{step},{100 - 100 * total / totals[-1]:.1f}" for step, total in enumerate(totals))
    start, end = (datetime.fromtimestamp(time, UTC) for time in (first, last))
    span = duration_text(last - first)
    return Section(
        "Progress", part("curve", points=points, total=totals[-1], start=start, end=end, span=span)
    )


def statuses(evidence: Evidence) -> Section | None:
    counts = sorted(evidence.urls.count_by_status().items(), key=lambda item: -item[1])
    rows = [(status_text(s), n, "bad" if s >= 400 else "quiet" if s >= 300 else "good") for s, n in counts]
    if not rows:
        return None
    body = [bars(rows)]
    if own := evidence.tally.wrong_guesses:
        own_requests = "the crawler's own requests, such as for robots.txt or a guess from a script"
        body.append(note(f"Errors in answer to {own_requests}: {own:,}."))
    return Section("Statuses", joined(body), is_narrow=True)


def media_types(evidence: Evidence) -> Section | None:
    if not (rows := evidence.outcomes.media_types()):
        return None
    chart = bars((f"{name or 'unknown'} · {size_text(int(size))}", n, "good") for name, n, size in rows)
    return Section("Media types", chart, is_narrow=True)


def hosts(evidence: Evidence) -> Section | None:
    rows = evidence.outcomes.origins(MOST_ROWS)
    if not rows:
        return None
    shown = [(address(host), Amount(size_text(int(size))), good, bad) for host, good, bad, size, _ in rows]
    return Section("Hosts", table(("Host", "Received", "Captured", "Failed"), shown, rows[0][-1]))
