"""The report's building blocks. Whatever is not `Markup` is escaped on its way into a template.

Templates are format strings, because loading a template engine would add a tenth to a short crawl.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

MOST_ROWS = 100
_MOST_BARS = 12
_LONGEST_TEXT = 300
_TEMPLATES = Path(__file__).with_name("templates")
_PART = re.compile(r"^<!-- (\w+) -->\n", re.MULTILINE)
_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Section(NamedTuple):
    title: str
    body: Markup
    is_narrow: bool = False
    """It shares its row with another on a wide screen."""


class Amount(str):
    """A number with its unit, which a table sets to the right like a number."""

    __slots__ = ()


def template(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text("utf-8"))


@cache
def _parts() -> dict[str, Markup]:
    pieces = _PART.split(str(template("parts.html")))[1:]
    return {name: Markup(body.strip()) for name, body in zip(pieces[::2], pieces[1::2], strict=True)}


def part(name: str, /, **values: object) -> Markup:
    """Fill in one of the parts in parts.html."""
    return _parts()[name].format(**values)


def joined(pieces: Iterable[object]) -> Markup:
    return Markup("\n").join(map(_shown, pieces))


def _shown(value: object) -> str:
    """Text is cut to length, and loses any password in a URL and the marks that reorder a line."""
    if isinstance(value, Markup):
        return value
    text = f"{value:,}" if isinstance(value, int) else _CONTROLS.sub("\ufffd", _LOGIN.sub("", str(value)))
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def address(url: str, remark: str = "") -> Markup:
    """A URL on a line of its own. It is no link, so that reading the report contacts nobody."""
    return part("address", url=_shown(url), remark=remark)


def note(text: str) -> Markup:
    return part("note", text=text)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]], total: int = 0) -> Markup:
    """A table that says so if it holds fewer rows than `total`. Numbers are set to the right."""
    kinds = ["number" if isinstance(value, int | Amount) else "text" for value in rows[0]]
    columns = list(zip(headings, kinds, strict=True))
    head = joined(part("heading", text=text, kind=kind) for text, kind in columns)
    body = joined(_row(columns, row) for row in rows)
    cap = note(f"Only {len(rows):,} of {total:,} are listed here.") if total > len(rows) else ""
    whole = part("table", head=head, body=body)
    return joined([part("folded", count=len(rows), body=whole) if len(rows) > _MOST_BARS else whole, cap])


def _row(columns: Sequence[tuple[str, str]], values: Sequence[object]) -> Markup:
    cells = zip(columns, values, strict=True)
    return part("row", cells=joined(part("cell", label=c[0], kind=c[1], value=_shown(v)) for c, v in cells))


def bars(rows: Iterable[tuple[str, int, str]]) -> Markup:
    """A bar chart of (label, count, tone), largest first, in which the smallest are summed."""
    shown: list[tuple[str, int, str]] = []
    others = rest = 0
    for row in rows:
        if len(shown) < _MOST_BARS:
            shown.append(row)
        else:
            others, rest = others + 1, rest + row[1]
    if others:
        shown.append((f"{others:,} more, together", rest, "quiet"))
    most = max(count for _, count, _ in shown)
    drawn = (
        part("bar", label=_shown(label), count=count, share=max(100 * count / most, 0.6), tone=tone)
        for label, count, tone in shown
    )
    return part("bars", bars=joined(drawn))
