"""CSV and its relatives: finding the separator, and telling a table from a plain list."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from heritrix_py.crawl.seeds.formulas import link_formulas
from heritrix_py.crawl.seeds.lines import URL_HEADING
from heritrix_py.crawl.seeds.sheets import Sheet, looks_like_url
from heritrix_py.errors import BadInput

NO_SEPARATOR = "\x1f"

_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_BARE_FORMULA = re.compile(r'(?<![^,;|\t\n])=HYPERLINK\("[^"\n]+"(?:[,;] ?"[^"\n]*")?\)', re.IGNORECASE)


def find_separator(text: str, expect_table: bool) -> str | None:
    """The separator that makes the most regular table, or None for a plain list.

    URLs may hold commas and semicolons, so lines that all start with a URL and have no headings above
    them are split only if `expect_table`.
    """
    if declared := _DECLARATION.match(text):
        return declared[1]
    sample = _quote_formulas(text[:500_000])
    scores = {separator: _regularity(sample, separator, expect_table) for separator in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def read_delimited(text: str, separator: str) -> Sheet:
    """The table, with its rows numbered as a spreadsheet program would show them."""
    if declared := _DECLARATION.match(text):
        text = text[declared.end() :]
    sheet = Sheet()
    formulas = []
    for number, record in enumerate(_records(_quote_formulas(text), separator), 1):
        if _is_comment(record):
            continue
        for column, value in enumerate(record):
            sheet.put(number, column, value)
            if value.startswith("="):
                formulas.append((number, column, value))
    link_formulas(sheet, formulas)
    return sheet


def _quote_formulas(text: str) -> str:
    return _BARE_FORMULA.sub(lambda formula: '"' + formula[0].replace('"', '""') + '"', text)


def _records(text: str, separator: str) -> list[list[str]]:
    records: list[list[str]] = []
    start = 0
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            if reader.line_num > start + 1:
                # A stray quotation mark would swallow the rows after it.
                spanned = [re.sub(r'" +(?=[,;|\t\n])', '"', line) for line in lines[start : reader.line_num]]
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            records.append(record)
            start = reader.line_num
    except csv.Error:
        raise BadInput(
            f"line {start + 1} has a quotation mark that is not closed, or a cell of over "
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from None
    return records


def _is_comment(record: list[str]) -> bool:
    if not record or not record[0].startswith("#"):
        return False
    return not any(record[1:]) or looks_like_url(record[0].lstrip("# "))


def _regularity(sample: str, separator: str, expect_table: bool) -> int:
    lines = (re.sub(r"(?:^|\s)#\s.*", "", line) for line in io.StringIO(sample))
    try:
        records = list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1000))
    except csv.Error:
        return 0
    records = [record for record in records if any(record) and not record[0].startswith("#http")]
    with_url = [record for record in records if any(map(_is_url, record))]
    if not with_url:
        return 0
    width, count = Counter(map(len, with_url)).most_common(1)[0]
    above = records[: records.index(with_url[0])]
    if (
        above
        and len(above[-1]) == 1
        and URL_HEADING.fullmatch(above[-1][0].strip())
        and _is_url(with_url[0][0])
    ):
        return 0
    above = [record for record in above if expect_table or not record[0].startswith("#")]
    has_headings = any(sum(map(bool, record)) > 1 and len(record) >= width for record in above)
    if width == 1 or count == 1 < len(with_url):
        wide = sum(len(record) > 1 for record in with_url)
        return wide if has_headings and expect_table else 0
    if not has_headings:
        if all(sum(bool(cell.strip()) for cell in record) == 1 for record in with_url) and not expect_table:
            return 0
        if not (expect_table or separator == "\t" or any(not _is_url(record[0]) for record in with_url)):
            return 0
    return sum(len(record) == width for record in records)


def _is_url(cell: str) -> bool:
    return looks_like_url(cell.strip()) or cell.upper().startswith("=HYPERLINK(")
