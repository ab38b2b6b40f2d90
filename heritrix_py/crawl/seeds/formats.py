"""Telling a seed file's format from its content. Each reader is imported only for its own files."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from heritrix_py.crawl.seeds.choosing import choose_rows
from heritrix_py.crawl.seeds.delimited import NO_SEPARATOR, find_separator, read_delimited
from heritrix_py.crawl.seeds.directives import take_directives
from heritrix_py.crawl.seeds.lines import URL_HEADING, entries, rows_from_lines
from heritrix_py.crawl.seeds.rows import SeedList, Selection
from heritrix_py.crawl.seeds.sheets import Sheet
from heritrix_py.crawl.textfiles import codec_of, read_file, text_of
from heritrix_py.errors import BadInput

MAX_SEED_FILE_SIZE = 200_000_000
MAX_WORKBOOK_SIZE = 50_000_000

_HTML = re.compile(r"<(?:!doctype html|html|table|body|meta)[\s>]", re.IGNORECASE)


def read_seed_file(path: Path, selection: Selection) -> SeedList:
    """The selected rows of a file in any of the formats."""
    data = read_file(path, "seed file", MAX_SEED_FILE_SIZE)
    is_binary = data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    text = "" if is_binary else text_of(data, path, "seed file")
    if is_binary or text.lstrip().startswith("<"):
        with _naming(path):
            sheets = _read_document(data, text)
        if sheets is not None:
            return choose_rows(sheets, str(path), selection)
    text, surts, exclusions = take_directives(text, str(path))
    found = _read_text(text, path, selection) if text.strip() else SeedList(())
    return replace(
        found, surts=surts, exclusions=exclusions, notes=found.notes + _guess_note(found, data, path)
    )


def _guess_note(found: SeedList, data: bytes, path: Path) -> tuple[str, ...]:
    """A few letters may be too few to tell the encoding by, so the operator sees how they were read."""
    doubtful = next((row for row in found.rows if row.url and not row.text.isascii()), None)
    if doubtful is None or (codec := codec_of(data)).startswith("utf"):
        return ()
    return (
        f"{path} is not in Unicode. It was read as {codec}, which makes line {doubtful.row} "
        f'"{doubtful.text}". If that is wrong, save the file in UTF-8.',
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Whatever a reader raises becomes a `BadInput` that names the file."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except Exception as error:  # The parsers have no common class for what damage makes them raise.
        raise BadInput(
            f"{path}: this spreadsheet is damaged, incomplete or protected by a password "
            f"({type(error).__name__}). Open it and save it again as xlsx or CSV."
        ) from error


def _read_document(data: bytes, text: str) -> list[Sheet] | None:
    """The sheets of a workbook or web page; None for other text. A binary file has no `text`."""
    start = text.lstrip()[:5000]
    is_bookmarks = "netscape-bookmark-file" in start.lower()
    is_excel_xml = bool(re.search(r"<(?:\w+:)?Workbook\s", start))
    if text and not (is_bookmarks or is_excel_xml or "<office:document" in start or _HTML.search(start)):
        return None
    if len(data) > MAX_WORKBOOK_SIZE:
        raise BadInput(f"a workbook or web page may have at most {MAX_WORKBOOK_SIZE // 10**6} MB. Use CSV.")
    if data.startswith(b"\xd0"):
        from heritrix_py.crawl.seeds.xls import read_xls

        return read_xls(data)
    if is_bookmarks or (_HTML.search(start) and not is_excel_xml):
        from heritrix_py.crawl.seeds.markup import read_bookmarks, read_html_tables

        return [read_bookmarks(text)] if is_bookmarks else read_html_tables(text)
    from heritrix_py.crawl.seeds.workbooks import read_excel_xml, read_open_document, read_zipped_workbook

    if not text:
        return read_zipped_workbook(data)
    return (read_excel_xml if is_excel_xml else read_open_document)(io.BytesIO(data.lstrip()))


def _read_text(text: str, path: Path, selection: Selection) -> SeedList:
    is_named_table = path.suffix.lower() in (".csv", ".tsv", ".xls") or selection != Selection()
    separator = find_separator(text, is_named_table)
    if separator is None and selection == Selection():
        try:
            return _plain_list(text, path, is_named_table)
        except BadInput:
            separator = find_separator(text, expect_table=True)
            has_heading = any(URL_HEADING.fullmatch(line) for _, line in entries(text[:5000]))
            if not (separator or is_named_table or has_heading):
                raise
    with _naming(path):
        sheet = read_delimited(text, separator or NO_SEPARATOR)
    return choose_rows([sheet], str(path), selection)


def _plain_list(text: str, path: Path, is_named_table: bool) -> SeedList:
    rows = rows_from_lines(text, str(path))
    doubtful = [row for row in rows if re.search("[,;|]", row.text)]
    if not doubtful or not (is_named_table or len(doubtful) == len(rows)):
        return SeedList(tuple(rows))
    note = (
        f"{path}: line {doubtful[0].row} was read as one URL, with its commas or semicolons. "
        "If they separate columns, add a row of headings."
    )
    return SeedList(tuple(rows), (note,))
