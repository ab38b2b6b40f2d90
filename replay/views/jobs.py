"""The crawl jobs and their reports. Nothing here can change a crawl."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.crawl.control.status import RunStatus, run_status
from heritrix_py.crawl.jobs import Run, latest_runs, run_named, runs_of
from heritrix_py.crawl.redaction import redactor
from heritrix_py.crawl.reports import report_path
from replay.protocols.responses import HEADERS
from replay.server.privacy import without_local_paths
from replay.views.context import Context

JOBS_PER_PAGE = 20
RUNS_SHOWN = 5
RUNS_PER_PAGE = 50
# A report quotes what sites sent, so it gets no origin, runs nothing and loads nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def jobs(context: Context) -> Response:
    """Every job with its latest runs, or with `job`, all the runs of one. static/jobs.js refreshes it."""
    captures, collection = context.library.captures, context.library.collection
    name, known, alias = asked_job(context), latest_jobs(context), redactor(captures).job
    if name:
        every_run = runs_of(collection, name)[::-1]
        page, pages, some = context.paging(len(every_run), RUNS_PER_PAGE)
        shown = [(name, len(every_run), every_run[some])]
    else:
        page, pages, some = context.paging(len(known), JOBS_PER_PAGE)
        # One more than is shown tells whether there are more.
        latest = {job: runs_of(collection, job, RUNS_SHOWN + 1)[::-1] for job in known[some]}
        shown = [(job, len(runs), runs[:RUNS_SHOWN]) for job, runs in latest.items()]
    return context.html(
        "jobs.html",
        name=name and alias(name),
        jobs=[(alias(job), count, [_row(run, captures) for run in runs]) for job, count, runs in shown],
        page=page,
        pages=pages,
        address=lambda number: context.links.page("jobs", job=name and alias(name), page=number),
    )


def report(context: Context) -> Response:
    """The report as it was written, less the addresses that are withheld now."""
    library, job = context.library, asked_job(context)
    run = run_named(library.collection, job, context.parameters.get("run", "")) if job else None
    if run is None or not report_path(run).is_file():
        raise HTTPException(404)
    page = without_local_paths(report_path(run).read_text("utf-8", "replace"), library.path)
    page = redactor(library.captures).report(page, run.name)
    headers = {**HEADERS, "content-security-policy": _REPORT_POLICY}
    return Response(page, headers=headers, media_type="text/html")


def latest_jobs(context: Context) -> list[str]:
    """The one that ran last comes first. Readers are shown these names only through the `Redactor`."""
    runs = sorted(latest_runs(context.library.collection), key=lambda run: run.name, reverse=True)
    return [run.job for run in runs]


def asked_job(context: Context) -> str:
    """The real name of the job in the `job` parameter, or "" if there is none."""
    job = redactor(context.library.captures).real_job(context.parameters.get("job", "").strip())
    if job and job not in latest_jobs(context):
        raise HTTPException(404)
    return job


def _row(run: Run, captures: CaptureIndex) -> tuple[RunStatus, bool]:
    """A run's status, and whether its report can be read."""
    status = run_status(run)
    hosts = [host for host in status.hosts if not captures.hides_site(host.origin)]
    return replace(status, hosts=hosts), report_path(run).is_file()
