"""Runs a crawl for a command: its warnings, its progress, Ctrl-C, and the summary."""

import dataclasses
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_options import overrides_for
from heritrix_py.commands.output import print_json, say, warn
from heritrix_py.commands.seed_options import read_seeds
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.guide import Guide
    from heritrix_py.crawl.jobs import Run
    from heritrix_py.crawl.launching import Launch
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.seeds import Selection
    from heritrix_py.crawl.summary import Summary


def run_crawl(
    collection_dir: Path,
    urls: Sequence[str],
    *,
    seed_files: Sequence[str] = (),
    selection: "Selection | None" = None,
    profile: str | None = None,
    overrides: Sequence[str] = (),
    job: str | None = None,
    new: bool = False,
    patch: bool = False,
    as_json: bool = False,
    **shortcuts: Any,
) -> "Summary":
    """Crawl with progress, update the capture index, and print the summary.

    Raises `HeritrixError` if no seed could be captured or the crawl could not go on, and `click.Abort`
    after Ctrl-C. `shortcuts` are the options from `delay` to `examples`.
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.precautions import require_secrets
    from heritrix_py.crawl.jobs import check_job_name, job_name_for, known_runs
    from heritrix_py.crawl.profile import load_profile

    model = None
    if job is not None and not urls and not seed_files:
        model = _run_to_repeat(known_runs(Collection.open(collection_dir), job), new, patch)
        urls, profile = model.seeds(), profile or str(model.profile_path)
    elif patch and not urls and not seed_files:
        raise BadInput(
            f"Name the job to patch with --job. To list them: {command_line('status', collection_dir)}"
        )
    seeds = read_seeds(urls, seed_files, selection).urls
    job = job_name_for(seeds) if job is None else check_job_name(job)
    settings = load_profile(profile, [*overrides, *overrides_for(**shortcuts)])
    if model:
        require_secrets(model, settings)

    collection = Collection.open(collection_dir) if patch else Collection.create(collection_dir)
    summary = crawl_with_progress(collection, job, seeds, settings, new, patch)
    _report(summary, as_json)
    return summary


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
    from heritrix_py.crawl.control.precautions import contact_warning, demo_warning
    from heritrix_py.crawl.launching import launch, update_index
    from heritrix_py.crawl.summary import Ending

    with launch(collection, job, seeds, settings, new, patch, guide, warn) as launched:
        cautions = [demo_warning(collection, job), contact_warning(settings.operator.contact, seeds)]
        for warning in filter(None, [*cautions, *launched.warnings]):
            warn(warning)
        _announce(launched)
        if on_launch:
            on_launch()
        with closing(ProgressDisplay()) as display, _stopping_on_signals(launched.engine.stop):
            summary = launched.engine.crawl(display.show)
        for warning in launched.engine.warnings:
            warn(warning)
        _write_report(launched.run)
    if summary.totals.captured and summary.ending not in (Ending.INTERRUPTED, Ending.FAULT):
        for warning in update_index(collection):
            if warning not in launched.warnings:
                warn(warning)
    return summary


def _run_to_repeat(runs: Sequence["Run"], new: bool, patch: bool) -> "Run":
    """The run whose seeds and settings a bare `--job` means. Those of a patch serve only patches."""
    if patch or not (new or runs[-1].is_finished()):
        return runs[-1]
    return next((run for run in reversed(runs) if not run.patch_of), runs[-1])


def _announce(launched: "Launch") -> None:
    run = launched.run
    if launched.is_resumed:
        changed = " under changed settings" if launched.has_new_settings else ""
        say(f'Resuming run {run.name} of job "{run.job}"{changed}. Add --new to start afresh.')
    if run.patch_of:
        say(f"Patching run {run.patch_of}. The totals include what that run captured.")
    if launched.is_paused:
        say(f"This run is paused. To go on: {run.command('control', 'resume')}")


def _write_report(run: "Run") -> None:
    """The report can be made again, so a full disk must not hide the summary."""
    from heritrix_py.crawl.reports import write_report

    try:
        write_report(run)
    except OSError as error:
        warn(f"The run's report could not be written: {error.strerror or error}.")


def _report(summary: "Summary", as_json: bool) -> None:
    from heritrix_py.commands.crawl_display import print_summary, warn_about_seeds
    from heritrix_py.crawl.summary import Ending

    if as_json:
        print_json(dataclasses.asdict(summary))
    if summary.is_fruitless and summary.ending not in (Ending.INTERRUPTED, Ending.FAULT):
        others = len(summary.seeds) - 1
        rest = f" No other seed was captured either; see {summary.log}." if others else ""
        raise HeritrixError(f"Could not capture {summary.seeds[0].problem}{rest}")
    warn_about_seeds(summary)
    if not as_json:
        print_summary(summary)
    if summary.ending is Ending.FAULT:
        raise HeritrixError(
            f"The crawl had to stop: {summary.fault}. Mend that, and the same command resumes it."
        )
    if summary.ending is Ending.INTERRUPTED:
        raise click.Abort


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Turn Ctrl-C and a polite kill into a request to stop, so that no step is left half done."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
