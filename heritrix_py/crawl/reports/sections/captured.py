"""Charts of what was captured."""

from datetime import UTC, datetime
from http import HTTPStatus
from itertools import accumulate

from heritrix_py.crawl.reports.evidence import IS_CAPTURED, IS_FAILED, IS_GOOD, Evidence
from heritrix_py.crawl.reports.markup import MOST_ROWS, Section, address, bars, part, table
from heritrix_py.crawl.reports.units import duration_text, size_text

_STEPS = 100


def status_text(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)


def progress(evidence: Evidence) -> Section | None:
    """The running total of captures, drawn in a box of 100 by 100."""
    first, last = evidence.rows(f"SELECT min(fetched_at), max(fetched_at) FROM urls WHERE {IS_CAPTURED}")[0]
    if first == last:
        return None
    query = f"SELECT CAST((fetched_at - ?) * ? AS INT), count(*) FROM urls WHERE {IS_CAPTURED} GROUP BY 1"
    counts = dict(evidence.rows(query, first, _STEPS / (last - first)))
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
    return Section("Statuses", bars(rows), is_narrow=True) if rows else None


def media_types(evidence: Evidence) -> Section | None:
    if not evidence.count(IS_GOOD):
        return None
    rows = evidence.connection.execute(
        f"SELECT media_type, count(*), total(size) FROM urls WHERE {IS_GOOD} GROUP BY 1 ORDER BY 2 DESC"
    )
    chart = bars((f"{name or 'unknown'} · {size_text(int(size))}", n, "good") for name, n, size in rows)
    return Section("Media types", chart, is_narrow=True)


def hosts(evidence: Evidence) -> Section | None:
    rows = evidence.rows(
        "SELECT origins.origin, captured, failed, size, count(*) OVER () FROM origins JOIN ("
        f" SELECT origin AS id, sum({IS_CAPTURED}) AS captured, sum({IS_FAILED}) AS failed,"
        " total(size) AS size FROM urls GROUP BY 1) USING (id) ORDER BY 2 DESC, 1 LIMIT ?",
        MOST_ROWS,
    )
    if not rows:
        return None
    shown = [(address(host), size_text(int(size)), good, failed) for host, good, failed, size, _ in rows]
    return Section("Hosts", table(("Host", "Received", "Captured", "Failed"), shown, rows[0][-1]))
