"""`heritrix-py changes`: what is new, changed or gone between two runs or two dates."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, printable, say, warn

if TYPE_CHECKING:
    from heritrix_py.watch.changes.values import ChangeReport

_COLOURS = {"new": "green", "added": "green", "changed": "yellow", "gone": "red", "removed": "red"}


@click.command()
@click.option("--job", metavar="NAME", help="The job to compare.  [default: the latest]")
@click.option("--from", "start", metavar="WHEN", help="The earlier run's name, or a date.")
@click.option("--to", "end", metavar="WHEN", help="The later run's name, or a date.  [default: the latest]")
@click.option("--selector", metavar="CSS", help="Compare only this part of each page.")
@click.option(
    "--text",
    type=click.Choice(["full", "main", "whole"]),
    metavar="[full|main]",
    help="All visible text, or the main text.",
)
@click.option("--ignore", multiple=True, metavar="REGEX", help="Text to leave out. May be repeated.")
@click.option("--threshold", metavar="WORDS", help="The fewest words that make a change.")
@click.option("--profile", metavar="FILE", help="Use this profile's rules, not those saved with the run.")
@collection_option
@json_option
def changes(
    job: str | None,
    start: str | None,
    end: str | None,
    selector: str | None,
    text: str | None,
    ignore: tuple[str, ...],
    threshold: str | None,
    profile: str | None,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Compare a job's last two runs word by word, or any two runs or dates.

    A page is gone only if the site says so. Markup, spacing and the style of quotes are no change.

    \b
    Examples:
      heritrix-py changes
      heritrix-py changes --selector main --ignore 'Last updated.*'
      heritrix-py changes --from 2026-01 --to 2026-06 --json
    """
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection
    from heritrix_py.archive.database import stale_index_warning
    from heritrix_py.archive.updating import update_captures
    from heritrix_py.commands.progress import ProgressLine
    from heritrix_py.crawl.profile import load_profile
    from heritrix_py.crawl.redaction import Redactor
    from heritrix_py.storage.database import DatabaseUnavailable
    from heritrix_py.watch.changes.comparing import find_changes
    from heritrix_py.watch.changes.rules import Rules
    from heritrix_py.watch.changes.texts import Texts
    from heritrix_py.watch.changes.wording import report_value

    collection = Collection.open(collection_dir)
    own = Rules.of_profile(load_profile(profile)) if profile else None
    options = {
        # Asking for a kind of text sets aside a saved selector, which would otherwise win.
        "selector": "" if text and selector is None else selector,
        "text": text,
        "ignore": list(filter(None, ignore)) if ignore else None,
        "threshold": threshold,
    }
    with ProgressLine() as line, closing(CaptureIndex(collection)) as captures, Texts(captures) as texts:
        try:
            # A job's runs are all in the collection's own files.
            update = update_captures(collection, line.stage("Reading"), outside=bool(start and not job))
            warnings = [*map(str, update.damage), *update.warnings]
        except (OSError, DatabaseUnavailable) as error:
            warnings = [stale_index_warning(error)]
        job = job and Redactor(captures).real_job(job)
        comparing = line.stage("Comparing", "URLs")
        report = find_changes(
            collection, texts, job, start, end, lambda saved: saved.overridden(**options), own, comparing
        )
        shown_as = report.job and Redactor(captures).job(report.job)
    report = replace(report, job=shown_as)
    for warning in warnings:
        warn(warning)
    if report.before is None:
        say(f'There is no run of "{report.job}" before {report.after}. Crawl it again to see what changes.')
    if not report.is_finished:
        warn("The later run is not finished. Pages that it has not reached are not compared.")
    if as_json:
        print_json(report_value(report))
    else:
        _print(report)
        if report.changes:
            say(f"To see them in a browser, at /changes: {command_line('serve', collection_dir)}")


def print_entry(kind: str, about: Iterable[str], lines: Iterable[str]) -> None:
    """A change, a finding or a notice. `lines` may have colours, so they must be printable already."""
    label = click.style(f"{kind:<8}", fg=_COLOURS.get(kind), bold=True)
    click.echo(f"{label} {printable(' · '.join(filter(None, about)))}")
    for line in lines:
        click.echo(f"         {line}")


def _print(report: "ChangeReport") -> None:
    from heritrix_py.watch.changes.wording import passages, tally
    from heritrix_py.web.timestamps import parse_timestamp

    for change in report.changes:
        about = [change.url, change.title, change.reason]
        print_entry(change.kind, about, passages(change.differences, _styled))
        click.echo()
    for finding in report.findings:
        print_entry(finding.kind, [finding.url], [printable(finding.message)])
        click.echo()
    if report.before:
        sides = [report.before, report.after]
        first, last = (
            f"{parse_timestamp(s):%Y-%m-%d %H:%M:%S}" if report.by_date else f"run {s}" for s in sides
        )
        click.echo(printable(f"{report.job or 'The collection'}, from {first} to {last}: {tally(report)}."))


def _styled(kind: str, text: str) -> str:
    return click.style(printable(text), fg=_COLOURS[kind]) if kind in _COLOURS else printable(text)
