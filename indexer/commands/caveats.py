"""Warnings for commands that only read: the indexes may no longer match the collection's files."""

from contextlib import closing, suppress
from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.command_lines import command_line
from heritrix_py.commands.output import counted, warn
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.records import OPEN_SUFFIX
from indexer.store.catalog import read_catalog
from indexer.store.editions import current_edition


def warn_if_behind(collection_dir: Path) -> None:
    """Say so if there are captures that the text index has not read, as after a crawl, or links unranked."""
    # Whatever reads the index next reports any fault of it.
    with suppress(HeritrixError):
        collection = Collection.open(collection_dir)
        with closing(CaptureIndex(collection)) as captures:
            last, is_ranked = 0, True
            if edition := current_edition(collection.index_dir):
                with read_catalog(edition) as (_, manifest):
                    last = manifest.last_capture if manifest.capture_index == captures.identity else 0
                    is_ranked = manifest.is_linked or not manifest.segments
            if next(captures.after(last), None):
                which = "The latest captures are" if last else "The captures are"
                warn(f'{which} not searchable yet. Run "{command_line("index", collection_dir)}".')
            elif not is_ranked:
                warn(
                    "The links of the latest captures are not ranked yet."
                    f' Unless it is still running, run "{command_line("index", collection_dir)}".'
                )


def warn_about_absent_files(collection_dir: Path) -> None:
    """Say so if files were moved, or their disk unmounted, since they were indexed."""
    with closing(CaptureIndex(Collection.open(collection_dir))) as captures:
        absent = [source for source, read_from in captures.files() if not _exists(read_from)]
    if absent:
        first = f"{absent[0]}{f' and {len(absent) - 1:,} more' if absent[1:] else ''}"
        warn(
            f"The captures in {counted(len(absent), 'missing file')} cannot be opened: {first}."
            f' After a move, run "{command_line("index", collection_dir, "NEW-PLACE")}".'
        )


def _exists(path: Path) -> bool:
    """A running crawl may give a file its final name at any moment, so that name is tried last."""
    try:
        return path.with_name(path.name + OPEN_SUFFIX).exists() or path.exists()
    except OSError:
        return False
