"""Turn a payload into a `Document`, by its media type."""

from collections.abc import Callable
from functools import partial

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents.assembly import Refusal
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.extract.documents.plain import extract_plain
from heritrix_py.extract.documents.structured import extract_json, extract_xml, is_sitemap
from heritrix_py.web.media import is_json, is_xml, may_be_office

Extractor = Callable[[bytes, str | None, str], Document | NoText]
"""Takes the decoded payload, the charset label from the HTTP headers, and the URL."""


# These two load large libraries, which most commands and most workers never need.
def _extract_pdf(body: bytes, charset_label: str | None, url: str) -> Document:
    from heritrix_py.extract.documents.pdf import read_pdf

    return read_pdf(body, url)


def _extract_office(body: bytes, charset_label: str | None, url: str) -> Document:
    from heritrix_py.extract.documents.office import read_office

    return read_office(body, url)


_EXTRACTORS: dict[str, Extractor] = {
    "text/html": extract_html,
    "application/xhtml+xml": partial(extract_html, xhtml=True),
    "text/plain": extract_plain,
    "text/markdown": extract_plain,
    "text/csv": extract_plain,
    "text/tab-separated-values": extract_plain,
    "application/pdf": _extract_pdf,
}


def has_text(media_type: str) -> bool:
    """Whether payloads of this type are worth loading for `extract_document`."""
    return _extractor_for(media_type) is not None


def extract_document(body: bytes, media_type: str, charset_label: str | None, url: str) -> Document | NoText:
    """The text and structure of a payload, or the reason why it has none."""
    extractor = _extractor_for(media_type)
    if extractor is None:
        return NoText(f"text is not extracted from {media_type}")
    if is_sitemap(body):
        return NoText("it is a sitemap")
    try:
        document = extractor(body, charset_label, url)
    except Refusal as refusal:
        return NoText(str(refusal))
    if isinstance(document, Document) and not (document.text or document.title or document.anchors):
        return NoText("it has no visible text")
    return document


def _extractor_for(media_type: str) -> Extractor | None:
    if media_type in _EXTRACTORS:
        return _EXTRACTORS[media_type]
    if is_xml(media_type) and not media_type.startswith("image/"):
        return extract_xml
    if is_json(media_type):
        return extract_json
    return _extract_office if may_be_office(media_type) else None
