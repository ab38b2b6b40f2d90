"""The target of a `=HYPERLINK()` formula, whose stored result is only its label."""

import re
from collections.abc import Iterable

from heritrix_py.crawl.seeds.lines import LONGEST_SEED
from heritrix_py.crawl.seeds.sheets import Sheet, column_index, column_letter

UNKNOWN = "=HYPERLINK()"

_CALL = re.compile(r"(?:of:)?=?\s*HYPERLINK\s*\(\s*(?P<join>(?:_xlfn\.)?CONCAT(?:ENATE)?\s*\()?", re.I)
_TERM = re.compile(
    r"""\s*(?:"(?P<text>(?:[^"]|"")*)"
    |\[?\.?(?P<fixed_column>\$?)(?P<column>[A-Z]{1,3})(?P<fixed_row>\$?)(?P<row>\d{1,7})\]?)
    \s*(?P<next>[&,;)])""",
    re.VERBOSE,
)
_TEXT_OR_R1C1 = re.compile(r'"[^"]*"|\bR(\d{1,7}|\[-?\d{1,7}\])?C(\d{1,5}|\[-?\d{1,5}\])?(?![\w\[])')


def link_formulas(sheet: Sheet, formulas: Iterable[tuple[int, int, str]]) -> None:
    """Link the cell at each row and column. The sheet must be complete: a formula may refer to any cell."""
    for row, column, formula in formulas:
        if target := hyperlink_target(formula, sheet):
            sheet.link(row, column, target)


def from_r1c1(formula: str, row: int, column: int) -> str:
    """The formula of a cell, with references such as `RC[-1]` and `R2C1` written as `A2`."""

    def number(written: str | None, own: int) -> int:
        return int(written) if written and written.isdigit() else own + int((written or "0").strip("[]"))

    def respell(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        return f"{column_letter(number(found[2], column + 1) - 1)}{number(found[1], row)}"

    return _TEXT_OR_R1C1.sub(respell, formula)


def hyperlink_target(formula: str, sheet: Sheet, down: int = 0, right: int = 0) -> str:
    """Where the formula leads: "" if it is no hyperlink, and `UNKNOWN` if it does more than join text.

    `down` and `right` move the references of a formula that was filled in from another cell.
    """
    call = _CALL.match(formula)
    if not call:
        return UNKNOWN if "HYPERLINK(" in formula.upper() else ""
    target, position = "", call.end()
    while (term := _TERM.match(formula, position)) and len(target) <= LONGEST_SEED:
        if term["column"]:
            row = int(term["row"]) + (0 if term["fixed_row"] else down)
            column = column_index(term["column"]) + (0 if term["fixed_column"] else right)
            target += sheet.cell(row, column).text
        else:
            target += term["text"].replace('""', '"')
        position = term.end()
        if term["next"] in (")" if call["join"] else ",;)"):
            is_whole = not call["join"] or formula[position:].lstrip().startswith((",", ";", ")"))
            return target if is_whole else UNKNOWN
    return UNKNOWN
