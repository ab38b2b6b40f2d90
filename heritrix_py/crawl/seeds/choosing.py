"""Choosing the sheet, the URL column and the rows, and saying what was left out."""

import re
import unicodedata
from collections import Counter

from heritrix_py.crawl.seeds.lines import seed_from_entry
from heritrix_py.crawl.seeds.rows import SeedList, SeedRow, Selection
from heritrix_py.crawl.seeds.sheets import Cell, Sheet, column_letter
from heritrix_py.crawl.seeds.tables import Table, folded, listing
from heritrix_py.errors import BadInput

# A column or sheet with under a fifth of the URLs of the fullest is no rival to it.
_RIVAL_SHARE = 5
_URL_WORD = re.compile(r"url|uri|link|web|site|seed|address|domain|page", re.IGNORECASE)


def choose_rows(sheets: list[Sheet], file: str, selection: Selection) -> SeedList:
    """The seed rows of a workbook. Raises BadInput, with the candidates, rather than guess."""
    rows: list[SeedRow] = []
    notes: list[str] = []
    for table in _choose_tables(sheets, file, selection, notes):
        column = table.column(selection.column) if selection.column else _url_column(table, notes)
        numbers = _filter(table, selection.where, notes)
        rows += [_seed_row(table, file, number, column) for number in numbers]
        notes += _remarks(table, column, numbers)
    return SeedList(tuple(rows), tuple(notes))


def _choose_tables(sheets: list[Sheet], file: str, selection: Selection, notes: list[str]) -> list[Table]:
    if selection.sheet not in (None, "*"):
        return [Table(_named_sheet(sheets, file, selection.sheet or ""), file)]
    tables = [table for table in (Table(sheet, file) for sheet in sheets) if table.url_counts]
    if not tables:
        raise BadInput(f"{file}: this seed file has no URLs. A URL looks like https://example.org/page.")
    if selection.sheet:
        return tables
    rivals = [table for table in tables if not table.sheet.hidden] or tables
    wanted = folded(selection.column or "")
    rivals = [table for table in rivals if wanted in map(folded, table.headings.values())] or rivals
    most = max(table.url_counts.total() for table in rivals)
    rivals = [table for table in rivals if table.url_counts.total() * _RIVAL_SHARE >= min(most, 15)]
    if len(rivals) > 1:
        names = ", ".join(f'"{table.sheet.name}" ({table.url_counts.total():,})' for table in rivals)
        raise BadInput(
            f'{file}: several sheets have URLs: {names}. Choose with --sheet NAME, or --sheet "*".'
        )
    notes += [
        f"{table.place} has URLs too, and was not read. See --sheet."
        for table in tables
        if table not in rivals
    ]
    return rivals


def _named_sheet(sheets: list[Sheet], file: str, name: str) -> Sheet:
    for sheet in sheets:
        if folded(sheet.name) == folded(name):
            return sheet
    if re.fullmatch("[0-9]{1,5}", name) and 1 <= int(name) <= len(sheets):
        return sheets[int(name) - 1]
    names = [sheet.name for sheet in sheets if sheet.name]
    raise BadInput(f'{file}: no sheet "{name}". {listing(names, name) if names else "Leave out --sheet."}')


def _url_column(table: Table, notes: list[str]) -> int:
    if not table.url_counts:
        raise BadInput(f"{table.place}: no column has URLs. Choose another sheet with --sheet.")
    best, most = table.url_counts.most_common(1)[0]
    rivals = [best]
    minor: list[int] = []
    for column, count in table.url_counts.items():
        if not _repeats(table, column, best):
            is_rival = count * _RIVAL_SHARE >= most and (count > 1 or most < 3)
            (rivals if is_rival else minor).append(column)
    if len(rivals) > 1:
        names = ", ".join(
            f'{column_letter(column)} "{table.headings[column]}" ({table.url_counts[column]:,})'
            for column in sorted(rivals)
        )
        raise BadInput(f"{table.place}: several columns have URLs: {names}. Choose one with --column.")
    notes += [
        f'{table.place}: column "{table.headings[column]}" has URLs too, and was not read. See --column.'
        for column in minor
        if _has_certain_url(table, column)
    ]
    return best


def _has_certain_url(table: Table, column: int) -> bool:
    # A stray "Acme.Ltd" among names looks like a host, and is not worth a warning.
    targets = (table.sheet.cell(number, column).target.lower() for number in table.body)
    return any(target.startswith(("http", "www.", "=")) for target in targets)


def _repeats(table: Table, column: int, other: int) -> bool:
    cells = ((table.sheet.cell(number, column), table.sheet.cell(number, other)) for number in table.body)
    return all(cell.target == beside.target for cell, beside in cells if cell.is_url)


def _filter(table: Table, conditions: tuple[str, ...], notes: list[str]) -> list[int]:
    """The rows that have, in each column named, one of the values given for it."""
    wanted: dict[int, set[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise BadInput(f'--where "{condition}" needs a column and a value, as in --where Status=Current.')
        column = table.column(name.strip())
        values = list(dict.fromkeys(table.sheet.cell(number, column).text for number in table.body))
        if folded(value) not in map(folded, values):
            heading = table.headings[column]
            raise BadInput(f'{table.place}: column "{heading}" has no "{value}". {listing(values, value)}')
        wanted.setdefault(column, set()).add(folded(value))
    numbers = [
        number
        for number in table.body
        if all(folded(table.sheet.cell(number, column).text) in wanted[column] for column in wanted)
    ]
    if wanted and not numbers:
        raise BadInput(f"{table.place}: no row meets every --where. Leave one out.")
    for column, accepted in wanted.items():
        notes += _near_misses(table, column, accepted)
    return numbers


def _near_misses(table: Table, column: int, wanted: set[str]) -> list[str]:
    """Values that differ from a wanted one only in accents or punctuation are likely slips."""
    bare = set(map(_bare, wanted)) - {""}
    counts = Counter(table.sheet.cell(number, column).text for number in table.body)
    return [
        f'{table.place}: "{text[:60]}" in column "{table.headings[column]}" is not quite what --where asks '
        f"for. Rows left out: {count:,}."
        for text, count in counts.items()
        if folded(text) not in wanted and _bare(text) in bare
    ][:10]


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _seed_row(table: Table, file: str, number: int, column: int) -> SeedRow:
    cell = table.sheet.cell(number, column)
    others = {name: table.sheet.cell(number, at).text for at, name in table.headings.items() if at != column}
    try:
        url = _seed_in(cell)
    except BadInput as error:
        # The cell may hold a password, which must not reach a manifest.
        text = re.sub(r"[^/\s]*@", "...@", cell.text or cell.link)
        return SeedRow(None, file, table.sheet.name, number, others, text, str(error))
    return SeedRow(url, file, table.sheet.name, number, others, cell.text)


def _seed_in(cell: Cell) -> str:
    if not cell.target:
        raise BadInput("the URL cell is empty.")
    if cell.target.startswith("="):
        raise BadInput(
            "this formula is too involved to work out. Put the addresses in a column of their own."
        )
    if cell.target == cell.link:
        return seed_from_entry(cell.link.replace(" ", "%20"))
    if not cell.is_url and not re.search(r"://|www\.|@", cell.text):
        raise BadInput(f'"{" ".join(cell.text.split())[:60]}" is not a web address.')
    return seed_from_entry(cell.text)


def _remarks(table: Table, column: int, numbers: list[int]) -> list[str]:
    remarks = []
    heading = table.sheet.cell(table.heading_row, column).text
    if table.heading_row and not _URL_WORD.search(heading):
        remarks.append(f"row {table.heading_row} was read as the headings.")
    remarks += [
        f"row {number} is above the headings, so its URL is not a seed."
        for number in table.titles
        if table.sheet.cell(number, column).is_url
    ]
    if not table.sheet.name and column == max(table.sheet.rows.get(table.heading_row, [-1])):
        overlong = [number for number in numbers if column + 1 in table.sheet.rows[number]]
        remarks += [
            f"row {number} has more cells than headings. If its URL was cut at a separator, put it in quotes."
            for number in overlong[:10]
        ]
    if table.footnotes:
        remarks.append(
            f"from row {table.footnotes[0]} on there are no URLs, so these were read as footnotes."
        )
    cells = ((number, table.sheet.cell(number, column)) for number in numbers)
    if misleading := [number for number, cell in cells if _shows_another_url(cell)]:
        remarks.append(
            f"{len(misleading):,} of the cells (first in row {misleading[0]}) show one URL and link to "
            "another. The links were used."
        )
    return [f"{table.place}: {remark}" for remark in remarks]


def _shows_another_url(cell: Cell) -> bool:
    shown, target = (text.partition("#")[0].rstrip("/") for text in (cell.text, cell.target))
    return shown.startswith(("http://", "https://")) and shown != target
