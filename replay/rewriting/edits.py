"""From what the scanner found to the bytes that replace it."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import quote

from heritrix_py.extract.references import Findings, Place, Reference, Syntax
from heritrix_py.web.urls import resolve
from replay.rewriting.mappings import Form, UrlMapping

Edit = tuple[int, int, bytes]
"""The start and end of a span, and the ASCII that takes its place."""

_TRIMMED = "".join(map(chr, range(0x21)))
_DROPPED = re.compile(r"[\t\n\r]")
_ABSOLUTE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|[/\\]{2}")
# Most references: any steps up, then a path and a query with nothing in them to think about.
_SIMPLE = re.compile(r"((?:\.\./)*+)(?:[\w-][\w.+,=@~-]*+/?)++(?:[?#]|\Z)")
_NOT_IN_URLS = re.compile(r"[^!-~]+")
_SPECIAL_IN_HTML = re.compile(r"[&\"'<>\s]")
_SPECIAL_IN_CSS = re.compile(r"[\\\"'()<]")
_HTML_ESCAPES = {"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
_LONGEST_REMEMBERED = 400

_remembered_resolve = lru_cache(maxsize=16384)(resolve)


def edits_for(found: Findings, codec: str, mapping: UrlMapping) -> list[Edit]:
    """The edits that map a document's references and lift its restraints, in no order."""
    edits = [(start, end, _escape('""', syntaxes)) for start, end, syntaxes in found.restraints]
    for base, references in found.groups:
        edits += _mapped(references, base, codec, mapping)
    return edits


def _mapped(references: list[Reference], base: str | None, codec: str, mapping: UrlMapping) -> Iterator[Edit]:
    depth = base.partition("?")[0].count("/") - len("///") if base else 0
    kept = [form for form in Form if mapping.keeps(form)]
    replacements: dict[tuple[str, Place], bytes | None] = {}
    for start, end, text, place in references:
        if form_of(text, depth) in kept:
            continue
        if (text, place) not in replacements:
            replacements[text, place] = _replacement(text, place, base, codec, mapping)
        if replacement := replacements[text, place]:
            yield start, end, replacement


def form_of(reference: str, depth: int) -> Form:
    """The form of a reference in a document that lies `depth` folders below its site's root."""
    if simple := _SIMPLE.match(reference):
        return Form.RELATIVE if simple.end(1) <= depth * len("../") else Form.ROOTED
    reference = _clean(reference)
    if _ABSOLUTE.match(reference):
        return Form.ABSOLUTE
    path = reference.partition("#")[0].partition("?")[0].replace("\\", "/")
    if path.startswith("/"):
        return Form.ROOTED
    for segment in path.lower().replace("%2e", ".").split("/"):
        depth += -1 if segment == ".." else segment != "."
        if depth < 0:
            return Form.ROOTED
    return Form.RELATIVE


def _clean(reference: str) -> str:
    """Without the white space that the URL standard ignores."""
    return _DROPPED.sub("", reference.strip(_TRIMMED))


def _replacement(text: str, place: Place, base: str | None, codec: str, mapping: UrlMapping) -> bytes | None:
    reference = _clean(text)
    if not reference or reference[0] == "#":
        return None
    if reference.startswith(("http://", "https://")):
        base = None
    url = (_remembered_resolve if len(reference) <= _LONGEST_REMEMBERED else resolve)(reference, base, codec)
    replacement = url and mapping.replace(text, url, place.kind)
    if not replacement:
        return None
    if "#" in reference:
        replacement += reference[reference.index("#") :]
    return _escape(_NOT_IN_URLS.sub(_percent_encode, replacement), place.syntaxes)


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
