"""Documents from HTML.

Text that only a style sheet or an attribute hides is kept: on a live page, a click usually reveals it.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from heritrix_py.extract.document import Anchor, Document
from heritrix_py.extract.documents.flow import Flow, read_flow, tidy
from heritrix_py.extract.documents.markup import simplify
from heritrix_py.extract.documents.periphery import find_peripheral, role_of
from heritrix_py.extract.documents.spans import merge_spans
from heritrix_py.extract.references import LinkKind, Syntax, place
from heritrix_py.extract.scanner.resolving import resolve_all
from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.urls import resolve

MAX_TITLE = 1000
MAX_ANCHOR_TEXT = 300
_MAX_BASE = 2048
"""A longer <base> is ignored, because every link on the page would repeat it."""

_LINK = place("a/@href", LinkKind.NAVIGATION, Syntax.HTML)
_LANGUAGE = re.compile(r"\s*([a-z]{2,3}(?:-[a-z0-9]{1,8}){0,4})\s*(?:,|$)")


def extract_html(body: bytes, charset_label: str | None, url: str, xhtml: bool = False) -> Document:
    """The title, text, structure and links of a page."""
    charset = sniff_charset(body, charset_label, "application/xhtml+xml" if xhtml else "text/html")
    markup = simplify(decode_text(body, charset).encode("utf-8", "replace"), xhtml)
    root = LexborHTMLParser(markup).root
    assert root is not None  # The parser supplies <html> when the page has none.
    flow = read_flow(root, role_of)
    title = next((tidy(node.text()) for node in flow.metadata if node.tag == "title"), "")
    text = flow.text
    if len(title) > MAX_TITLE:  # Its end tag is missing, and it has swallowed the page.
        title, text = title[:MAX_TITLE].rstrip(), f"{text}\n{title}".lstrip()
    return Document(
        title=title,
        text=text,
        headings=merge_spans(flow.headings),
        peripheral=find_peripheral(flow),
        anchors=_anchors(flow, url, charset),
        language=_language(root, flow),
    )


def _anchors(flow: Flow, url: str, charset: str) -> tuple[Anchor, ...]:
    base = _base(flow, url, charset)
    if base == url == resolve(url):
        targets = resolve_all([(0, 0, href, _LINK) for href, _, _ in flow.links], base, charset)
    else:
        # `resolve_all` needs a base in normal form, and passes over "#top", which here leads elsewhere.
        known = {href: resolve(href, base, charset) for href in {href for href, _, _ in flow.links}}
        targets = [known[href] for href, _, _ in flow.links]
    return flow.anchors(targets, url, MAX_ANCHOR_TEXT, Anchor)


def _base(flow: Flow, url: str, charset: str) -> str:
    for node in flow.metadata:
        if node.tag == "base" and "href" in node.attributes:
            base = resolve(node.attributes["href"] or "", url, charset)
            return base if base and len(base) <= _MAX_BASE else url
    return url


def _language(root: LexborNode, flow: Flow) -> str | None:
    for declared in _declared_languages(root, flow):
        if declared and (match := _LANGUAGE.match(declared.lower().replace("_", "-"))):
            return match[1]
    return None


def _declared_languages(root: LexborNode, flow: Flow) -> Iterator[str | None]:
    yield root.attributes.get("lang")
    yield root.attributes.get("xml:lang")
    for node in flow.metadata:
        attributes = node.attributes
        if (attributes.get("http-equiv") or "").lower() == "content-language":
            yield attributes.get("content")
