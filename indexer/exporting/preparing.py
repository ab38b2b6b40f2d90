"""What comes before an export is written: bringing the indexes up to date, and choosing the captures."""

import sqlite3
from collections.abc import Callable
from functools import partial

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import check_database, stale_index_warning
from heritrix_py.archive.updating import update_captures
from heritrix_py.command_lines import command_line
from heritrix_py.errors import HeritrixError
from indexer.building.coordinator import build_index
from indexer.building.report import STAGES
from indexer.exporting.formats import Holds
from indexer.exporting.note import Request
from indexer.exporting.selection import Selection

Progress = Callable[[str, str, int, int], None]
"""Told a stage's name and unit, how much is done, and of how much."""


def select(
    collection: Collection, request: Request, holds: Holds, update: bool, progress: Progress
) -> Selection:
    """With `update`, new files are taken in first, so that the export lacks none."""
    needs_text = holds == "text" or request.query is not None
    if request.query is None:
        # Damage within a page can hide rows without an error, and an export of everything must have them all.
        check_database(collection)
    remarks = _update_indexes(collection, needs_text, progress) if update else []
    progress("Choosing captures", "", 0, 0)
    selection = Selection(collection, request, holds)
    if not (selection.index.count_after(0) or selection.note.withheld):
        selection.close()
        crawl = command_line("crawl", collection.root, "URL")
        raise HeritrixError(f'{collection.root} has no captures yet. Run "{crawl}".')
    selection.note.remarks += remarks
    return selection


def _update_indexes(collection: Collection, needs_text: bool, progress: Progress) -> list[str]:
    """Gives what could not be read."""
    try:
        if needs_text:
            built = build_index(
                collection.root, progress=lambda now: progress(*STAGES[now.stage], now.done, now.total)
            )
            return [*built.damage, *built.warnings]
        updated = update_captures(collection, partial(progress, *STAGES["archives"]))
        return [*map(str, updated.damage), *updated.warnings, *updated.flaws]
    except (OSError, sqlite3.OperationalError) as error:
        # A collection on a read-only disk can still be exported.
        return [stale_index_warning(error)]
