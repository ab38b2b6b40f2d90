"""The `export` command."""

import sys
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Literal

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, warn
from heritrix_py.errors import BadInput
from indexer.exporting.formats import FORMATS

_OPENSEARCH = "opensearch"


class _FormatChoice(click.Choice[str]):
    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        """On one line, as other errors are."""
        return f"Choose from {', '.join(self.choices)}."


@click.command()
@click.argument("name", metavar="FORMAT", type=_FormatChoice([*FORMATS, _OPENSEARCH], case_sensitive=False))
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
    from indexer.commands import export_display
    from indexer.exporting import targets
    from indexer.exporting.losses import losses, unread_files
    from indexer.exporting.note import Request
    from indexer.exporting.preparing import select
    from indexer.query.parser import parse_query

    form = FORMATS.get(name)
    holds = form.holds if form else "text"
    if query is not None:
        parse_query(query, any_word)
    elif any_word:
        raise BadInput("--any says how to read a query. Give one with --query.")
    if form and ca_file:
        raise BadInput(f"{name} is written to a file, so --ca-file does not apply. Leave it out.")
    if text and holds == "records":
        raise BadInput(f"{name} keeps captures as they are, so --text does not apply. Leave it out.")
    if output == "-" and as_json:
        raise BadInput('--json and "-o -" would both write to stdout. Give -o a path.')
    request = Request(query, any_word, by or ("version" if holds == "text" else "capture"), text or "full")
    collection, began = Collection.open(collection_dir), time.time()

    with ExitStack() as stack:
        if form is None:
            target = stack.enter_context(targets.on_server(output, ca_file, request))
        elif output == "-":
            target = targets.on_stream(form, export_display.stdout_for(form))
        else:
            target = targets.at_path(collection, form, output, force)
        with ProgressLine() as line:
            selection = stack.enter_context(select(collection, request, holds, not no_index, line.update))
            note = selection.note
            note.losses += losses(selection.index)
            # With --no-index, the user has chosen to do without them.
            (note.remarks if no_index else note.losses).extend(unread_files(selection.index, began))
        with nullcontext() if output == "-" and sys.stdout.isatty() else ProgressLine() as shown:
            selection.progress = shown.stage("Exporting", "captures") if shown else None
            target.write(selection)
        export_display.report(note, holds, target)
        if as_json:
            print_json(export_display.as_json(name, note, target))
    if name == "warc" and output.endswith(".warc"):
        warn(f"{output} is gzipped, and some tools go by the name. Rename it to end in .warc.gz.")
    if not note.is_complete:
        raise click.exceptions.Exit(1)
