"""`heritrix-py status`: how the collection's jobs stand."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, short_path

if TYPE_CHECKING:
    from heritrix_py.crawl.control.status import RunStatus


@click.command()
@click.option("--job", metavar="NAME", help="Show all the runs of one job.  [default: each job's last run]")
@collection_option
@json_option
def status(collection_dir: Path, job: str | None, as_json: bool) -> None:
    """Show running and finished jobs.

    \b
    Example:
      heritrix-py status --job weekly
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.status import job_statuses
    from heritrix_py.crawl.jobs import runs_of

    collection = Collection.open(collection_dir)
    jobs = job_statuses(collection, job)
    if as_json:
        print_json({"jobs": [dataclasses.asdict(each) for each in jobs]})
        return
    if not jobs:
        say(f"{collection_dir} has no jobs. Start one: {command_line('crawl', collection_dir, 'URL')}")
    for each in jobs:
        click.echo(click.style(printable(each.job), bold=True) + f" ({counted(len(each.runs), 'run')})")
        for run in each.runs if job else each.runs[-1:]:
            click.echo(printable(f"  {run.run}  {_headline(run)}"))
            for line in _details(run):
                click.echo(printable(f"    {line}"))
        is_open = each.state in ("interrupted", "incomplete") and each.runs[-1].ending is None
        if is_open and runs_of(collection, each.job)[-1].harvest_path.exists():
            click.echo("    To resume, run the same harvest command again.")
        elif is_open:
            command = command_line("crawl", collection_dir, "--job", each.job)
            click.echo(printable(f"    To resume: {command}"))
        elif each.state == "incomplete" and not runs_of(collection, each.job)[-1].harvest_path.exists():
            command = command_line("crawl", collection_dir, "--patch", "--job", each.job)
            click.echo(printable(f"    To fetch what it lacks: {command}"))
        elif each.state == "paused":
            command = command_line("control", collection_dir, "resume", "--job", each.job)
            click.echo(printable(f"    To go on: {command}"))


def _headline(run: "RunStatus") -> str:
    parts: list[str] = [run.state]
    if run.ending not in (None, "finished", "incomplete"):
        parts.append(f"at limits.{run.ending}")
    if run.state == "running":
        parts += [f"{run.rate:,.1f} URLs/s", f"{run.in_flight:,} in flight"]
    if run.patch_of:
        parts.append(f"a patch of {run.patch_of}, whose captures it counts too")
    return ", ".join(parts)


def _details(run: "RunStatus") -> list[str]:
    from heritrix_py.crawl.reports import REPORT_FILE
    from heritrix_py.crawl.reports.units import duration_text, size_text

    lines = [run.problem] if run.problem else []
    if totals := run.totals:
        lines.append(
            f"{totals['captured']:,} captured ({counted(totals['pages'], 'page')}, "
            f"{size_text(totals['bytes'])}), {totals['queued']:,} queued, {totals['failed']:,} failed, "
            f"in {duration_text(totals['seconds'])}"
        )
    lines += map(str, run.parked)
    for host in run.hosts:
        retrying = f", {host.retrying:,} to try again" if host.retrying else ""
        wait = f", held for {host.wait:,.0f} s" if host.wait >= 1 else ""
        lines.append(f"{host.origin}: {host.queued:,} queued{retrying}{wait}")
    lines += [f"Excluded: {pattern}" for pattern in run.exclusions]
    if run.state in ("finished", "incomplete") and (report := Path(run.folder, REPORT_FILE)).exists():
        lines.append(f"Report: {short_path(report)}")
    return lines
