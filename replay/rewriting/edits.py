"""From what the scanner found to the bytes that replace it."""

import json
import re
from collections.abc import Callable
from urllib.parse import quote

from heritrix_py.extract.references import Findings, Reference, Syntax
from heritrix_py.extract.scanner.resolving import cleaned, resolve_all, select_forms
from replay.rewriting.mappings import Form, UrlMapping

Edit = tuple[int, int, bytes]
"""The start and end of a span, and the ASCII that takes its place."""

# Anything but printable ASCII, and quotes, brackets and the backslash. "&" has a quicker way.
_NEEDS_ESCAPING = re.compile(r"[^!#-&*-;=?-\[\]-~]").search
_NOT_IN_URLS = re.compile(r"[^!-~]+")
_SPECIAL_IN_HTML = re.compile(r"[&\"'<>\s]")
_SPECIAL_IN_CSS = re.compile(r"[\\\"'()<]")
_HTML = Syntax.HTML
_HTML_ESCAPES = {"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}


def edits_for(found: Findings, codec: str, mapping: UrlMapping) -> list[Edit]:
    """The edits that map a document's references and lift its restraints, in no order."""
    edits = [(start, end, _escape('""', syntaxes)) for start, end, syntaxes in found.restraints]
    for base, references in found.groups:
        edits += _mapped(references, base, codec, mapping)
    return edits


def _mapped(references: list[Reference], base: str | None, codec: str, mapping: UrlMapping) -> list[Edit]:
    changing = select_forms(
        references,
        base,
        relative=not mapping.keeps(Form.RELATIVE),
        rooted=not mapping.keeps(Form.ROOTED),
        absolute=not mapping.keeps(Form.ABSOLUTE),
    )
    edits = []
    replace = mapping.replace
    for (start, end, text, place), url in zip(changing, resolve_all(changing, base, codec), strict=True):
        if url is None or not (replacement := replace(text, url, place.kind)):
            continue
        if "#" in text:
            replacement += cleaned(text[text.index("#") :])
        if _NEEDS_ESCAPING(replacement):
            written = _escape(_NOT_IN_URLS.sub(_percent_encode, replacement), place.syntaxes)
        elif "&" in replacement:
            written = replacement.replace("&", "&" + "amp;" * place.syntaxes.count(_HTML)).encode()
        else:
            written = replacement.encode()
        edits.append((start, end, written))
    return edits


def _percent_encode(run: re.Match[str]) -> str:
    return quote(run[0], errors="replace")


def _escape(text: str, syntaxes: tuple[Syntax, ...]) -> bytes:
    """Each escape is right between any quotes or none, so the page's own quoting can stay."""
    for syntax in syntaxes:
        text = _ESCAPERS[syntax](text)
    return text.encode("ascii")


def _escape_html(text: str) -> str:
    return _SPECIAL_IN_HTML.sub(lambda found: _HTML_ESCAPES.get(found[0]) or f"&#{ord(found[0])};", text)


def _escape_css(text: str) -> str:
    return _SPECIAL_IN_CSS.sub(lambda found: f"\\{ord(found[0]):x} ", text)


def _escape_json(text: str) -> str:
    return json.dumps(text)[1:-1].replace("<", "\\u003c")


_ESCAPERS: dict[Syntax, Callable[[str], str]] = {
    Syntax.HTML: _escape_html,
    Syntax.CSS: _escape_css,
    Syntax.JSON: _escape_json,
}
