"""The crawl jobs and their reports. Nothing here can change a crawl."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from heritrix_py.archive.blocks import BlockList
from heritrix_py.crawl.control.status import RunStatus, run_status
from heritrix_py.crawl.jobs import Run, each_run, latest_runs, run_named, runs_of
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
    blocks, name = context.library.captures.blocks, context.parameters.get("job", "")
    collection, known = context.library.collection, visible_jobs(context)
    if name and name not in known:
        raise HTTPException(404)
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
        name=name,
        jobs=[(job, count, [_row(run, blocks) for run in runs]) for job, count, runs in shown],
        reports_withheld=bool(blocks.blocks),
        page=page,
        pages=pages,
        address=lambda number: context.links.page("jobs", job=name, page=number),
    )


def report(context: Context) -> Response:
    """A report lists URLs and was written before any later block, so none is served while one is in force."""
    job, collection = context.parameters.get("job", ""), context.library.collection
    name = context.parameters.get("run", "")
    run = run_named(collection, job, name) if job in visible_jobs(context) else None
    if run is None or context.library.captures.blocks.blocks or not report_path(run).is_file():
        raise HTTPException(404)
    page = without_local_paths(report_path(run).read_text("utf-8", "replace"), context.library.path)
    headers = {**HEADERS, "content-security-policy": _REPORT_POLICY}
    return Response(page, headers=headers, media_type="text/html")


def visible_jobs(context: Context) -> list[str]:
    """The one that ran last comes first. A job is named after its first seed, which may be blocked."""
    collection, blocks = context.library.collection, context.library.captures.blocks

    def is_blocked(job: str) -> bool:
        first = next(each_run(collection, job, newest_first=False), None)
        return first is None or any(map(blocks.covering_url, sorted(first.seeds())[:1]))

    runs = sorted(latest_runs(collection), key=lambda run: run.name, reverse=True)
    return [run.job for run in runs if not (blocks.blocks and is_blocked(run.job))]


def _row(run: Run, blocks: BlockList) -> tuple[RunStatus, bool]:
    """A run's status, and whether its report can be read."""
    status = run_status(run)
    hosts = [host for host in status.hosts if not blocks.covering_url(f"{host.origin}/")]
    return replace(status, hosts=hosts), report_path(run).is_file() and not blocks.blocks
