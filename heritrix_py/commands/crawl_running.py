"""Runs a crawl for a command: its warnings, its progress, Ctrl-C, and the summary."""

import dataclasses
import math
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_plan import Plan
from heritrix_py.commands.output import print_json, say, warn, warn_of
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.guide import Guide
    from heritrix_py.crawl.jobs import Run
    from heritrix_py.crawl.launching import Launch
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.summary import Summary

_MOST_KEYS = 5
_INDEXING = "Updating the capture index"


def run_crawl(plan: Plan, as_json: bool = False) -> "Summary":
    """Crawl with progress, update the capture index, and print the summary.

    Raises `HeritrixError` if no seed could be captured or the crawl could not go on, and `click.Abort`
    after Ctrl-C.
    """
    from heritrix_py.archive.collection import Collection

    collection = (Collection.open if plan.patch else Collection.create)(plan.collection_dir)
    if not plan.new:
        refuse_stopped_harvest(collection, plan.job)
    summary = crawl_with_progress(collection, plan.job, plan.seeds.urls, plan.settings, plan.new, plan.patch)
    _report(summary, as_json)
    return summary


def refuse_stopped_harvest(collection: "Collection", job: str) -> None:
    """Another command would end the run without its documents, and the harvest would take it for whole."""
    from heritrix_py.crawl.jobs import runs_of

    for run in runs_of(collection, job, latest=1):
        if run.harvest_path.exists() and not run.is_over():
            raise BadInput(f'The job "{job}" is an unfinished harvest. Run the same harvest command again.')


def require_whole(summary: "Summary") -> None:
    """Raises `HeritrixError`, with the way to go on, if the run is incomplete."""
    if summary.incomplete and summary.incomplete.is_resumable:
        raise HeritrixError("The run is incomplete. Run the same command later to continue it.")
    if summary.incomplete:
        raise HeritrixError("The run is incomplete. Add --patch to fetch what it lacks, or start the next.")


def suggest_more(plan: Plan, summary: "Summary") -> None:
    """Name the commands that go past a limit, try failed URLs again, and compare this run with the last."""
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.jobs import runs_of
    from heritrix_py.crawl.statuses import is_server_trouble

    runs = runs_of(Collection.open(plan.collection_dir), plan.job)
    if summary.totals.over_budget and (limit := getattr(plan.settings.limits, summary.ending, None)):
        # The last download may have gone so far past a limit on bytes that twice the limit is spent too.
        spent = summary.totals.bytes if summary.ending == "max_bytes" else limit
        doubled = f"limits.{summary.ending}={math.ceil(spent * 2)}"
        patch = command_line("crawl", plan.collection_dir, "--patch", "--set", doubled, "--job", plan.job)
        say(f"To go twice as far: {patch}")
    elif summary.incomplete and summary.incomplete.is_resumable:
        return
    elif summary.incomplete or summary.problems or any(map(is_server_trouble, summary.statuses)):
        patch = command_line("crawl", plan.collection_dir, "--patch", "--job", plan.job)
        say(f"To try again what failed: {patch}")
    if sum(not run.patch_of for run in runs) > 1:
        say(f"To see what changed: {command_line('changes', plan.collection_dir, '--job', plan.job)}")


def crawl_with_progress(
    collection: "Collection",
    job: str,
    seeds: Sequence[str],
    settings: "Profile",
    new: bool = False,
    patch: bool = False,
    guide: "Guide | None" = None,
    on_launch: Callable[[], None] | None = None,
) -> "Summary":
    """Start or resume a run, write its report and update the capture index. Prints only to stderr.

    `on_launch` is called once the run exists, before its first request.
    """
    from heritrix_py.commands.crawl_display import ProgressDisplay
    from heritrix_py.crawl.control.desk import Desk
    from heritrix_py.crawl.control.precautions import contact_warning, demo_warning, nesting_warning
    from heritrix_py.crawl.jobs import runs_of
    from heritrix_py.crawl.launching import launch
    from heritrix_py.crawl.summary import Ending

    with launch(collection, job, seeds, settings, new, patch, guide, warn, index_with_progress) as launched:
        cautions = [
            nesting_warning(collection),
            demo_warning(collection, job),
            contact_warning(settings.operator.contact, seeds),
        ]
        for warning in filter(None, [*cautions, *launched.warnings]):
            warn(warning)
        _announce(launched, settings)
        if not new and not launched.is_resumed:
            for previous in runs_of(collection, job, latest=2)[:-1]:
                restore_report(previous)
        if on_launch:
            on_launch()
        with (
            closing(Desk(launched.run.control_path)) as desk,
            closing(ProgressDisplay(desk.is_paused)) as display,
            _on_signals(launched.engine.stop, display.show_stopping),
        ):
            summary = launched.engine.crawl(lambda progress: display.show(progress, launched.engine.parked))
        for warning in launched.engine.warnings:
            warn(warning)
        _write_report(launched.run)
    if summary.totals.captured and summary.ending not in (Ending.INTERRUPTED, Ending.FAULT):
        for warning in index_with_progress(collection):
            if warning not in launched.warnings:
                warn(warning)
    return summary


def index_with_progress(collection: "Collection", outside: bool = False) -> list[str]:
    """Bring the capture index up to date, and say what could not be read."""
    from heritrix_py.commands.progress import ProgressLine
    from heritrix_py.crawl.launching import update_index

    with ProgressLine() as line:
        line.update(_INDEXING, "", 0, 0)
        return update_index(collection, outside, line.stage(_INDEXING))


def _announce(launched: "Launch", settings: "Profile") -> None:
    from heritrix_py.crawl.profile.quantities import format_duration

    run = launched.run
    if launched.is_resumed:
        keys = launched.changed_settings
        named = ", ".join(keys if len(keys) <= _MOST_KEYS else [*keys[:_MOST_KEYS], "and others"])
        changed = f" under changed settings ({named})" if keys else ""
        say(f'Resuming run {run.name} of job "{run.job}"{changed}. Add --new to start afresh.')
    elif sys.stderr.isatty() and (delay := settings.politeness.min_delay):
        say(f'Starting job "{run.job}", with {format_duration(delay)} or more between requests to a host.')
    if run.patch_of:
        say(f"Patching run {run.patch_of}. The totals include what that run captured.")
    if launched.is_paused:
        say(f"This run is paused. To go on: {run.command('control', 'resume')}")


def restore_report(run: "Run") -> None:
    """Give a finished run its report, if a kill or a full disk came between its end and the writing."""
    from heritrix_py.crawl.reports import report_path

    if not report_path(run).exists():
        _write_report(run)


def _write_report(run: "Run") -> None:
    """The report can be made again, so a full disk must not hide the summary."""
    from heritrix_py.crawl.reports import write_report
    from heritrix_py.storage.database import DatabaseFailure

    try:
        write_report(run)
    except OSError as error:
        warn(f"The run's report could not be written: {error.strerror or error}.")
    except DatabaseFailure as error:
        warn(f"The report of run {run.name} could not be written: {error}")


def _report(summary: "Summary", as_json: bool) -> None:
    from heritrix_py.commands.crawl_display import print_summary
    from heritrix_py.crawl.summary import Ending

    if as_json:
        print_json(dataclasses.asdict(summary))
    is_open = summary.ending in (Ending.INTERRUPTED, Ending.FAULT)
    if summary.is_fruitless and not (is_open or (summary.incomplete and summary.incomplete.is_resumable)):
        others = len(summary.seeds) - 1
        rest = f" No other seed was captured either; see {summary.log}." if others else ""
        raise HeritrixError(f"Could not capture {summary.seeds[0].problem}{rest}")
    warn_of([seed.problem for seed in summary.seeds if seed.problem])
    if not as_json:
        print_summary(summary)
    if summary.ending is Ending.FAULT:
        raise HeritrixError(
            f"The crawl had to stop: {summary.fault}. Fix that, then run the command again to resume."
        )
    if summary.ending is Ending.INTERRUPTED:
        raise click.Abort


@contextmanager
def _on_signals(*actions: Callable[[], None]) -> Iterator[None]:
    """Turn Ctrl-C and a polite kill into a request to stop, so that no step is left half done."""

    def handle(*_: object) -> None:
        for action in actions:
            action()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
