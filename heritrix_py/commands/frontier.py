"""`heritrix-py frontier`: every URL of a run, as CSV."""

import io
import sys
from itertools import chain
from pathlib import Path

import click

from heritrix_py.commands.options import collection_option
from heritrix_py.errors import BadInput


@click.command(short_help="List a run's URLs and their outcomes as CSV.")
@click.option("--job", metavar="NAME", help="The job.  [default: the only one, or the one that is running]")
@click.option("--run", "run_name", metavar="NAME", help="One of its runs.  [default: the last]")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The file.  [default: stdout]"
)
@collection_option
def frontier(collection_dir: Path, job: str | None, run_name: str | None, output: Path | None) -> None:
    """List every URL that a run discovered, with its outcome and its path from a seed, as CSV.

    \b
    Example:
      heritrix-py frontier --job weekly -o weekly.csv
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.listing import frontier_rows
    from heritrix_py.crawl.control.status import choose_job
    from heritrix_py.text.spreadsheet import write_csv

    runs = choose_job(Collection.open(collection_dir), job)
    chosen = [run for run in runs if run_name in (None, run.name)]
    if not chosen:
        raise BadInput(f'There is no run "{run_name}". To list them: {runs[0].command("status")}')
    rows = frontier_rows(chosen[-1])
    # Reading the heading first spares the output file if the frontier cannot be opened.
    table = chain([next(rows)], rows)
    if output:
        # The byte order mark tells Excel that the file is UTF-8.
        with output.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, table)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_csv(sys.stdout, table)
