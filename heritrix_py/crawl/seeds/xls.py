"""Excel 97-2003 workbooks. xlrd has values and hyperlinks; formulas are read from the file's records."""

import io
import struct
from collections.abc import Iterator
from itertools import product

import xlrd

from heritrix_py.crawl.seeds.formulas import UNKNOWN
from heritrix_py.crawl.seeds.lines import LONGEST_SEED
from heritrix_py.crawl.seeds.sheets import Sheet

# Record types and formula tokens, from [MS-XLS].
_FORMULA, _END, _SHEET, _BEGIN = 0x06, 0x0A, 0x85, 0x809
_JOIN, _STRING, _REFERENCES = 0x08, 0x17, (0x24, 0x44, 0x64)
_SHARED_FORMULA, _RELATIVE_REFERENCES = 0x4BC, (0x2C, 0x4C, 0x6C)
_HYPERLINK = struct.pack("<H", 359)


def read_xls(data: bytes) -> list[Sheet]:
    """The sheets of an xls file."""
    sheets = []
    with xlrd.open_workbook(
        file_contents=data, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    ) as book:
        starts = [
            book.base + int.from_bytes(body[:4], "little")
            for kind, body in _records(book.mem, book.base)
            if kind == _SHEET and body[5] == 0
        ]
        for index, source in enumerate(book.sheets()):
            sheet = Sheet(source.name, hidden=bool(source.visibility))
            for number, row in enumerate(source.get_rows(), 1):
                for column, cell in enumerate(row):
                    sheet.put(number, column, _shown(cell, book.datemode))
            for link in source.hyperlink_list:
                for number in range(link.frowx + 1, min(link.lrowx + 1, source.nrows) + 1):
                    if link.type == "url":
                        sheet.link(number, link.fcolx, link.url_or_path)
            if starts:
                _link_formulas(sheet, _records(book.mem, starts[index]))
            sheets.append(sheet)
    return sheets


def _link_formulas(sheet: Sheet, records: Iterator[tuple[int, bytes]]) -> None:
    for kind, body in records:
        if kind == _FORMULA:
            row, column, length = struct.unpack_from("<HH16xH", body)
            if (tokens := body[22 : 22 + length]).endswith(_HYPERLINK):
                sheet.link(row + 1, column, _first_argument(tokens, sheet))
        elif kind == _SHARED_FORMULA:
            top, bottom, left, right, length = struct.unpack_from("<HHBB2xH", body)
            if (tokens := body[10 : 10 + length]).endswith(_HYPERLINK):
                for row, column in product(range(top, bottom + 1), range(left, right + 1)):
                    sheet.link(row + 1, column, _first_argument(tokens, sheet, (row, column)))


def _shown(cell: xlrd.sheet.Cell, date_mode: int) -> str:
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
        return str(xlrd.xldate_as_datetime(cell.value, date_mode)).removesuffix(" 00:00:00")
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return str(bool(cell.value)).upper()
    return str(cell.value).removesuffix(".0") if cell.ctype == xlrd.XL_CELL_NUMBER else str(cell.value)


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """The records of the part that begins at `position`. A chart is a part inside a sheet's."""
    depth = 0
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        yield kind, stream[position + 4 : position + 4 + length]
        position += 4 + length
        depth += (kind == _BEGIN) - (kind == _END)
        if depth <= 0:
            return


def _first_argument(tokens: bytes, sheet: Sheet, origin: tuple[int, int] = (0, 0)) -> str:
    """Work out strings, references and `&`, in postfix order, up to the four bytes of the call."""
    stack: list[str] = []
    position = 0
    while position < len(tokens) - 4:
        token = tokens[position]
        if token == _STRING:
            is_wide = tokens[position + 2] & 1
            end = position + 3 + (tokens[position + 1] << is_wide)
            stack.append(tokens[position + 3 : end].decode("utf-16-le" if is_wide else "latin-1"))
            position = end
        elif token in _REFERENCES + _RELATIVE_REFERENCES:
            row, column = struct.unpack_from("<HH", tokens, position + 1)
            if token in _RELATIVE_REFERENCES:
                row += origin[0] if column & 0x8000 else 0
                column += origin[1] if column & 0x4000 else 0
            stack.append(sheet.cell((row & 0xFFFF) + 1, column & 0xFF).text)
            position += 5
        elif token == _JOIN and len(stack) > 1 and len(stack[-2]) <= LONGEST_SEED:
            stack[-2:] = [stack[-2] + stack[-1]]
            position += 1
        else:
            return UNKNOWN
    return stack[0] if stack else UNKNOWN
