"""The text of a capture, for reading and comparing."""

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document, has_text
from heritrix_py.extract.documents.assembly import Refusal
from heritrix_py.extract.documents.main_text import MainText, extract_main
from heritrix_py.web.media import is_html, is_json, is_xml
from indexer.errors import NotIndexed
from replay.library import Library

LARGEST_PAGE = 8 * 1024 * 1024
"""Of a larger one, only the text that the index stored is shown."""
_UNREADABLE = NoText("its record cannot be read")


def is_document(media_type: str) -> bool:
    """Whether this is a PDF or the like: a file that has text, but that a browser's frame won't show."""
    is_plain = (
        media_type.startswith("text/") or is_html(media_type) or is_xml(media_type) or is_json(media_type)
    )
    return has_text(media_type) and not is_plain


def whole_text(library: Library, capture: Capture) -> Document | NoText:
    """All of a capture's text. Documents are never parsed here: one bad file must not stop the server."""
    if not has_text(capture.media_type):
        return NoText(f"text is not extracted from {capture.media_type or 'a file of unknown type'}")
    if is_document(capture.media_type):
        return _stored_text(library, capture)
    try:
        content = load_content(library.captures, capture)
        body = content.read(LARGEST_PAGE + 1)
    except UnreadableCapture:
        return _UNREADABLE
    if len(body) > LARGEST_PAGE:
        return _stored_text(library, capture)
    return extract_document(body, capture.media_type, content.charset, capture.url)


def main_text(library: Library, capture: Capture) -> MainText | None:
    """A web page without its menus and margins. None if it is no web page, or has no such text."""
    if not is_html(capture.media_type):
        return None
    try:
        content = load_content(library.captures, capture)
        body = content.read(LARGEST_PAGE + 1)
        return extract_main(body, content.charset, capture.url) if len(body) <= LARGEST_PAGE else None
    except (UnreadableCapture, Refusal):
        return None


def _stored_text(library: Library, capture: Capture) -> Document | NoText:
    try:
        document = library.searcher.document(capture.url, capture.timestamp)
    except NotIndexed:
        return NoText("the collection's text is not indexed yet")
    return document or NoText("the index holds no text for it")
