"""A selection's documents, in the one shape that every text format writes."""

from collections.abc import Iterator
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.sources import name_in
from heritrix_py.web.timestamps import parse_timestamp
from indexer.building.selection import completed_by
from indexer.exporting.main_texts import with_main_texts
from indexer.exporting.selection import SelectedText, Selection


class Entry(NamedTuple):
    """One document. The manual and `static/export.xsd` list the fields, in this order."""

    # First, so that a CSV's byte-order mark sticks to a name that readers can do without.
    number: int
    url: str
    timestamp: str
    date: str
    title: str
    media_type: str
    language: str | None
    author: str | None
    published: str | None
    status: int
    digest: str
    truncated: str | None
    captures: int
    first_timestamp: str
    record_type: str
    record_id: str
    warc_file: str
    warc_offset: int | None
    text_kind: str
    text: str | None


def entries_of(selection: Selection) -> Iterator[Entry]:
    """Each selected document, counted in the note as it is given."""
    return (entry for _, entry in entries_with_sources(selection))


def entries_with_sources(selection: Selection) -> Iterator[tuple[SelectedText, Entry]]:
    """The same, each with what it was made from."""
    if selection.request.text != "main":
        yield from ((selected, _entry(selection, selected)) for selected in selection.texts())
        return
    for selected, main in with_main_texts(selection):
        entry = _entry(selection, selected)
        if main:
            entry = entry._replace(text_kind="main", text=main.text, author=main.author, published=main.date)
        yield selected, entry


def _entry(selection: Selection, selected: SelectedText) -> Entry:
    capture, original, group, stored = selected
    selection.note.written += 1
    wants_text = selection.request.text != "none"
    return Entry(
        number=selection.note.written,
        url=capture.url,
        timestamp=capture.timestamp,
        date=parse_timestamp(capture.timestamp).isoformat().replace("+00:00", "Z"),
        title=stored.title,
        media_type=stored.media_type,
        language=stored.language,
        author=None,
        published=None,
        status=completed_by(capture, original).status,
        digest=capture.digest or original.digest,
        truncated=original.truncated,
        captures=group.captures,
        first_timestamp=group.first,
        record_type=capture.kind,
        record_id=capture.record_id,
        warc_file=selection.redactor.file(name_in(selection.collection, capture.source)),
        warc_offset=_offset_in_source(capture),
        text_kind="full" if wants_text else "none",
        text=stored.read(0, len(stored)) if wants_text else None,
    )


def _offset_in_source(capture: Capture) -> int | None:
    """A file that is read through an unpacked copy has no offset to seek to."""
    return capture.offset if capture.path == capture.source else None
