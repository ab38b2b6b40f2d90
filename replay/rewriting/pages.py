"""Rewrite whole documents. The result is in the body's own charset: serve it under the same label."""

from operator import itemgetter

from heritrix_py.extract.references import Findings
from heritrix_py.extract.scanner.css import scan_css
from heritrix_py.extract.scanner.html import scan_html
from heritrix_py.extract.scanner.source import Source
from heritrix_py.web.charsets import label_for
from replay.rewriting.edits import Edit, edits_for
from replay.rewriting.mappings import UrlMapping

# Browsers are sure to see a charset declaration only this near the start.
_PRESCAN_BYTES = 1024


def rewrite_html(
    body: bytes,
    url: str,
    charset_label: str | None,
    mapping: UrlMapping,
    head_insert: bytes = b"",
    *,
    xml: bool = False,
) -> bytes:
    """Rewrite a page, and put the ASCII markup `head_insert` before its first script.

    `xml` is for a page served as XHTML.
    """
    source = Source(body, charset_label, "application/xhtml+xml" if xml else "text/html")
    found = scan_html(source.data, url, xml)
    edits = edits_for(found, source.codec, mapping)
    if not xml and _displaces_charset(found, edits, head_insert):
        head_insert = f'<meta charset="{label_for(source.codec)}">'.encode() + head_insert
    if head_insert:
        edits.append((found.head, found.head, head_insert))
    return _splice(source, edits)


def rewrite_css(body: bytes, url: str, charset_label: str | None, mapping: UrlMapping) -> bytes:
    """Rewrite a style sheet."""
    source = Source(body, charset_label, "text/css")
    return _splice(source, edits_for(scan_css(source.data, url), source.codec, mapping))


def rewrite_svg(body: bytes, url: str, charset_label: str | None, mapping: UrlMapping) -> bytes:
    """Rewrite an SVG file."""
    source = Source(body, charset_label, "image/svg+xml")
    return _splice(source, edits_for(scan_html(source.data, url, xml=True), source.codec, mapping))


def _displaces_charset(found: Findings, edits: list[Edit], head_insert: bytes) -> bool:
    if found.charset_tag is None:
        return False
    limit = found.charset_tag[1]
    growth = len(head_insert) + sum(len(text) - (end - start) for start, end, text in edits if start < limit)
    return limit <= _PRESCAN_BYTES < limit + growth


def _splice(source: Source, edits: list[Edit]) -> bytes:
    """Apply edits whose spans don't overlap."""
    edits.sort(key=itemgetter(0))
    if source.data is not source.body:
        offsets = source.locate(offset for edit in edits for offset in edit[:2])
        edits = [(next(offsets), next(offsets), source.encode(text)) for _, _, text in edits]
    body, position = source.body, 0
    pieces = []
    for start, end, text in edits:
        pieces.append(body[position:start])
        pieces.append(text)
        position = end
    pieces.append(body[position:])
    return b"".join(pieces)
