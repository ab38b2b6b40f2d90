"""Media types: what a header declares, and what the first bytes show."""

import re
from functools import lru_cache

UNKNOWN = "application/octet-stream"
SNIFF_BYTES = 1024

_MEDIA_TYPE = re.compile(r"\s*[\"']?([\w!#$&^.+-]{1,127}/[\w!#$&^.+-]{1,127})", re.ASCII)
_CHARSET = re.compile(r"[;,\s]charset\s*=\s*[\"']?([^\s\"';,]+)", re.IGNORECASE)
_SAYS_NOTHING = {
    "",
    UNKNOWN,
    "application/binary",
    "application/download",
    "application/force-download",
    "application/unknown",
    "application/x-download",
    "binary/octet-stream",
    "content/unknown",
    "unknown/unknown",
}
_SCRIPT_TYPE = re.compile(r"(?:text|application)/(?:x-)?(?:javascript|ecmascript|jscript)[\d.]*")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x19\x1c-\x1f]")
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|!--|(?:html|head|script|iframe|h1|div|font|table|a|style|title"
    rb"|b|body|br|p|meta|frameset)[\s>])",
    re.IGNORECASE,
)
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml")
_SIGNATURES = {
    "application/pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "font/woff": rb"wOFF",
    "font/woff2": rb"wOF2",
    "application/rtf": rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    "application/zip": rb"PK\x03\x04",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/x-ole-storage": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
}
_SIGNED_TYPES = list(_SIGNATURES)
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
# These wrap many formats, so a declared type says more than the signature does.
_CONTAINERS = {"application/zip", "application/gzip", "application/x-ole-storage"}
_ZIP_TYPES = {"application/zip", "application/x-zip", "application/x-zip-compressed"}
_NAMES_NO_PACKAGE = {*_ZIP_TYPES, "application/pdf", "application/xml", "application/json"}
_OFFICE = (
    "application/epub",
    "application/excel",
    "application/msexcel",
    "application/mspowerpoint",
    "application/msword",
    "application/rtf",
    "application/vnd.ms-excel",
    "application/vnd.ms-office",
    "application/vnd.ms-powerpoint",
    "application/vnd.ms-word",
    "application/vnd.oasis.opendocument",
    "application/vnd.openxmlformats",
    "application/x-msexcel",
)
_PDF_HEADER = re.compile(rb"%PDF-\d\.\d[ \t]*[\r\n]+(% ?[\x80-\xff]{4})?")
_QUOTING = re.compile(rb"<(?:pre|code|textarea)[\s>]", re.IGNORECASE)
_MIMETYPE_MEMBER = re.compile(
    rb"PK\x03\x04.{26}mimetype(application/(?:epub\+zip|vnd\.oasis\.opendocument\.[a-z-]+))PK", re.DOTALL
)
_OFFICE_MEMBER = re.compile(rb"PK\x03\x04.{26}(word|xl|ppt)/", re.DOTALL)
_OFFICE_FOLDERS = {
    b"word": "wordprocessingml.document",
    b"xl": "spreadsheetml.sheet",
    b"ppt": "presentationml.presentation",
}


@lru_cache(maxsize=64)
def parse_content_type(value: str | None) -> tuple[str, str | None]:
    """The lower-case media type ("" if there is none) and the charset label of a Content-Type value."""
    media_type = _MEDIA_TYPE.match(value or "")
    charset = _CHARSET.search(value or "")
    return media_type[1].lower() if media_type else "", charset[1] if charset else None


def sniff_media_type(first_bytes: bytes, declared: str) -> str:
    """The type of a decoded payload. A file signature overrules the server; so does HTML sent as a PDF."""
    start = first_bytes[:SNIFF_BYTES]
    vague = declared in _SAYS_NOTHING
    if signature := _SIGNATURE.match(start):
        signed = _SIGNED_TYPES[(signature.lastindex or 1) - 1]
        if signed not in _CONTAINERS:
            return signed
        if vague or declared in _NAMES_NO_PACKAGE or declared.startswith("text/"):
            return _packaged_type(start) or signed
        return declared
    if _is_pdf_after_junk(start, vague or declared == "application/pdf"):
        return "application/pdf"
    if not (vague or _promises_binary(declared)):
        return declared
    if _HTML_START.match(start):
        return "text/html"
    if _XML_START.match(start):
        return "text/html" if b"<html" in start.lower() else "application/xml"
    # Servers label CSV as Excel and plain text as Word, so that those programs open them.
    if (vague or declared.startswith(_OFFICE)) and start and looks_like_text(start):
        return "text/plain"
    return UNKNOWN if vague else declared


def _is_pdf_after_junk(start: bytes, expected: bool) -> bool:
    """A page may quote a PDF's first lines, so an unexpected one must also have their binary comment."""
    header = _PDF_HEADER.search(start)
    if header is None:
        return False
    return expected or (bool(header[1]) and not _QUOTING.search(start, 0, header.start()))


def _packaged_type(start: bytes) -> str | None:
    """The type that a ZIP's first members give away, if they do."""
    if named := _MIMETYPE_MEMBER.match(start):
        return named[1].decode()
    folder = _OFFICE_MEMBER.search(start) if b"[Content_Types].xml" in start or b"_rels/" in start else None
    return f"application/vnd.openxmlformats-officedocument.{_OFFICE_FOLDERS[folder[1]]}" if folder else None


def looks_like_text(first_bytes: bytes) -> bool:
    start = first_bytes[:SNIFF_BYTES]
    return start.startswith((b"\xff\xfe", b"\xfe\xff")) or not _BINARY_BYTE.search(start)


def is_html(media_type: str) -> bool:
    return media_type in ("text/html", "application/xhtml+xml")


def is_css(media_type: str) -> bool:
    return media_type == "text/css"


def is_script(media_type: str) -> bool:
    return bool(_SCRIPT_TYPE.fullmatch(media_type))


def is_xml(media_type: str) -> bool:
    return media_type in ("text/xml", "application/xml") or media_type.endswith("+xml")


def is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json", "/x-json", "/x-ndjson", "/jsonl"))


def may_be_office(media_type: str) -> bool:
    """Whether this is an office format, RTF or EPUB, or a container that may turn out to be one."""
    return media_type.startswith(_OFFICE) or media_type in (*_ZIP_TYPES, "application/x-ole-storage")


def _promises_binary(media_type: str) -> bool:
    return media_type in _SIGNATURES or media_type.startswith(_OFFICE)
