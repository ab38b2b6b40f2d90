"""Seed files in HTML: a browser's bookmarks, and tables saved as a web page (often named .xls)."""

from html.parser import HTMLParser

from selectolax.lexbor import LexborHTMLParser

from heritrix_py.crawl.seeds.formulas import link_formulas
from heritrix_py.crawl.seeds.sheets import Sheet
from heritrix_py.errors import BadInput


def read_html_tables(text: str) -> list[Sheet]:
    """A sheet for each table."""
    sheets: list[Sheet] = []
    for table in LexborHTMLParser(text).css("table"):
        if table.css_first("td table td") and len(table.css("table")) > 1:
            continue  # It only lays out the tables inside it.
        sheet = Sheet(f"Table {len(sheets) + 1}")
        spanned_until: dict[int, int] = {}
        formulas = []
        for number, row in enumerate(table.css("tr"), 1):
            column = 0
            for cell in (child for child in row.iter() if child.tag in ("td", "th")):
                while spanned_until.get(column, 0) >= number:
                    column += 1
                anchor, shown = cell.css_first("a[href]"), " ".join(cell.text().split())
                formula = cell.attributes.get("x:fmla") or (shown if shown.startswith("=") else "")
                sheet.put(number, column, shown, (anchor.attributes["href"] or "") if anchor else "")
                if formula and not anchor:
                    formulas.append((number, column, formula))
                for _ in range(_span(cell.attributes.get("colspan"))):
                    spanned_until[column] = number + _span(cell.attributes.get("rowspan")) - 1
                    column += 1
        link_formulas(sheet, formulas)
        sheets.append(sheet)
    if not sheets:
        raise BadInput("this web page has no table or bookmarks. If it was a download, fetch it again.")
    return sheets


def _span(value: str | None) -> int:
    return max(1, int(value)) if value and value.isdecimal() and len(value) < 4 else 1


def read_bookmarks(text: str) -> Sheet:
    """A table with the columns URL, Title and Folder, and a row for each bookmark."""
    parser = _Bookmarks()
    parser.feed(text)
    parser.close()
    return parser.sheet


class _Bookmarks(HTMLParser):
    """Follows the tags as written: the format never closes `<DT>`, so a tree would be misleading."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self._folders: list[str] = []
        self._heading = self._text = self._link = ""
        self._add("URL", "Title", "Folder")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "dl":
            self._folders.append(self._heading)
            self._heading = ""
        elif tag in ("a", "h3"):
            self._text, self._link = "", dict(attrs).get("href") or ""

    def handle_data(self, data: str) -> None:
        self._text += data

    def handle_endtag(self, tag: str) -> None:
        if tag == "h3":
            self._heading = self._text.strip()
        elif tag == "dl" and self._folders:
            self._folders.pop()
        elif tag == "a":
            self._add(self._link, self._text, self._folders[-1] if self._folders else "")

    def _add(self, *values: str) -> None:
        number = len(self.sheet.rows) + 1
        for column, value in enumerate(values):
            self.sheet.put(number, column, value)
