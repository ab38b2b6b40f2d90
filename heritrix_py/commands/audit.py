"""`heritrix-py audit`: check fetches against the robots.txt that governed them."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, printable
from heritrix_py.errors import HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.audit.hosts import HostAudit


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--all", "list_all", is_flag=True, help="List every capture with the line that decided it.")
@collection_option
@json_option
def audit(paths: tuple[str, ...], list_all: bool, collection_dir: Path, as_json: bool) -> None:
    """Show which line of robots.txt allowed each fetch, and each host's shortest gap. Exit 1 on a violation.

    PATH is any WARC, ARC or WACZ file, a folder or a pattern. Without one, the whole collection is audited.
    The robots.txt may lie elsewhere in PATH's collection.
    For other tools' files the robots.txt and the agent are inferred.

    \b
    Examples:
      heritrix-py audit
      heritrix-py audit old-crawls/ --all
    """
    from heritrix_py.archive.scratch import index_around, scratch_index
    from heritrix_py.commands.progress import ProgressLine

    with ExitStack() as stack:
        line = stack.enter_context(ProgressLine())
        captures, reading = stack.enter_context(scratch_index(collection_dir, paths, line.stage("Reading")))
        if around := index_around(collection_dir, paths):
            stack.callback(around.close)
        # What can't be read can't be cleared.
        unreadable = reading.warnings + [
            f"{damage.path}: damaged record at offset {damage.offset} ({damage.reason}), not audited."
            for damage in reading.damage
        ]
        if not unreadable and not captures.count():
            raise HeritrixError("These files hold no captures of web URLs, so there is nothing to audit.")
        if as_json:
            hosts = _stream_json(captures, around, unreadable)
        elif list_all:
            hosts = _stream_lines(captures, around)
        else:
            from heritrix_py.audit.hosts import audit_hosts

            hosts = audit_hosts(captures, lambda finding: None, line.stage("Auditing", "captures"), around)
    if not as_json:
        _print_summary(hosts, unreadable)
    if unreadable or any(host.violations for host in hosts):
        raise click.exceptions.Exit(1)


def _stream_lines(captures: "CaptureIndex", around: "CaptureIndex | None") -> "list[HostAudit]":
    from heritrix_py.audit.hosts import audit_hosts
    from heritrix_py.audit.wording import finding_line

    return audit_hosts(
        captures, lambda found: click.echo(printable(finding_line(found))), lambda *_: None, around
    )


def _stream_json(
    captures: "CaptureIndex", around: "CaptureIndex | None", unreadable: list[str]
) -> "list[HostAudit]":
    """One JSON object, with one capture a line."""
    from itertools import chain, repeat

    from heritrix_py.audit.hosts import audit_hosts
    from heritrix_py.audit.wording import finding_value, host_value

    separators = chain(["\n"], repeat(",\n"))
    click.echo('{"captures": [', nl=False)
    hosts = audit_hosts(
        captures,
        lambda finding: click.echo(next(separators) + json.dumps(finding_value(finding)), nl=False),
        lambda *_: None,
        around,
    )
    rest = {
        "hosts": [host_value(host) for host in hosts],
        "unreadable": unreadable,
        "violations": sum(host.violations for host in hosts),
    }
    click.echo("\n]," + json.dumps(rest, indent=2).removeprefix("{"))
    return hosts


def _print_summary(hosts: "list[HostAudit]", unreadable: list[str]) -> None:
    from heritrix_py.audit.rulings import Verdict
    from heritrix_py.audit.wording import host_lines

    for host in hosts:
        click.echo(printable("\n".join([*host_lines(host), ""])))
    for message in unreadable:
        click.echo(printable(message))
    violations = sum(host.violations for host in hosts)
    outcome = [counted(violations, "violation") if violations else "no violations"]
    for verdict, remark in (Verdict.IGNORED, "ignored robots.txt"), (Verdict.UNKNOWN, "could not be judged"):
        if count := sum(n for host in hosts for (given, _), n in host.reasons.items() if given is verdict):
            outcome.append(f"{counted(count, 'capture')} {remark}")
    if unreadable:
        outcome.append("some of the input could not be read")
    captures = counted(sum(host.captures for host in hosts), "capture")
    click.echo(f"Audited {captures} on {counted(len(hosts), 'host')}: {'; '.join(outcome)}.")
