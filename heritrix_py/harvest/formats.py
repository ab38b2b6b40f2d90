"""File extensions and media types, and whether a response is the document that it claims to be."""

import hashlib
import mimetypes
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import Content
from heritrix_py.web.media import SNIFF_BYTES, is_html, is_json, is_xml, looks_like_text, parse_content_type
from heritrix_py.web.urls import split

PDF = "application/pdf"
_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."
_BINARY = {
    "pdf": PDF,
    "docx": _OOXML + "wordprocessingml.document",
    "xlsx": _OOXML + "spreadsheetml.sheet",
    "pptx": _OOXML + "presentationml.presentation",
    "odt": _ODF + "text",
    "ods": _ODF + "spreadsheet",
    "odp": _ODF + "presentation",
    "epub": "application/epub+zip",
    "zip": "application/zip",
    "gz": "application/gzip",
    "png": "image/png",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
}
_TYPES = _BINARY | {
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "rtf": "application/rtf",
    "xml": "application/xml",
    "txt": "text/plain",
    "html": "text/html",
}
_EXTENSIONS = {media_type: extension for extension, media_type in _TYPES.items()}
# A table of its own leaves out what the system has registered, so names are alike on every machine.
_STANDARD = mimetypes.MimeTypes()
_TAIL = 65536


class Body(NamedTuple):
    """A decoded payload's SHA-256 and size, and why it is not a whole document, if it is not."""

    sha256: str
    size: int
    problem: str


def type_of_extension(extension: str) -> str:
    """The media type of "pdf" or ".pdf"; empty if it is unknown."""
    extension = extension.lower().lstrip(".")
    return _TYPES.get(extension) or _STANDARD.types_map[True].get(f".{extension}", "")


def extension_of_type(media_type: str) -> str:
    return _EXTENSIONS.get(media_type) or (_STANDARD.guess_extension(media_type) or "").lstrip(".")


def type_named_by(url: str) -> str:
    """The media type that an address suggests."""
    _, dot, extension = split(url).path.rpartition("/")[2].partition(";")[0].rpartition(".")
    return type_of_extension(extension) if dot else ""


def declared_type(content: Content) -> str:
    return parse_content_type(content.headers.get("content-type"))[0]


def inspect(capture: Capture, content: Content) -> Body:
    """Read a payload through. Raises `UnreadableCapture` if its record is damaged."""
    digest, size, start, tail = hashlib.sha256(), 0, b"", b""
    for chunk in content.chunks():
        digest.update(chunk)
        size += len(chunk)
        start += chunk[: SNIFF_BYTES - len(start)]
        tail = (tail + chunk)[-_TAIL:]
    return Body(digest.hexdigest(), size, _flaw(capture, content, start, tail))


def _flaw(capture: Capture, content: Content, start: bytes, tail: bytes) -> str:
    if capture.truncated or content.problem:
        return f"the file is incomplete ({capture.truncated or content.problem})"
    if content.status == 206:
        return "the file is incomplete (the server sent only a part)"
    if not start:
        return "the file is empty"
    if content.media_type != PDF:
        return ""
    if b"%PDF-" not in start:
        return "the server sent something else in place of the PDF"
    # Without a declared length, only the format's own ending shows that all of it arrived.
    has_length = "content-length" in content.headers or "transfer-encoding" in content.headers
    if b"%%EOF" not in tail and (not has_length or b" obj" in start):
        return "the file is incomplete (the PDF has no ending)"
    return ""


def impostor(content: Content, promised: list[str]) -> str:
    """Why a response is not of a type that its addresses or its header promise; empty if it is."""
    actual = content.media_type
    is_message = is_html(actual) or is_json(actual) or is_xml(actual) or actual == "text/plain"
    for promise in filter(None, promised):
        is_data = promise in _TYPES.values() or promise == "text/csv"
        if is_html(actual) and is_data and not is_html(promise) and not is_xml(promise):
            return f"the server sent a web page in place of the {extension_of_type(promise).upper()} file"
        if is_message and promise in _BINARY.values() and looks_like_text(content.read(SNIFF_BYTES)):
            return f"the server sent a message in place of the {extension_of_type(promise).upper()} file"
    return ""
