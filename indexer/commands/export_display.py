"""What `export` shows: its note, and the export itself if that goes to stdout."""

import sys
from collections.abc import Iterable
from io import BytesIO
from typing import IO, Any

import click

from heritrix_py.commands.output import counted, printable, say, warn_of
from heritrix_py.errors import BadInput
from indexer.commands.omissions import line_of, summed_up
from indexer.exporting.formats import Format, Holds
from indexer.exporting.note import Note
from indexer.exporting.targets import Target


def stdout_for(form: Format) -> IO[bytes]:
    """Raises BadInput rather than fill a terminal with compressed bytes."""
    if not sys.stdout.isatty():
        return sys.stdout.buffer
    if form.suffix.endswith(".gz"):
        raise BadInput(f"{form.name} is not text. Give -o a path, or send stdout to a file.")
    return _Terminal()


def report(note: Note, holds: Holds, target: Target) -> None:
    """The note in words, on stderr."""
    unit = "document" if holds == "text" else "capture"
    if not note.is_complete:
        listed = [f"{counted(note.faults, unit)} could not be exported whole"] if note.faults else []
        unlisted = ["a part of the collection could not be read"] if note.losses else []
        click.secho("Error: ", fg="red", nl=False, err=True)
        say(f"The export is incomplete: {', and '.join(listed + unlisted)}.")
    warn_of(note.statements())
    if note.withheld:
        say(f"Withheld by access rules, in the whole collection: {counted(note.withheld, 'capture')}.")
    for reason, captures in note.passed_over.items():
        say(f"Passed over {counted(captures, 'capture')}: {reason}.")
    if note.left_out:
        _list_omissions(note, in_full=not target.keeps_note)
    query = note.request.query
    amount = counted(note.written, unit)
    place = f" to {target.name}" if target.name else ""
    scope = "" if query is None else f" for the query {query}{' (any word)' * note.request.any_word}"
    say(f"Exported {amount}{place}{scope}.")
    if target.note_file:
        say(f"Its note is in {target.note_file}.")


def as_json(format_name: str, note: Note, target: Target) -> dict[str, Any]:
    """The omissions are included if the note has no other place."""
    places = {"path": target.name, "note": str(target.note_file) if target.note_file else None}
    listed = {} if target.keeps_note else {"omissions": [each._asdict() for each in note.omissions()]}
    return {"format": format_name, **places, **note.summary(), **listed}


def _list_omissions(note: Note, in_full: bool) -> None:
    faults_first = (each for fault in (True, False) for each in note.omissions() if each.fault == fault)
    say(f"Left out in whole or in part ({note.left_out:,}):")
    shown = 0
    for line in map(line_of, faults_first) if in_full else summed_up(faults_first):
        say(f"  {line}")
        shown += 1
    if shown < note.left_out:
        say("  The note lists all.")


class _Terminal(BytesIO):
    """Shows text without the marks that would reorder a line."""

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        click.echo(printable(bytes(data).decode(errors="replace").replace("\r\n", "\n")), nl=False)
        return len(data)

    def writelines(self, lines: Iterable[bytes], /) -> None:  # type: ignore[override]
        for line in lines:
            self.write(line)
