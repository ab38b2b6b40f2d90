"""The grid that every kind of table is read into, and what a cell of it points to."""

import re
from dataclasses import dataclass, field

from heritrix_py.errors import BadInput

MAX_CELLS = 10_000_000

_ADDRESS = re.compile(
    r"""[<"'“\u200b]*(?:https?://\S+|(?:localhost|\d+(?:\.\d+){3})(?:[:/]\S*)?
    |(?:[\w-]+\.)+(?!(?:pdf|docx?|xlsx?|html?|txt|csv|jpe?g|png)$)[^\W\d_]{2,}(?::\d+)?(?:[/?\#]\S*)?)""",
    re.IGNORECASE | re.VERBOSE,
)


def looks_like_url(text: str) -> bool:
    """Whether the text is one web address, with or without a scheme."""
    return bool(_ADDRESS.fullmatch(text[:500]))


@dataclass(frozen=True, slots=True)
class Cell:
    """What a cell shows, and its hyperlink. A link that starts with `=` is a formula not worked out."""

    text: str = ""
    link: str = ""

    @property
    def target(self) -> str:
        """The address that the cell stands for, if it is one."""
        return self.link if self.link.startswith("=") or self._links_to_web else self.text

    @property
    def is_url(self) -> bool:
        """Whether the cell is meant as a web address."""
        return self.link.startswith("=") or self._links_to_web or looks_like_url(self.text)

    @property
    def _links_to_web(self) -> bool:
        return self.link.lower().startswith(("http://", "https://", "www."))


EMPTY = Cell()
Row = dict[int, Cell]


@dataclass(slots=True)
class Sheet:
    """The filled cells, by row (from 1) and then column (from 0)."""

    name: str = ""
    hidden: bool = False
    rows: dict[int, Row] = field(default_factory=dict)
    size: int = 0

    def cell(self, row: int, column: int) -> Cell:
        """The cell at a place, which may be empty."""
        return self.rows.get(row, {}).get(column, EMPTY)

    def put(self, row: int, column: int, text: str, link: str = "") -> None:
        """Set a cell, unless there is nothing in it."""
        text, link = text.strip(), link.strip()
        if text or link:
            self.size += 1
            check_size(self.size)
            self.rows.setdefault(row, {})[column] = Cell(text, link)

    def link(self, row: int, column: int, link: str) -> None:
        """Give a cell its hyperlink."""
        self.put(row, column, self.cell(row, column).text, link)


def check_size(cells: int) -> None:
    """Refuse a sheet of too many cells."""
    if cells > MAX_CELLS:
        raise BadInput(f"a sheet may span at most {MAX_CELLS:,} cells. Copy the URLs to a new one.")


def column_letter(column: int) -> str:
    """A spreadsheet's name for a column: A for 0, AA for 26."""
    return (column_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_index(letters: str) -> int:
    """The reverse of `column_letter`."""
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
