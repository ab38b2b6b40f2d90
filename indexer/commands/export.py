"""The `export` command."""

import os
import sqlite3
import sys
from contextlib import closing, nullcontext
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from heritrix_py.errors import BadInput, HeritrixError
from indexer.exporting.formats import FORMATS, Format

if TYPE_CHECKING:
    from collections.abc import Iterable

    from heritrix_py.archive.collection import Collection
    from heritrix_py.commands.progress import ProgressLine
    from indexer.exporting.note import Note, Omission, Request
    from indexer.exporting.selection import Selection

_LISTED = 10
_OPENSEARCH = "opensearch"


@click.command(short_help="Write captures or their text in a format for other tools.")
@click.argument("name", metavar="FORMAT", type=click.Choice([*FORMATS, _OPENSEARCH], case_sensitive=False))
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    help='Where to write: a path, "-" for stdout, or the address of an index.',
)
@click.option("--query", metavar="QUERY", help="Export only what this search finds.")
@click.option("--any", "any_word", is_flag=True, help="One of the query's words is enough.")
@click.option(
    "--by",
    type=click.Choice(["url", "version", "capture"]),
    help="The latest capture of each URL or version, or all.  [default: capture; version for text]",
)
@click.option(
    "--text",
    type=click.Choice(["full", "main", "none"]),
    help="All visible text, the main text without menus, or metadata alone.  [default: full]",
)
@click.option("--force", is_flag=True, help="Replace the file at PATH, unless it is the collection's.")
@click.option("--no-index", is_flag=True, help="Use the index as it is, without bringing it up to date.")
@click.option(
    "--ca-file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="For opensearch: trust the certificate authorities in this PEM file.",
)
@collection_option
@json_option
def export(
    name: str,
    output: str,
    query: str | None,
    any_word: bool,
    by: Literal["url", "version", "capture"] | None,
    text: Literal["full", "main", "none"] | None,
    force: bool,
    no_index: bool,
    ca_file: Path | None,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Export a collection, or the results of a search.

    FORMAT is warc, wacz or cdxj for the captures themselves, and jsonl, xml, csv or whoosh for their text.
    A note of the query and of anything left out goes into the output, or into PATH.note.json.

    FORMAT opensearch loads the text into an index on a server. It takes credentials from
    HERITRIX_PY_OPENSEARCH_USER and HERITRIX_PY_OPENSEARCH_PASSWORD.

    \b
    Examples:
      heritrix-py export wacz -o harbour.wacz
      heritrix-py export csv -o tides.csv --query '"spring tide"' --text main
      heritrix-py export opensearch -o http://localhost:9200/harbour
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.commands.progress import ProgressLine
    from indexer.exporting.destinations import check_destination, export_to_path, export_to_stream, note_path
    from indexer.exporting.note import Request
    from indexer.query.parser import parse_query

    if query is not None:
        parse_query(query, any_word)
    elif any_word:
        raise BadInput("--any says how to read a query. Give one with --query.")
    if name == _OPENSEARCH:
        request = Request(query, any_word, by or "version", text or "full")
        _export_to_server(collection_dir, request, output, ca_file, no_index, as_json)
        return
    if ca_file:
        raise BadInput(f"{name} is written to a file, so --ca-file does not apply. Leave it out.")
    form, path = FORMATS[name], None if output == "-" else Path(output)
    if form.shape != "folder" and output.endswith(("/", os.sep)):
        raise BadInput(f"{output} is a folder. Name a file, such as {output}export{form.suffix}.")
    if text and form.holds == "records":
        raise BadInput(f"{name} keeps captures as they are, so --text does not apply. Leave it out.")
    default_by: Literal["version", "capture"] = "version" if form.holds == "text" else "capture"
    request = Request(query, any_word, by or default_by, text or "full")
    collection = Collection.open(collection_dir)
    if path:
        check_destination(collection, form, path, force)
    else:
        _check_stdout(form, as_json)

    with _select(collection, request, form.holds, no_index) as selection:
        note = selection.note
        to_terminal = path is None and sys.stdout.isatty()
        with nullcontext() if to_terminal else ProgressLine() as shown:
            selection.progress = shown.stage("Exporting", "captures") if shown else None
            if path:
                export_to_path(selection, form, path, force)
            else:
                export_to_stream(selection, form, _Terminal() if to_terminal else sys.stdout.buffer)
        beside = note_path(form, path) if path else None
        # Beside a pipe there is no file for the note, so stderr gets all of it.
        _report(note, form.holds, path, listed=_LISTED if path or form.holds_note else note.left_out)
        if beside:
            say(f"Its note is in {beside}.")
        if as_json:
            places = {"path": str(path), "note": str(beside) if beside else None}
            print_json({"format": form.name, **places, **note.summary()})
    if note.faults:
        raise HeritrixError("The export lacks what could not be read from the collection's files.")


def _export_to_server(
    collection_dir: Path,
    request: "Request",
    address: str,
    ca_file: Path | None,
    no_index: bool,
    as_json: bool,
) -> None:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.commands.progress import ProgressLine
    from indexer.exporting.opensearch import load, prepare_index
    from indexer.exporting.opensearch_server import Server, parse_address

    with closing(Server(parse_address(address), ca_file)) as server:
        collection = Collection.open(collection_dir)
        # Before indexing, which may take hours, so that a wrong address or password shows at once.
        prepare_index(server, request.by)
        with _select(collection, request, "text", no_index) as selection:
            note = selection.note
            with ProgressLine() as shown:
                selection.progress = shown.stage("Exporting", "captures")
                load(selection, server)
            _report(note, "text", server.address, listed=note.left_out)
            if as_json:
                omissions = [omission._asdict() for omission in note.omissions()]
                places = {"path": str(server.address), "note": None}
                print_json({"format": _OPENSEARCH, **places, **note.summary(), "omissions": omissions})
    if note.faults:
        raise HeritrixError(f"{server.address} lacks {counted(note.faults, 'document')}, listed above.")


def _select(
    collection: "Collection", request: "Request", holds: Literal["records", "text"], no_index: bool
) -> "Selection":
    from heritrix_py.commands.progress import ProgressLine
    from indexer.exporting.selection import Selection

    with ProgressLine() as line:
        needs_text = holds == "text" or request.query is not None
        remarks = [] if no_index else _update_index(collection, needs_text, line)
        line.update("Choosing captures", "", 0, 0)
        selection = Selection(collection, request, holds)
    if not selection.index.count_after(0):
        selection.close()
        raise HeritrixError(f'{collection.root} has no captures yet. Run "heritrix-py crawl URL".')
    selection.note.remarks += remarks
    return selection


class _Terminal(BytesIO):
    """Shows text without the marks that would reorder a line."""

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        click.echo(printable(bytes(data).decode(errors="replace").replace("\r\n", "\n")), nl=False)
        return len(data)

    def writelines(self, lines: "Iterable[bytes]", /) -> None:  # type: ignore[override]
        for line in lines:
            self.write(line)


def _check_stdout(form: Format, as_json: bool) -> None:
    if form.shape != "stream":
        raise BadInput(f"{form.name} cannot be written to stdout. Give -o a path.")
    if as_json:
        raise BadInput('--json and "-o -" would both write to stdout. Give -o a path.')
    if form.suffix.endswith(".gz") and sys.stdout.isatty():
        raise BadInput(f"{form.name} is not text. Give -o a path, or send stdout to a file.")


def _update_index(collection: "Collection", needs_text: bool, line: "ProgressLine") -> list[str]:
    """Take in new files, so that the export lacks none. Gives what could not be read."""
    from heritrix_py.archive.updating import update_captures
    from indexer.building.coordinator import build_index

    try:
        if needs_text:
            built = build_index(
                collection.root, progress=lambda now: line.update("Indexing", "", now.done, now.total)
            )
            return [*built.damage, *built.warnings]
        updated = update_captures(collection, line.stage("Reading archives"))
        return [*map(str, updated.damage), *updated.warnings]
    except (OSError, sqlite3.OperationalError) as error:
        # A collection on a read-only disk can still be exported.
        return [f"The index could not be brought up to date, so it was used as it is ({error})."]


def _faults_first(note: "Note") -> "Iterable[Omission]":
    passes = ((each for each in note.omissions() if each.fault == fault) for fault in (True, False))
    return chain.from_iterable(passes)


def _report(note: "Note", holds: str, place: object, listed: int) -> None:
    for remark in note.remarks:
        warn(remark)
    for reason, captures in note.passed_over.items():
        say(f"Passed over {counted(captures, 'capture')}: {reason}.")
    if note.left_out:
        say(f"Left out in whole or in part ({note.left_out:,}):")
        for omission in islice(_faults_first(note), listed):
            say("  " + " ".join(f"{omission.timestamp} {omission.url}: {omission.reason}".split()))
        if note.left_out > listed:
            say(f"  and {note.left_out - listed:,} more, which the note lists.")
    query = note.request.query
    amount = counted(note.written, "document" if holds == "text" else "capture")
    scope = "" if query is None else f" for the query {query}{' (any word)' * note.request.any_word}"
    say(f"Exported {amount}{f' to {place}' if place else ''}{scope}.")
