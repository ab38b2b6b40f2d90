"""`heritrix-py verify`: prove archive files sound."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, short_path, warn_of
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.audit.verification import Verification

_MOST_SHOWN = 20


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--repair", is_flag=True, help="Write the sound records into a clean WARC, named with -o.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="The clean copy."
)
@click.option("--accept", is_flag=True, help="Expect each PATH as it is now, even if it is damaged or gone.")
@click.option("--reason", metavar="TEXT", help="Why, for --accept. It is kept in the file's fixity record.")
@collection_option
@json_option
def verify(
    paths: tuple[str, ...],
    repair: bool,
    output: Path | None,
    accept: bool,
    reason: str | None,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Check that archive files are whole and sound. Exit 1 on a fault.

    This covers framing, required fields, digests, what revisits refer to, and the robots.txt that is cited.
    Each of the collection's own files must also be there, with its recorded size and SHA-256.

    PATH is any WARC, ARC, WET or WACZ file, a folder or a pattern. Without one, the whole collection is
    checked. The files themselves are never changed.

    \b
    Examples:
      heritrix-py verify
      heritrix-py verify old.warc.gz --repair -o clean.warc.gz
      heritrix-py verify --accept warcs/trial.warc.gz --reason "Removed: only a trial"
    """
    from heritrix_py.audit.verification import verify_files
    from heritrix_py.commands.progress import ProgressLine

    if repair != (output is not None):
        raise BadInput("--repair and -o go together: --repair -o clean.warc.gz.")
    if accept or reason is not None:
        if not (accept and paths and reason and reason.strip()) or repair:
            raise BadInput(
                'To accept a loss, give only the files and a reason: --accept FILE --reason "WHY".'
            )
        _accept(collection_dir, paths, reason, as_json)
        return
    with ProgressLine() as line:
        result = verify_files(collection_dir, paths, output, line.stage)
    warn_of(result.warnings)
    if as_json:
        print_json({"sound": not result.faults, "faults": result.faults, **dataclasses.asdict(result)})
    else:
        _print(result)
    if output:
        left_out = counted(sum(verdict.left_out for verdict in result.files), "damaged record")
        say(f"Wrote {output}, leaving out {left_out}.")
    if result.faults:
        raise click.exceptions.Exit(1)


def _accept(collection_dir: Path, paths: tuple[str, ...], reason: str, as_json: bool) -> None:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.audit.verification import accept_losses
    from heritrix_py.commands.progress import ProgressLine

    with ProgressLine() as line:
        accepted = accept_losses(
            Collection.open(collection_dir), paths, printable(reason), line.stage("Reading")
        )
    if as_json:
        files = [
            {"path": str(path), **(fixity._asdict() if fixity else {"size": None, "sha256": None})}
            for path, fixity in accepted.items()
        ]
        print_json({"accepted": files})
        return
    for path, fixity in accepted.items():
        state = f"as it is, with {fixity.size:,} bytes" if fixity else "as gone"
        click.echo(printable(f"{short_path(path)}: accepted {state}."))
    if not accepted:
        click.echo("None of those files is missing, short or altered, so nothing was accepted.")


def _print(result: "Verification") -> None:
    from heritrix_py.archive.inventory import DISCREPANCIES

    lines = list(result.unreadable)
    for verdict in result.files:
        path = short_path(verdict.path)
        for fault in verdict.faults[:_MOST_SHOWN]:
            subject = f" ({fault.url})" if fault.url else ""
            where = "" if fault.kind in DISCREPANCIES else f" at offset {fault.offset}{subject}"
            lines.append(f"{path}: fault{where}: {fault.message}.")
        if verdict.fault_count > _MOST_SHOWN:
            lines.append(f"{path}: {verdict.fault_count - _MOST_SHOWN:,} more faults; --json lists more.")
        if verdict.unpacked:
            lines.append(f"{path}: note: it has no random access, so it was checked in an unpacked copy.")
        lines += [f"{path}: note: {note} ({counted(n, 'record')})." for note, n in verdict.notes.items()]
    records = counted(sum(verdict.records for verdict in result.files), "record")
    outcome = counted(result.faults, "fault") if result.faults else "all sound"
    lines.append(f"Checked {records} in {counted(len(result.files), 'file')}: {outcome}.")
    click.echo(printable("\n".join(lines)))
    for advice in result.advice:
        say(advice)
