"""`heritrix-py verify`: prove archive files sound."""

import dataclasses
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, short_path
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.archive.verifying import FileVerdict

_MOST_SHOWN = 20


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--repair", is_flag=True, help="Write the sound records into a clean WARC, named with -o.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="The clean copy."
)
@collection_option
@json_option
def verify(
    paths: tuple[str, ...], repair: bool, output: Path | None, collection_dir: Path, as_json: bool
) -> None:
    """Check that archive files are whole and sound. Exit 1 on a fault.

    This covers framing, required fields, digests, what revisits refer to, and the robots.txt that is cited.

    PATH is any WARC, ARC, WET or WACZ file, a folder or a pattern. Without one, the whole collection is
    checked. The files themselves are never changed.

    \b
    Examples:
      heritrix-py verify
      heritrix-py verify old.warc.gz --repair -o clean.warc.gz
    """
    from heritrix_py.archive.repacking import Repacker
    from heritrix_py.archive.scratch import index_around, scratch_index
    from heritrix_py.archive.verifying import Verifier
    from heritrix_py.commands.progress import ProgressLine
    from heritrix_py.storage.files import new_file

    if repair != (output is not None):
        raise BadInput("--repair and -o go together: --repair -o clean.warc.gz.")
    with ExitStack() as stack:
        file = stack.enter_context(new_file(output, is_large=True)) if output else None
        line = stack.enter_context(ProgressLine())
        captures, reading = stack.enter_context(scratch_index(collection_dir, paths, line.stage("Reading")))
        repacker = Repacker(captures, file, output.name) if file and output else None
        if around := index_around(collection_dir, paths):
            stack.callback(around.close)
        verifier = Verifier(captures, around, repacker)
        verdicts = verifier.verify(reading, line.stage("Checking"))
    faults = sum(verdict.fault_count for verdict in verdicts) + len(reading.warnings)
    if as_json:
        files = [dataclasses.asdict(verdict) for verdict in verdicts]
        print_json({"sound": not faults, "faults": faults, "files": files, "unreadable": reading.warnings})
    else:
        _print(verdicts, reading.warnings, faults)
    if output:
        left_out = counted(sum(verdict.left_out for verdict in verdicts), "damaged record")
        say(f"Wrote {output}, leaving out {left_out}.")
    if faults:
        raise click.exceptions.Exit(1)


def _print(verdicts: "list[FileVerdict]", unreadable: list[str], faults: int) -> None:
    lines = list(unreadable)
    for verdict in verdicts:
        path = short_path(verdict.path)
        for fault in verdict.faults[:_MOST_SHOWN]:
            subject = f" ({fault.url})" if fault.url else ""
            lines.append(f"{path}: fault at offset {fault.offset}{subject}: {fault.message}.")
        if verdict.fault_count > _MOST_SHOWN:
            lines.append(f"{path}: {verdict.fault_count - _MOST_SHOWN:,} more faults; --json lists more.")
        if verdict.unpacked:
            lines.append(f"{path}: note: it has no random access, so it was checked in an unpacked copy.")
        lines += [f"{path}: note: {note} ({counted(n, 'record')})." for note, n in verdict.notes.items()]
    records = counted(sum(verdict.records for verdict in verdicts), "record")
    outcome = counted(faults, "fault") if faults else "all sound"
    click.echo(
        printable("\n".join([*lines, f"Checked {records} in {counted(len(verdicts), 'file')}: {outcome}."]))
    )
