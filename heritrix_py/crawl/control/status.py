"""How a collection's jobs stand, read without a lock that a crawl could trip over."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal

from heritrix_py.archive.collection import Collection
from heritrix_py.command_lines import command_line
from heritrix_py.crawl.control.desk import Desk
from heritrix_py.crawl.control.presence import is_running
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.jobs import Run, job_names, known_runs
from heritrix_py.crawl.outages import ParkedHost
from heritrix_py.errors import BadInput, HeritrixError

_MOST_HOSTS = 5

RunState = Literal["running", "paused", "interrupted", "incomplete", "finished", "unreadable"]


@dataclass(frozen=True, slots=True)
class HostStatus:
    """An origin that has work left."""

    origin: str
    queued: int
    retrying: int
    wait: float
    """The seconds for which it is held, because its server asked for that or failed."""


@dataclass(frozen=True, slots=True)
class RunStatus:
    """One run. `totals` has the fields of `Progress`, and is empty until the run has begun."""

    run: str
    state: RunState
    folder: str
    patch_of: str | None = None
    ending: str | None = None
    totals: dict[str, Any] = field(default_factory=dict)
    rate: float = 0.0
    """Captures a second, over the last ten seconds."""
    in_flight: int = 0
    hosts: list[HostStatus] = field(default_factory=list)
    """Those with the longest queues and those held longest, while the run is being crawled."""
    exclusions: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why it is unreadable or incomplete. An incomplete run with an `ending` is closed."""
    parked: list[ParkedHost] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class JobStatus:
    """A job, in the state of its last run. The runs are in order, the oldest first."""

    job: str
    state: RunState
    runs: list[RunStatus]


def job_statuses(collection: Collection, job: str | None = None) -> list[JobStatus]:
    """Every job, the most recently begun first, or only the one named."""
    statuses = []
    for name in job_names(collection) if job is None else [job]:
        runs = [run_status(run) for run in known_runs(collection, name)]
        statuses.append(JobStatus(name, runs[-1].state, runs))
    return sorted(statuses, key=lambda status: status.runs[-1].run, reverse=True)


def run_status(run: Run) -> RunStatus:
    """A run that cannot be read says so, and hides no other."""
    try:
        return _read(run)
    except (HeritrixError, sqlite3.DatabaseError, OSError) as error:
        return RunStatus(run.name, "unreadable", str(run.folder), problem=str(error))


def _read(run: Run) -> RunStatus:
    # Asked first, so that a run which ends meanwhile is never taken for an interrupted one.
    is_live = is_running(run)
    with closing(Desk(run.control_path, read_only=True)) as desk:
        figures, exclusions = desk.figures(), desk.exclusions()
    with FrontierView(run.frontier_path) as frontier:
        ending = frontier.fact("finished")
        incomplete = frontier.fact("incomplete")
        is_live = is_live and not ending
        hosts = _notable_hosts(frontier) if is_live else []
    state: RunState = "finished" if ending else "interrupted"
    if incomplete:
        state = "incomplete"
    if is_live:
        state = "paused" if figures.get("paused") else "running"
    return RunStatus(
        run.name,
        state,
        str(run.folder),
        run.patch_of,
        ending,
        figures.get("totals", {}),
        figures.get("rate", 0.0) if state == "running" else 0.0,
        figures.get("in_flight", 0) if is_live else 0,
        hosts,
        exclusions,
        incomplete["cause"] if state == "incomplete" else None,
        [ParkedHost(**host) for host in figures.get("parked", [])] if is_live else [],
    )


def _notable_hosts(frontier: FrontierView) -> list[HostStatus]:
    now = time.time()
    hosts = [
        HostStatus(origin, queued, retrying, round(max(until - now, 0.0), 1))
        for origin, queued, retrying, until in frontier.backlogs()
    ]
    busiest = sorted(hosts, key=lambda host: -host.queued - host.retrying)[:_MOST_HOSTS]
    held = sorted((host for host in hosts if host.wait), key=lambda host: -host.wait)[:_MOST_HOSTS]
    return list(dict.fromkeys([*busiest, *held]))


def choose_job(collection: Collection, job: str | None) -> list[Run]:
    """The runs of the job named; without a name, of the only job, or else of the only one running."""
    if job is not None:
        return known_runs(collection, job)
    jobs = [known_runs(collection, name) for name in job_names(collection)]
    if not jobs:
        start = command_line("crawl", collection.root, "URL")
        raise HeritrixError(f"{collection.root} has no jobs. Start one: {start}")
    choices = [runs for runs in jobs if is_running(runs[-1])] or jobs
    if len(choices) > 1:
        raise BadInput(f"Name the job with --job: {', '.join(runs[0].job for runs in choices[:10])}.")
    return choices[0]
