"""`heritrix-py frontier`: every URL of a run, as CSV."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import say, warn
from heritrix_py.errors import BadInput

_OWN_BEGINNINGS = ("url,state,fetched_at,", '{"urls": [')


@click.command()
@click.option("--job", metavar="NAME", help="The job.  [default: the only one, or the one that is running]")
@click.option("--run", "run_name", metavar="NAME", help="One of its runs.  [default: the last]")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    metavar="FILE",
    help='Where to write.  [default: "-", for stdout]',
)
@click.option("--force", is_flag=True, help="Replace the file even if it is not an earlier list of URLs.")
@collection_option
@json_option
def frontier(
    collection_dir: Path, job: str | None, run_name: str | None, output: Path, force: bool, as_json: bool
) -> None:
    """List every URL that a run discovered, with its outcome and its path from a seed, as CSV.

    \b
    Example:
      heritrix-py frontier --job weekly -o weekly.csv
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.listing import frontier_rows
    from heritrix_py.crawl.control.status import choose_job

    collection = Collection.open(collection_dir)
    runs = choose_job(collection, job)
    chosen = [run for run in runs if run_name in (None, run.name)]
    if not chosen:
        raise BadInput(f'There is no run "{run_name}". To list them: {runs[0].command("status")}')
    if output != Path("-") and output.is_file():
        _check_replaceable(output, collection.root, force)
    rows = frontier_rows(chosen[-1])
    # Reading the heading first spares the output file if the frontier cannot be opened.
    heading, write = next(rows), _write_json if as_json else _write_csv
    if output == Path("-"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write(sys.stdout, heading, rows)
    else:
        # The byte order mark tells Excel that the file is UTF-8.
        with output.open("w", encoding="utf-8" if as_json else "utf-8-sig", newline="") as file:
            write(file, heading, rows)
        say(f'Wrote the URLs of run {chosen[-1].name} of job "{chosen[-1].job}" to {output}.')
        if not as_json and output.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
            warn(f"{output} holds CSV, whatever its name. Name it .csv, or add --json for JSON.")


def _check_replaceable(output: Path, collection_root: Path, force: bool) -> None:
    """An earlier list needs no `--force`, so that a script can renew it."""
    if output.suffix != ".csv" and output.resolve().is_relative_to(collection_root.resolve()):
        raise BadInput(f"{output} may be one of the collection's own files. Choose another name.")
    with output.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(100)
    if start and not start.startswith(_OWN_BEGINNINGS) and not force:
        raise BadInput(f"{output} exists already. Choose another name, or replace it with --force.")


def _write_csv(file: TextIO, heading: Sequence[object], rows: Iterator[Sequence[object]]) -> None:
    from heritrix_py.text.spreadsheet import write_csv

    write_csv(file, chain([heading], rows))


def _write_json(file: TextIO, heading: Sequence[object], rows: Iterator[Sequence[object]]) -> None:
    """One JSON object, with one URL a line."""
    file.write('{"urls": [')
    for number, row in enumerate(rows):
        file.write((",\n" if number else "\n") + json.dumps(dict(zip(heading, row, strict=True))))
    file.write("\n]}\n")
