"""CSV that a spreadsheet opens rightly: one row a document."""

import codecs
import io
from collections.abc import Iterable, Iterator

from heritrix_py.text.spreadsheet import safe_cell, write_csv
from indexer.exporting.entries import Entry, entries_of
from indexer.exporting.formats import Output
from indexer.exporting.selection import Selection

# Excel's limits. It spills a longer cell into the next rows, where its text is no longer guarded.
MAX_CELL = 32_767
MAX_ROWS = 1_048_576


def chunks(selection: Selection) -> Iterator[bytes]:
    """The output in pieces, each a whole row."""
    note = selection.note
    # Without the mark, Excel reads the file in the system's old code page.
    yield codecs.BOM_UTF8 + _row([*Entry._fields, "cut"])
    for entry in entries_of(selection):
        whole = [safe_cell(value) for value in entry]
        cells = [_fitted(cell) for cell in whole]
        cut = " ".join(
            name for name, cell, was in zip(Entry._fields, cells, whole, strict=True) if cell != was
        )
        if cut:
            reason = f"cut to fit a spreadsheet's cell: {cut} (jsonl and xml keep it whole)"
            note.leave_out_at(entry.url, entry.timestamp, reason, fault=False)
        yield _row([*cells, cut])
    if note.written >= MAX_ROWS:
        note.remarks.append(f"A spreadsheet shows only the first {MAX_ROWS:,} rows.")


def write(selection: Selection, output: Output) -> None:
    output.file.writelines(chunks(selection))


def _fitted(cell: object) -> object:
    """Excel counts UTF-16 units."""
    if not isinstance(cell, str) or len(cell) <= MAX_CELL // 2:
        return cell
    return cell[:MAX_CELL].encode("utf-16-le")[: 2 * MAX_CELL].decode("utf-16-le", errors="ignore")


def _row(cells: Iterable[object]) -> bytes:
    line = io.StringIO(newline="")
    write_csv(line, [cells])
    return line.getvalue().encode()
