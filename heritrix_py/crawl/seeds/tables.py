"""Finding the table in a sheet: its headings, its rows, and the titles and footnotes around it."""

import re
import unicodedata
from collections import Counter
from difflib import get_close_matches
from statistics import median_low

from heritrix_py.crawl.seeds.lines import URL_HEADING
from heritrix_py.crawl.seeds.sheets import Sheet, column_index, column_letter
from heritrix_py.errors import BadInput

_FOOTNOTE = re.compile(r"[*†‡©¹²³]|\(\d\)|\[\d\]|(?:notes?|sources?|total|generated|exported)\b", re.I)


def folded(text: str) -> str:
    """Text as it is compared with what the user typed: case, width and spacing don't count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def listing(names: list[str], wanted: str = "") -> str:
    """A suggestion if one of the names is close to `wanted`, or else the first few of them."""
    by_folded = {folded(name): name for name in names}
    if close := get_close_matches(folded(wanted), list(by_folded)[:5000], 1):
        return f'Did you mean "{by_folded[close[0]][:80]}"?'
    shown = ", ".join(f'"{" ".join(name.split())[:40]}"' for name in names[:30])
    return f"It has {shown}{', ...' if len(names) > 30 else '.'}"


class Table:
    """A sheet with its parts told apart. Rows are given by their numbers."""

    def __init__(self, sheet: Sheet, file: str) -> None:
        self.sheet = sheet
        self.place = f'{file}, sheet "{sheet.name}"' if sheet.name else file
        urls = {
            number: columns
            for number, row in sorted(sheet.rows.items())
            if (columns := [column for column, cell in row.items() if cell.is_url])
        }
        self.heading_row = self._find_heading_row(urls) if urls else min(sheet.rows, default=0)
        self.titles = sorted(number for number in sheet.rows if number < self.heading_row)
        self.body = sorted(number for number in sheet.rows if number > self.heading_row)
        self.footnotes = self._take_footnotes(urls)
        self.url_counts = Counter(column for number in self.body for column in urls.get(number, ()))
        self.headings = self._name_columns()

    def column(self, name: str) -> int:
        """The column with this heading, letter or number."""
        for column, heading in self.headings.items():
            if folded(heading) == folded(name):
                return column
        if re.fullmatch(r"[A-Za-z]{1,3}|[0-9]{1,5}", name):
            column = int(name) - 1 if name.isdigit() else column_index(name)
            if column in self.headings:
                return column
        raise BadInput(f'{self.place}: no column "{name}". {listing(list(self.headings.values()), name)}')

    def _find_heading_row(self, urls: dict[int, list[int]]) -> int:
        rows = self.sheet.rows
        main = Counter(column for columns in urls.values() for column in columns).most_common(1)[0][0]
        seeded = [number for number, columns in urls.items() if main in columns]
        width = median_low(len(rows[number]) for number in seeded)
        # A title may hold a link, so a heading such as "URL" counts even below the first one.
        for number in sorted(number for number in rows if number < seeded[min(1, len(seeded) - 1)]):
            is_named = URL_HEADING.fullmatch(self.sheet.cell(number, main).text)
            if is_named and number not in urls and len(rows[number]) * 2 > width:
                return number
        first = next(number for number in seeded if len(rows[number]) * 2 > width)
        above = [n for n in rows if n < first and n not in urls and len(rows[n]) * 2 > width]
        # Of equally wide rows the first has the headings, but a lone column's titles are as wide as they.
        return max(above, key=lambda n: (len(rows[n]), -n if len(rows[n]) > 1 else n), default=0)

    def _take_footnotes(self, urls: dict[int, list[int]]) -> list[int]:
        start = len(self.body)
        for index in range(len(self.body) - 1, 0, -1):
            number = self.body[index]
            row = self.sheet.rows[number]
            is_marked = bool(_FOOTNOTE.match(row[min(row)].text)) and not row[min(row)].is_url
            if number in urls:
                break
            if is_marked or (len(row) == 1 and number - 1 not in self.sheet.rows):
                start = index
            elif len(row) > 1:
                break
        footnotes, self.body = self.body[start:], self.body[:start]
        return footnotes

    def _name_columns(self) -> dict[int, str]:
        used = {
            column for number in [self.heading_row, *self.body] for column in self.sheet.rows.get(number, ())
        }
        headings: dict[int, str] = {}
        taken = set()
        for column in sorted(used):
            name = " ".join(self.sheet.cell(self.heading_row, column).text.split()) or column_letter(column)
            headings[column] = f"{name} ({column_letter(column)})" if folded(name) in taken else name
            taken.add(folded(name))
        return headings
