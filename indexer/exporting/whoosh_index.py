"""A Whoosh index. Its schema is pickled into it, so the schema may hold only Whoosh's own classes."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from indexer.exporting.entries import Entry, entries_of
from indexer.exporting.selection import Selection

with warnings.catch_warnings():
    # Compiling Whoosh's source draws warnings that its users can do nothing about.
    warnings.simplefilter("ignore")
    from whoosh import analysis, fields, index
    from whoosh.support.charset import accent_map

NOTE_FILE = "export-note.json"

# A writer's memory grows with its documents, so they are committed in segments.
_SEGMENT_DOCUMENTS = 20_000
_EXACT = ("url", "timestamp", "media_type", "language", "digest")


def write(selection: Selection, folder: Path) -> None:
    entries = entries_of(selection)
    with closing(index.create_in(str(folder), _schema())) as target:
        for first in entries:
            _add_segment(target, chain([first], entries))
    with (folder / NOTE_FILE).open("xb") as note:
        note.writelines(selection.note.json_chunks())


def _schema() -> Any:
    words = analysis.StandardAnalyzer(stoplist=None) | analysis.CharsetFilter(accent_map)
    kinds = {name: fields.ID(stored=True) if name in _EXACT else fields.STORED() for name in Entry._fields}
    kinds |= {name: fields.TEXT(analyzer=words, stored=True) for name in ("title", "author", "text")}
    return fields.Schema(**kinds)


def _add_segment(target: Any, entries: Iterator[Entry]) -> None:
    writer = target.writer(limitmb=64)
    try:
        for entry in islice(entries, _SEGMENT_DOCUMENTS):
            writer.add_document(
                **{name: value for name, value in entry._asdict().items() if value is not None}
            )
    except BaseException:
        writer.cancel()
        raise
    writer.commit(merge=False)
