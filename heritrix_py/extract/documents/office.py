"""Documents from word processors, spreadsheets, presentations and RTF, with anydoc.

Only its `to_document` is called, which has no way to reach the hosted service that the library also offers.
"""

import codecs
from collections.abc import Iterator
from itertools import chain

import anydoc

from heritrix_py.extract.document import Document
from heritrix_py.extract.documents.assembly import Assembly, Refusal
from heritrix_py.extract.documents.epub import is_epub, read_epub
from heritrix_py.extract.documents.packages import (
    ENCRYPTED,
    cell_texts_of,
    margins_of,
    open_package,
    title_of,
)

# A locked DOCX, XLSX or PPTX is an OLE file with a stream of this name.
_LOCKED_STREAM = "EncryptedPackage".encode("utf-16-le")


class _TooManyCells(Refusal):
    """One stray cell in a far corner is enough to make a small workbook's grid too large."""


def read_office(body: bytes, url: str) -> Document:
    """The body, then the notes. The content decides the format, whatever the file was served as."""
    package = open_package(body) if body.startswith(b"PK") else None
    if package and is_epub(package):
        return read_epub(package, url)
    assembly, omitted = Assembly(url), None
    try:
        parsed = _parse(body.removeprefix(codecs.BOM_UTF8).lstrip())
    except _TooManyCells:
        if package is None or not any(cell_texts_of(package)):
            raise
        omitted = "its sheets span too many cells, so their numbers were left out"
    else:
        _add_blocks(assembly, parsed.blocks)
        for note in parsed.notes:
            _add_blocks(assembly, note.blocks)
    if package is None:
        return assembly.document()
    assembly.add_unseen(chain(margins_of(package, url), cell_texts_of(package)))
    return assembly.document(title_of(package, url), omitted)


def _parse(body: bytes) -> anydoc.Document:
    try:
        return anydoc.to_document(body)
    except anydoc.EncryptedError:
        raise Refusal(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        refusal = _TooManyCells if error.limit == "max_grid_slots" else Refusal
        raise refusal(f"it is past a limit on size or nesting ({str(error)[:200]})") from None
    except anydoc.UnsupportedError:
        if _LOCKED_STREAM in body:
            raise Refusal(ENCRYPTED) from None
        raise Refusal("it is not a kind of document that text is extracted from") from None
    except anydoc.ConvertError as error:
        raise Refusal(f"it is damaged ({str(error)[:200]})") from None


def _add_blocks(assembly: Assembly, blocks: list[anydoc.Block]) -> None:
    for block in blocks:
        assembly.add(block.text or _words(assembly, block.content or []), heading=block.kind == "heading")
        for inner in _nested(block):
            _add_blocks(assembly, inner)


def _nested(block: anydoc.Block) -> Iterator[list[anydoc.Block]]:
    if quoted := block.blocks:
        yield quoted
    if listed := block.list:
        yield from (item.blocks for item in listed.items)
    if table := block.table:
        yield from (cell.blocks for row in table.grid for slot in row if (cell := slot.cell))


def _words(assembly: Assembly, inlines: list[anydoc.Inline]) -> str:
    """The text of a paragraph. Its links are added to the assembly."""
    pieces = []
    for inline in inlines:
        if inline.kind == "link":
            pieces.append(_words(assembly, inline.content or []))
            if inline.target and inline.target.kind == "external":
                assembly.link(inline.target.value, pieces[-1])
        elif inline.kind == "line_break":
            pieces.append("\n")
        elif inline.kind == "image":
            pieces.append(f" {inline.alt or ''} ")
        else:
            pieces.append(inline.text or "")
    return "".join(pieces).replace("\xad", "")
