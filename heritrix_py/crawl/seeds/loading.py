"""Gathering the seeds of the command line and of every seed file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from heritrix_py.crawl.seeds.formats import read_seed_file
from heritrix_py.crawl.seeds.lines import seed_from_text
from heritrix_py.crawl.seeds.rows import SeedList, SeedRow, Selection
from heritrix_py.errors import BadInput

_SEED_FILE = re.compile(r"(?:[\w -]+|\.{0,2}[/\\].*)\.(?:txt|csv|tsv|xlsx?|ods)", re.IGNORECASE)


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
    rows = [SeedRow(_typed_seed(url), row=number, text=url) for number, url in enumerate(urls, 1)]
    notes: list[str] = []
    surts: list[str] = []
    exclusions: list[str] = []
    for path in paths:
        found = read_seed_file(path, selection)
        if not (found.urls or found.surts or found.exclusions):
            reason = f" {found.rows[0].place}: {found.rows[0].problem}" if found.rows else ""
            raise BadInput(f"{path}: this seed file has no URLs.{reason or ' Write one on each line.'}")
        rows += found.rows
        notes += found.notes
        surts += found.surts
        exclusions += found.exclusions
    if not rows and (surts or exclusions):
        raise BadInput(
            "There is nothing to crawl: lines that start with + or - change the scope, and are no seeds."
        )
    if not rows:
        raise BadInput("There is nothing to crawl. Give a URL, or a file of them with --seeds.")
    return SeedList(tuple(rows), tuple(notes), tuple(surts), tuple(exclusions))


def _typed_seed(text: str) -> str:
    """Since a seed needs no scheme, `seeds.txt` would pass for a host."""
    is_file = "://" not in text and os.path.isfile(text)  # noqa: PTH113 (`Path.is_file` fails on a long name)
    if is_file or _SEED_FILE.fullmatch(text):
        site = (
            f" If you mean a site, write https://{text}" if is_file and not _SEED_FILE.fullmatch(text) else ""
        )
        raise BadInput(
            f'"{text}" is a file, not a web address. To read seeds from it, put --seeds before it.{site}'
        )
    return seed_from_text(text)
