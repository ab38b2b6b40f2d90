"""Gathering the seeds of the command line and of every seed file."""

from collections.abc import Iterable
from pathlib import Path

from heritrix_py.crawl.seeds.formats import read_seed_file
from heritrix_py.crawl.seeds.lines import seed_from_text
from heritrix_py.crawl.seeds.rows import SeedList, SeedRow, Selection
from heritrix_py.errors import BadInput


def load_seed_rows(
    urls: Iterable[str] = (), files: Iterable[str | Path] = (), selection: Selection | None = None
) -> SeedList:
    """Every seed with its row. Show the result's `warnings()`, which say what was left out.

    A table's row with a bad or empty URL cell is kept, with its problem. Raises BadInput for a bad typed
    seed or line of text, for a file that is unreadable or ambiguous, and if there are no seeds.
    """
    selection, paths = selection or Selection(), [Path(file) for file in files]
    if not paths and selection != Selection():
        raise BadInput("--column, --sheet and --where choose from a seed file. Name one with --seeds.")
    rows = [SeedRow(seed_from_text(url), row=number, text=url) for number, url in enumerate(urls, 1)]
    notes: list[str] = []
    for path in paths:
        found = read_seed_file(path, selection)
        if not found.urls:
            reason = f" {found.rows[0].place}: {found.rows[0].problem}" if found.rows else ""
            raise BadInput(f"{path}: this seed file has no URLs.{reason or ' Write one on each line.'}")
        rows += found.rows
        notes += found.notes
    if not rows:
        raise BadInput("There is nothing to crawl. Give a URL, or a file of them with --seeds.")
    return SeedList(tuple(rows), tuple(notes))


def load_seeds(
    urls: Iterable[str] = (), files: Iterable[str | Path] = (), selection: Selection | None = None
) -> list[str]:
    """The seeds in the order given, each once. Raises BadInput for a bad one, or if there are none."""
    found = load_seed_rows(urls, files, selection)
    for row in found.rows:
        if row.problem and row.text:
            raise BadInput(f"{row.place}: {row.problem}")
    return found.urls
