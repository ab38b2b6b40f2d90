"""A search's results as a file, sent while it is made."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from starlette.responses import Response

from heritrix_py.archive.sources import name_in
from heritrix_py.errors import BadInput
from indexer.exporting import csv_table, jsonl
from indexer.exporting.note import Request
from indexer.exporting.selection import SelectedText, Selection
from replay.finding.inquiry import Inquiry
from replay.protocols.responses import HEADERS
from replay.server.streams import Stream
from replay.views.context import Context

# Each piece costs a hop between threads.
_PIECE_BYTES = 64 * 1024


class _Format(NamedTuple):
    chunks: Callable[[Selection], Iterator[bytes]]
    media_type: str
    text: Literal["full", "none"]


_FORMATS = {
    "csv": _Format(csv_table.chunks, "text/csv", "none"),
    "jsonl": _Format(jsonl.chunks, "application/jsonl", "full"),
}


class _PublicSelection(Selection):
    """Names an outside archive without its folder: where the server keeps files is no reader's business."""

    def texts(self) -> Iterator[SelectedText]:
        for selected in super().texts():
            capture = selected.capture
            if Path(name_in(self.collection, capture.source)).is_absolute():
                name = Path(capture.source.name)
                path = name if capture.path == capture.source else capture.path
                capture = replace(capture, source=name, path=path)
            yield selected._replace(capture=capture)


def export_results(context: Context) -> Response:
    """One row for each matching URL, copies included, in its latest matching capture."""
    name = context.parameters.get("format") or "csv"
    if name not in _FORMATS:
        raise BadInput(f'"format" must be {" or ".join(_FORMATS)}.')
    chosen = _FORMATS[name]
    inquiry = Inquiry.read(context.links, context.parameters, context.flag("any"))
    request = Request(inquiry.query(), inquiry.any_word, by="url", text=chosen.text)
    pieces = _pieces(_PublicSelection(context.library.collection, request, "text"), chosen)
    # Once the generator has started, dropping it closes the selection, whenever the reader leaves.
    first = next(pieces)
    headers = {**HEADERS, "content-disposition": f'attachment; filename="results.{name}"'}
    return Stream(chain([first], pieces), headers=headers, media_type=chosen.media_type)


def _pieces(selection: Selection, chosen: _Format) -> Iterator[bytes]:
    with selection:
        piece = bytearray()
        for chunk in chosen.chunks(selection):
            piece += chunk
            if len(piece) >= _PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece)
