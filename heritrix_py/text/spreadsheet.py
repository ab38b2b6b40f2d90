"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20]")
# Where the list separator is a semicolon or a tab, a cell may be split there whatever its quotes.
_INNER_FORMULA = re.compile(r"([;\t\r\n])(?=[ \"]*[-=+@\uff0d\uff1d\uff0b\uff20])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def safe_cell(value: object) -> object:
    """Text gets an apostrophe wherever a formula could begin. Numbers stay numbers, negative ones too."""
    if not isinstance(value, str):
        return value
    text = _INNER_FORMULA.sub(r"\1'", _CONTROLS.sub("\ufffd", value))
    return "'" + text if _FORMULA.match(text) else text


def write_csv(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come, to a file that was opened with `newline=""`."""
    csv.writer(file).writerows(map(safe_cell, row) for row in rows)
