"""The reader view: a page's main text, or a document's text page by page."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from starlette.responses import Response

from heritrix_py.extract.document import Document, NoText
from heritrix_py.text.tokens import find_terms
from replay.history.texts import main_text, whole_text
from replay.resolution import resolve_capture
from replay.views.choosing import asked_moment, asked_query, asked_url
from replay.views.context import Context
from replay.views.missing import not_captured

MOST_CHARACTERS = 3_000_000
_MOST_HIGHLIGHTS = 200
"""In one paragraph."""

# The sign that documentation puts after a heading, for a link to it.
_PERMALINK = " ¶"
_TABLE_RULE = re.compile(r"[|\s-]+")

Parts = list[tuple[str, bool]]
"""A text as (piece, is it highlighted) pairs."""


class Block(NamedTuple):
    """A paragraph or a heading, or with `rows`, a table."""

    parts: Parts
    rows: list[list[Parts]]
    is_heading: bool = False


def read(context: Context) -> Response:
    """With `whole`, a web page keeps its menus and margins."""
    url = asked_url(context)
    found = resolve_capture(context.library.captures, url, asked_moment(context), for_reader=True)
    if found.capture is None:
        return not_captured(context, url, found)
    query, terms = asked_query(context)
    whole = whole_text(context.library, found.capture)
    document = whole if isinstance(whole, Document) else Document("", "")
    main = None if context.flag("whole") else main_text(context.library, found.capture)
    text = main.text if main else document.text
    title = ((main and main.title) or document.title).rstrip(_PERMALINK)
    headings = {
        line.rstrip(_PERMALINK)
        for start, end in document.headings
        for line in document.text[start:end].splitlines()
    }
    starts = [start for start in document.pages if start < MOST_CHARACTERS] or [0]
    pages = [text[start:end] for start, end in pairwise([*starts, MOST_CHARACTERS])]
    if not document.pages:
        pages[0] = pages[0].removeprefix(f"{title}\n")
    return context.html(
        "reader.html",
        capture=found.capture,
        query=query,
        title=title,
        main=main,
        is_whole=context.flag("whole"),
        language=document.language,
        pages=[list(_blocks(page, headings, terms, bool(main))) for page in pages],
        has_pages=bool(document.pages),
        is_cut=len(text) > MOST_CHARACTERS,
        problem=whole.reason if isinstance(whole, NoText) and not main else None,
    )


def _blocks(text: str, headings: set[str], terms: list[tuple[str, ...]], has_tables: bool) -> Iterator[Block]:
    """Main text writes a table's rows as `| one | two |`."""
    lines = filter(str.strip, text.splitlines())
    for is_table, some in groupby(lines, lambda line: has_tables and line[0] == line[-1] == "|"):
        if is_table:
            rows = (line[1:-1].split("|") for line in some if not _TABLE_RULE.fullmatch(line))
            yield Block([], [[_parts(cell.strip(), terms) for cell in row] for row in rows])
        else:
            yield from (Block(_parts(line, terms), [], line.rstrip(_PERMALINK) in headings) for line in some)


def _parts(line: str, terms: list[tuple[str, ...]]) -> Parts:
    parts, done = [], 0
    for start, end in _matches(line, terms, {word for run in terms for word in run}) if terms else ():
        if start >= done:
            parts += [(line[done:start], False), (line[start:end], True)]
            done = end
    return [*parts, (line[done:], False)]


def _matches(line: str, terms: list[tuple[str, ...]], words: set[str]) -> Iterator[tuple[int, int]]:
    """Where a line has one of the runs of terms; the longest, if several start together."""
    found = {
        number: (term, start, end) for term, start, end, number in find_terms(line, words, _MOST_HIGHLIGHTS)
    }
    for number, (_, start, _) in found.items():
        lengths = [
            len(run)
            for run in terms
            if run and all(found.get(place, ("",))[0] == term for place, term in enumerate(run, number))
        ]
        if lengths:
            yield start, found[number + max(lengths) - 1][2]
