"""XML in one schema, `static/export.xsd`, whatever the documents' own formats were."""

import re
from collections.abc import Iterator

from heritrix_py.text.xml_characters import NOT_IN_XML
from indexer.exporting.entries import entries_of
from indexer.exporting.formats import Output
from indexer.exporting.note import Note
from indexer.exporting.selection import Selection

SCHEMA_VERSION = 1

# Markup, what a parser would normalise, and what a terminal would act on.
_ESCAPED = re.compile(r"[&<>\r\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def chunks(selection: Selection) -> Iterator[bytes]:
    """The output in pieces. The note comes last, because it is known last."""
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<export version="{SCHEMA_VERSION}">\n'.encode()
    for entry in entries_of(selection):
        fields = "".join(
            f"    {_element(*field)}\n" for field in entry._asdict().items() if field[1] is not None
        )
        yield f"  <document>\n{fields}  </document>\n".encode()
    yield b"  <note>\n"
    yield from (f"    {element}\n".encode() for element in _note_elements(selection.note))
    yield b"  </note>\n</export>\n"


def write(selection: Selection, output: Output) -> None:
    output.file.writelines(chunks(selection))


def _note_elements(note: Note) -> Iterator[str]:
    request = note.request
    yield _element("created", note.created)
    if request.query is not None:
        yield _element("query", request.query)
    yield _elements(any_word=request.any_word, by=request.by, text_kind=request.text, written=note.written)
    for reason, captures in note.passed_over.items():
        yield f"<passed_over>{_elements(reason=reason, captures=captures)}</passed_over>"
    if note.withheld or not note.is_complete:
        yield _element("remark", note.headline())
    yield from (_element("remark", remark) for remark in note.statements())
    yield from (f"<omission>{_elements(**omission._asdict())}</omission>" for omission in note.omissions())


def _elements(**values: object) -> str:
    return "".join(_element(name, value) for name, value in values.items())


def _element(name: str, value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else NOT_IN_XML.sub("\ufffd", str(value))
    escaped = _ESCAPED.sub(lambda found: _ENTITIES.get(found[0]) or f"&#{ord(found[0])};", text)
    return f"<{name}>{escaped}</{name}>"
