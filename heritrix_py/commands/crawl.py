"""`heritrix-py crawl`: capture sites into a collection."""

import dataclasses
import functools
import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from heritrix_py.commands.seed_options import seed_options
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.guide import Guide
    from heritrix_py.crawl.jobs import Run
    from heritrix_py.crawl.launching import Launch
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.seeds import SeedList, Selection
    from heritrix_py.crawl.summary import Summary

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.option(
        "--seeds",
        "seed_files",
        multiple=True,
        metavar="FILE",
        help="A list of URLs, a spreadsheet or bookmarks.",
    ),
    click.option("--profile", metavar="NAME|FILE", help="The settings to crawl with.  [default: default]"),
    click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one of the settings."
    ),
    click.option(
        "--job", metavar="NAME", help="The series this crawl belongs to.  [default: from the seeds]"
    ),
    click.option("--new", is_flag=True, help="Start a new run, even if the last one is unfinished."),
    click.option("--patch", is_flag=True, help="Fetch only what the job's last run lacks."),
    click.option(
        "--delay",
        type=click.FloatRange(min=0),
        metavar="SECONDS",
        help="A fixed pause between requests to a host.",
    ),
    click.option("--connections", type=click.IntRange(1, 64), metavar="N", help="Connections to each host."),
    click.option(
        "--max-pages", type=click.IntRange(min=1), metavar="N", help="Stop after this many HTML pages."
    ),
    click.option(
        "--max-hops", type=click.IntRange(min=0), metavar="N", help="The most links from a seed to a page."
    ),
    click.option("--no-offsite", is_flag=True, help="Never contact a host that no seed names."),
    click.option("--browser", is_flag=True, help="Show each page in a browser, so that its scripts run."),
    click.option(
        "--example", "examples", multiple=True, metavar="URL|FILE", help="A page on the topic to crawl for."
    ),
    click.option("--workers", type=click.IntRange(1, 256), metavar="N", help="Fetch in this many processes."),
    click.option("--cluster", metavar="ADDRESS", help="Fetch on the workers of this Dask scheduler."),
]

dry_run_option = click.option("--dry-run", is_flag=True, help="Print the seeds, and fetch nothing.")


def crawl_options(command: Command) -> Command:
    """Add the options that `run_crawl` takes to a command."""
    command = _with_workers_as_settings(seed_options(command))
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _with_workers_as_settings(command: Command) -> Command:
    """Hand `--workers` and `--cluster` to a command as the `--set` options that they stand for."""

    @functools.wraps(command)
    def call(*arguments: Any, workers: int | None, cluster: str | None, **options: Any) -> Any:
        if workers and cluster is not None:
            raise BadInput("Give --workers or --cluster, not both: a cluster has its own workers.")
        if cluster is not None:
            from heritrix_py.cluster.connecting import full_address

            cluster = full_address(cluster)
        if workers or cluster:
            options["overrides"] += (
                f"workers.processes={workers or 0}",
                f"workers.cluster='{cluster or ''}'",
            )
        return command(*arguments, **options)

    return cast(Command, call)


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@collection_option
@crawl_options
@dry_run_option
@json_option
def crawl(collection_dir: Path, urls: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Capture sites into WARC files.

    By default this takes what lies under each URL's folder, with everything that those pages need,
    obeying robots.txt. Ctrl-C stops it, and the same command resumes it.

    \b
    Example:
      heritrix-py crawl https://example.org/docs/ --max-pages 100
    """
    if dry_run:
        print_seeds(read_seeds(urls, options["seed_files"], options["selection"]), options["as_json"])
    else:
        run_crawl(collection_dir, urls, **options)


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


def read_seeds(urls: Sequence[str], files: Sequence[str], selection: "Selection | None") -> "SeedList":
    """The seeds with their rows, with a warning for whatever the files held that gave none."""
    from heritrix_py.crawl.seeds import load_seed_rows

    seeds = load_seed_rows(urls, files, selection)
    for warning in seeds.warnings():
        warn(warning)
    return seeds


def print_seeds(seeds: "SeedList", as_json: bool) -> None:
    """The result of `--dry-run`."""
    if as_json:
        print_json({"seeds": seeds.urls, "rows": [dataclasses.asdict(row) for row in seeds.rows]})
    else:
        click.echo(printable("\n".join(seeds.urls)))
        say(f"{counted(len(seeds.urls), 'seed')}. Nothing was fetched.")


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


def overrides_for(
    delay: float | None = None,
    connections: int | None = None,
    max_pages: int | None = None,
    max_hops: int | None = None,
    no_offsite: bool = False,
    browser: bool = False,
    examples: Sequence[str] = (),
) -> list[str]:
    """The settings that the options from `--delay` to `--example` stand for."""
    if delay is not None and not math.isfinite(delay):
        raise BadInput("--delay takes a number of seconds, such as 2 or 0.5.")
    seconds = None if delay is None else f"{delay:f}"
    values = {
        "politeness.min_delay": seconds,
        "politeness.max_delay": seconds,
        "politeness.connections": connections,
        "limits.max_pages": max_pages,
        "scope.max_hops": max_hops,
        "scope.offsite": "false" if no_offsite else None,
        "browser.enabled": "true" if browser else None,
    }
    pairs = [*values.items(), *(("topic.examples", f"'{example}'") for example in examples)]
    return [f"{key}={value}" for key, value in pairs if value is not None]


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
