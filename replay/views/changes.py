"""What is new, changed or gone between two runs of a job, or two dates."""

import time
from collections import Counter
from dataclasses import replace
from functools import lru_cache

from starlette.responses import Response

from heritrix_py.crawl.redaction import redactor
from heritrix_py.errors import BadInput
from heritrix_py.watch.changes.comparing import find_changes
from heritrix_py.watch.changes.rounds import rounds_of
from heritrix_py.watch.changes.values import ChangeReport
from replay.history.versions import texts_of
from replay.library import Library
from replay.server.tasks import check_client
from replay.views.context import Context
from replay.views.jobs import asked_job, latest_jobs

CHANGES_PER_PAGE = 25
MOST_CAPTURES = 50_000
"""Anyone may ask for this page, so it can't be made to read a whole large collection."""
_MOST_PIECES = 80
_MOST_FINDINGS = 50
_MOST_RUNS = 200
_SECONDS_KEPT = 60


def changes(context: Context) -> Response:
    """Takes `job`, `from` and `to` as the command does, and `kind` to list only one kind."""
    library, jobs, job = context.library, latest_jobs(context), asked_job(context)
    start, end, kind = (context.parameters.get(name, "").strip() for name in ("from", "to", "kind"))
    shown = redactor(library.captures)
    names = list(map(shown.job, jobs))
    if jobs and not (job or start or end):
        job = jobs[0]
    if len(start) == len(end) and start > end:
        start, end = end, start
    try:
        report = _report(library, job, start, end) if job or start or end else None
    except BadInput as error:
        return context.html("changes.html", 400, report=None, jobs=names, problem=shown.text(str(error)))
    found = report.changes if report else ()
    listed = [change for change in found if kind in ("", change.kind)]
    page, pages, some = context.paging(len(listed), CHANGES_PER_PAGE)
    asked = {"job": job and shown.job(job), "from": start, "to": end}
    return context.html(
        "changes.html",
        report=report and replace(report, job=report.job and shown.job(report.job)),
        jobs=names,
        runs=_runs_to_offer(library, report) if report else [],
        kind=kind,
        counts=Counter(change.kind for change in found),
        changes=listed[some],
        most_pieces=_MOST_PIECES,
        most_findings=_MOST_FINDINGS,
        page=page,
        pages=pages,
        address=lambda number: context.links.page("changes", **asked, kind=kind, page=number),
        of_kind=lambda name: context.links.page("changes", **asked, kind=name),
    )


def _runs_to_offer(library: Library, report: ChangeReport) -> list[str]:
    """Of a long watch, only the first run, the latest ones, and the two that are compared."""
    if not (report.job and report.before) or report.by_date:
        return []
    names = [each.name for each in rounds_of(library.collection, report.job)]
    return sorted({names[0], *names[-_MOST_RUNS:], report.before, report.after})


def _report(library: Library, job: str, start: str, end: str) -> ChangeReport:
    """Comparing reads many records, so a result is kept a while, unless captures or blocks change."""
    captures = library.captures
    state = (captures.count(), captures.policy, time.monotonic() // _SECONDS_KEPT)
    return _compared(library, job, start, end, state)


@lru_cache(maxsize=8)
def _compared(library: Library, job: str, start: str, end: str, state: object) -> ChangeReport:
    return find_changes(
        library.collection,
        texts_of(library),
        job or None,
        start or None,
        end or None,
        progress=check_client,
        most_captures=MOST_CAPTURES,
    )
