"""Documents from HTML.

Text that only a style sheet or an attribute hides is kept: on a live page, a click usually reveals it.
So is that in `<noframes>`, which is all that a frameset has to say.
"""

import re
from collections.abc import Iterator

from heritrix_py.extract.document import Anchor, Document
from heritrix_py.extract.documents.anchors import anchors_of
from heritrix_py.extract.documents.flow import Flow
from heritrix_py.extract.documents.markup import read_flow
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
    flow = read_flow(_in_utf8(body, charset), role_of, xhtml)
    title, text = flow.title or "", flow.text
    if len(title) > MAX_TITLE:  # Its end tag is missing, and it has swallowed the page.
        title, text = title[:MAX_TITLE].rstrip(), f"{text}\n{title}".lstrip()
    headings = merge_spans(flow.headings)
    return Document(
        title=title,
        text=text,
        headings=headings,
        peripheral=find_peripheral(flow, headings),
        anchors=_anchors(flow, url, charset),
        language=_language(flow),
    )


def _in_utf8(body: bytes, charset: str) -> bytes:
    page = decode_text(body, charset)
    return body if charset == "utf-8" and "\ufffd" not in page else page.encode("utf-8", "replace")


def _anchors(flow: Flow, url: str, charset: str) -> tuple[Anchor, ...]:
    base = _base(flow, url, charset)
    # `resolve_all` remembers its answers. It needs a base in normal form, and passes over "#top".
    is_usual = base == url == resolve(url)

    def target_of(href: str) -> str | None:
        if is_usual:
            return resolve_all([(0, 0, href, _LINK)], base, charset)[0]
        return resolve(href, base, charset)

    return anchors_of(flow, target_of, url, MAX_ANCHOR_TEXT)


def _base(flow: Flow, url: str, charset: str) -> str:
    for tag, attributes in flow.metadata:
        if tag == "base" and "href" in attributes:
            base = resolve(attributes["href"], url, charset)
            return base if base and len(base) <= _MAX_BASE else url
    return url


def _language(flow: Flow) -> str | None:
    for declared in _declared_languages(flow):
        if declared and (match := _LANGUAGE.match(declared.lower().replace("_", "-"))):
            return match[1]
    return None


def _declared_languages(flow: Flow) -> Iterator[str | None]:
    for tag, attributes in flow.metadata:
        if tag == "html":
            yield from (attributes.get("lang"), attributes.get("xml:lang"))
        elif attributes.get("http-equiv", "").lower() == "content-language":
            yield attributes.get("content")
