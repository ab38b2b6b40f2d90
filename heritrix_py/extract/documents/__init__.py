"""Turn a payload into a `Document`, by its media type."""

from collections.abc import Callable
from functools import partial

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.extract.documents.plain import extract_plain

Extractor = Callable[[bytes, str | None, str], Document | NoText]
"""Takes the decoded payload, the charset label from the HTTP headers, and the URL."""

_EXTRACTORS: dict[str, Extractor] = {
    "text/html": extract_html,
    "application/xhtml+xml": partial(extract_html, xhtml=True),
    "text/plain": extract_plain,
    "text/markdown": extract_plain,
    "text/csv": extract_plain,
    "text/tab-separated-values": extract_plain,
}


def has_text(media_type: str) -> bool:
    """Whether payloads of this type are worth loading for `extract_document`."""
    return media_type in _EXTRACTORS


def extract_document(body: bytes, media_type: str, charset_label: str | None, url: str) -> Document | NoText:
    """The text and structure of a payload, or the reason why it has none."""
    extractor = _EXTRACTORS.get(media_type)
    if extractor is None:
        return NoText(f"text is not extracted from {media_type}")
    document = extractor(body, charset_label, url)
    if isinstance(document, Document) and not (document.text or document.title or document.anchors):
        return NoText("it has no visible text")
    return document
