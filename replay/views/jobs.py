"""The crawl jobs and their reports. Nothing here can change a crawl."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from heritrix_py.archive.blocks import BlockList
from heritrix_py.crawl.control.status import RunStatus, run_status
from heritrix_py.crawl.jobs import Run, job_names, runs_of
from heritrix_py.crawl.reports import report_path
from replay.server.privacy import without_local_paths
from replay.views.context import Context

JOBS_PER_PAGE = 20
RUNS_SHOWN = 5
RUNS_PER_PAGE = 50
# A report quotes what sites sent, so it gets no origin, runs nothing and loads nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def jobs(context: Context) -> Response:
    """Every job with its latest runs, or with `job`, all the runs of one. static/jobs.js refreshes it."""
    blocks, name = context.library.captures.blocks, context.parameters.get("job", "")
    known = visible_jobs(context)
    if name and name not in known:
        raise HTTPException(404)
    count, size = (len(known[name]), RUNS_PER_PAGE) if name else (len(known), JOBS_PER_PAGE)
    page, pages, some = context.paging(count, size)
    shown = {name: known[name][some]} if name else {job: known[job][:RUNS_SHOWN] for job in list(known)[some]}
    return context.html(
        "jobs.html",
        name=name,
        jobs=[(job, len(known[job]), [_row(run, blocks) for run in runs]) for job, runs in shown.items()],
        reports_withheld=bool(blocks.blocks),
        page=page,
        pages=pages,
        address=lambda number: context.links.page("jobs", job=name, page=number),
    )


def report(context: Context) -> Response:
    """A report lists URLs and was written before any later block, so none is served while one is in force."""
    runs = visible_jobs(context).get(context.parameters.get("job", ""), [])
    run = next((run for run in runs if run.name == context.parameters.get("run")), None)
    if run is None or context.library.captures.blocks.blocks or not report_path(run).is_file():
        raise HTTPException(404)
    page = without_local_paths(report_path(run).read_text("utf-8", "replace"), context.library.path)
    headers = {
        "content-security-policy": _REPORT_POLICY,
        "x-content-type-options": "nosniff",
        "referrer-policy": "no-referrer",
        "cross-origin-resource-policy": "same-origin",
        "cache-control": "no-cache",
    }
    return Response(page, headers=headers, media_type="text/html")


def visible_jobs(context: Context) -> dict[str, list[Run]]:
    """Jobs and their runs, the newest first. A job is named after its first seed, which may be blocked."""
    collection, blocks = context.library.collection, context.library.captures.blocks
    found = [runs for name in job_names(collection) if (runs := runs_of(collection, name)[::-1])]
    if blocks.blocks:
        found = [runs for runs in found if not any(map(blocks.covering_url, sorted(runs[-1].seeds())[:1]))]
    return {runs[0].job: runs for runs in sorted(found, key=lambda runs: runs[0].name, reverse=True)}


def _row(run: Run, blocks: BlockList) -> tuple[RunStatus, bool]:
    """A run's status, and whether its report can be read."""
    status = run_status(run)
    hosts = [host for host in status.hosts if not blocks.covering_url(f"{host.origin}/")]
    return replace(status, hosts=hosts), report_path(run).is_file() and not blocks.blocks
