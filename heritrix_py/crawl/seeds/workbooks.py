"""Workbooks made of XML: xlsx, ods and Excel 2003's. Calamine reads an xlsx's values, but no hyperlinks."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from lxml import etree
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from heritrix_py.crawl.seeds.formulas import from_r1c1, hyperlink_target, link_formulas
from heritrix_py.crawl.seeds.sheets import Sheet, check_size, column_index
from heritrix_py.errors import BadInput

MAX_MEMBERS = 5000
MAX_UNPACKED_SIZE = 300_000_000

_REFERENCE = re.compile(r"([A-Z]{1,3})\$?(\d+)")


def read_zipped_workbook(data: bytes) -> list[Sheet]:
    """The sheets of an xlsx or ods file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_SIZE:
            raise BadInput(
                f"a workbook may have at most {MAX_MEMBERS:,} parts and unpack to "
                f"{MAX_UNPACKED_SIZE // 10**6} MB. Save the sheet as CSV."
            )
        if "xl/workbook.xml" in archive.namelist():
            return _read_xlsx(archive, data)
        if "content.xml" in archive.namelist():
            return read_open_document(archive.open("content.xml"))
    raise BadInput("this ZIP file is not an xlsx or ods workbook. Unpack it, or save it as xlsx or CSV.")


def _elements(source: IO[bytes], *names: str) -> Iterator[Any]:
    """The elements with these names in any namespace, each emptied once it has been used."""
    for _, element in etree.iterparse(source, tag=[f"{{*}}{name}" for name in names], resolve_entities=False):
        yield element
        element.clear()


def _attribute(element: Any, name: str, default: str = "") -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), default)


def _relations(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    folder, name = posixpath.split(part)
    path = f"{folder}/_rels/{name}.rels"
    if path not in archive.namelist():
        return {}
    return {each.get("Id"): each.get("Target") for each in _elements(archive.open(path), "Relationship")}


def _read_xlsx(archive: zipfile.ZipFile, data: bytes) -> list[Sheet]:
    targets = _relations(archive, "xl/workbook.xml")
    parts = {
        each.get("name"): posixpath.normpath(posixpath.join("/xl", targets[_attribute(each, "id")]))[1:]
        for each in _elements(archive.open("xl/workbook.xml"), "sheet")
    }
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = []
    for about in workbook.sheets_metadata:
        sheet = Sheet(about.name, hidden=about.visible != SheetVisibleEnum.Visible)
        # The scan comes first because it checks the extent, all of which calamine will allocate.
        formulas, links = _scan(archive, parts[about.name])
        cells = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        values = cells.to_python(skip_empty_area=False)
        for number, row in enumerate(values, 1):
            for column, value in enumerate(row):
                if value != "":
                    sheet.put(number, column, _shown(value))
        for (number, column), (formula, (top, left)) in formulas.items():
            sheet.link(number, column, hyperlink_target(formula, sheet, number - top, column - left))
        for (top, left), (bottom, right), link in links:
            for number in range(top, min(bottom, len(values)) + 1):
                for column in sheet.rows.get(number, {}).copy():
                    if left <= column <= right:
                        sheet.link(number, column, link)
        sheets.append(sheet)
    return sheets


_Place = tuple[int, int]


def _scan(
    archive: zipfile.ZipFile, part: str
) -> tuple[dict[_Place, tuple[str, _Place]], list[tuple[_Place, _Place, str]]]:
    """Each cell's formula with the cell it was written for, and each hyperlink with its corners."""
    targets = _relations(archive, part)
    formulas, shared, links = {}, {}, []
    number = last_column = 0
    for element in _elements(archive.open(part), "row", "hyperlink"):
        if element.tag.endswith("hyperlink"):
            corners = [_place(corner) for corner in element.get("ref").split(":")]
            if link := targets.get(_attribute(element, "id")):
                links.append((corners[0], corners[-1], link))
            continue
        number, column = int(element.get("r", number + 1)), -1
        for cell in element:
            place = _place(cell.get("r")) if cell.get("r") else (number, column + 1)
            column = place[1]
            if len(cell):
                last_column = max(last_column, column)
                check_size(place[0] * (last_column + 1))
                if (formula := cell[0]).tag.endswith("}f"):
                    if formula.text:
                        shared[formula.get("si")] = (formula.text, place)
                    formulas[place] = shared.get(formula.get("si"), ("", place))
    return formulas, links


def _place(reference: str) -> _Place:
    letters, digits = _REFERENCE.findall(reference)[0]
    return int(digits), column_index(letters)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read_open_document(source: IO[bytes]) -> list[Sheet]:
    """The sheets in an OpenDocument spreadsheet's XML."""
    sheets, sheet, number = [], Sheet(), 1
    formulas: list[tuple[int, int, str]] = []
    for element in _elements(source, "table-row", "table"):
        if element.tag.endswith("}table"):
            link_formulas(sheet, formulas)
            sheet.name = _attribute(element, "name")
            sheets.append(sheet)
            sheet, number, formulas = Sheet(), 1, []
            continue
        height, left = int(_attribute(element, "number-rows-repeated", "1")), 0
        for cell in element:
            width = int(_attribute(cell, "number-columns-repeated", "1"))
            text = "\n".join(map(_paragraph, cell.iterfind("{*}p")))
            link = next((_attribute(anchor, "href") for anchor in cell.iterfind("{*}p//{*}a")), "")
            formula = _attribute(cell, "formula")
            if text.strip() or link or formula:
                check_size(sheet.size + len(formulas) + height * width)
                for row in range(number, number + height):
                    for column in range(left, left + width):
                        sheet.put(row, column, text, link)
                        if formula:
                            formulas.append((row, column, formula))
            left += width
        number += height
    return sheets


def _paragraph(element: Any) -> str:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return "".join(element.itertext())


def read_excel_xml(source: IO[bytes]) -> list[Sheet]:
    """The sheets of an "XML Spreadsheet 2003", which many programs export under the name .xls."""
    sheets, sheet, number = [], Sheet(), 0
    formulas: list[tuple[int, int, str]] = []
    for element in _elements(source, "Row", "Worksheet"):
        if element.tag.endswith("Worksheet"):
            link_formulas(sheet, formulas)
            sheet.name = _attribute(element, "Name")
            sheets.append(sheet)
            sheet, number, formulas = Sheet(), 0, []
            continue
        number, column = int(_attribute(element, "Index") or number + 1), 0
        for cell in element.iterfind("{*}Cell"):
            column = int(_attribute(cell, "Index") or column + 1)
            text = "".join(text for data in cell.iterfind("{*}Data") for text in data.itertext())
            link, formula = _attribute(cell, "HRef"), _attribute(cell, "Formula")
            sheet.put(number, column - 1, text, link)
            if formula and not link:
                formulas.append((number, column - 1, from_r1c1(formula, number, column - 1)))
            column += int(_attribute(cell, "MergeAcross", "0"))
    return sheets
