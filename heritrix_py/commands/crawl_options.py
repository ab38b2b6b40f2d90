"""The options of every command that crawls, and the settings that they stand for."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click

from heritrix_py.commands.options import Command, whole_number, with_options
from heritrix_py.commands.seed_options import seed_options
from heritrix_py.errors import BadInput


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    from heritrix_py.crawl.profile.quantities import parse_duration

    try:
        seconds: float | None = float(text)
    except ValueError:
        seconds = parse_duration(text)
    if seconds is None or not 0 <= seconds < math.inf:
        raise BadInput(f'--delay takes a pause such as 2, 0.5 or 250ms, not "{text}".')
    return seconds


def _examples(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Sequence[str]:
    """Checked here, so that the message names this option and not the setting that it stands for."""
    for example in given:
        from heritrix_py.crawl.profile.kinds import UrlOrFile

        try:
            UrlOrFile().read(example, Path.cwd())
        except ValueError as error:
            raise BadInput(f'--example must be {error}, not "{example}".') from None
    return given


_OPTIONS = [
    click.option(
        "--seeds",
        "seed_files",
        multiple=True,
        metavar="FILE",
        help="A list of URLs, a spreadsheet or bookmarks.",
    ),
    click.option("--profile", metavar="NAME|FILE", help='The settings to crawl with. "profiles" lists some.'),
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
        callback=_seconds,
        metavar="SECONDS",
        help="A fixed pause between requests to a host.  [default: 1 or more]",
    ),
    click.option("--connections", type=whole_number(1, 64), metavar="N", help="Connections to each host."),
    click.option("--max-pages", type=whole_number(1), metavar="N", help="Stop after this many HTML pages."),
    click.option(
        "--max-hops", type=whole_number(0), metavar="N", help="The most links from a seed to a page."
    ),
    click.option("--no-offsite", is_flag=True, help="Never contact a host that no seed names."),
    click.option("--browser", is_flag=True, help="Show each page in a browser, so that its scripts run."),
    click.option(
        "--example",
        "examples",
        multiple=True,
        callback=_examples,
        metavar="URL|FILE",
        help="A page on the topic to crawl for.",
    ),
    click.option("--workers", type=whole_number(1, 256), metavar="N", help="Fetch in this many processes."),
    click.option("--cluster", metavar="ADDRESS", help="Fetch on the workers of this Dask scheduler."),
]

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Check the input and print the seeds. Fetch nothing."
)


def crawl_options(command: Command) -> Command:
    """Add the options that `plan_crawl` takes to a command."""
    return with_options(_with_workers_as_settings(seed_options(command)), _OPTIONS)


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
