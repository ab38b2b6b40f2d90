"""Media types: what a header declares, and what the first bytes show."""

import re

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
    "application/pdf": rb"\s*%PDF-",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "font/woff": rb"wOFF",
    "font/woff2": rb"wOF2",
    "application/rtf": rb"\{\\rtf",
    "application/zip": rb"PK\x03\x04",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/x-ole-storage": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
}
_SIGNED_TYPES = list(_SIGNATURES)
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
# These wrap many formats, so a declared type says more than the signature does.
_CONTAINERS = {"application/zip", "application/gzip", "application/x-ole-storage"}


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
        if signed not in _CONTAINERS or vague or declared.startswith("text/"):
            return signed
    elif (vague or _promises_binary(declared)) and _HTML_START.match(start):
        return "text/html"
    if not vague:
        return declared
    if _XML_START.match(start):
        return "text/html" if b"<html" in start.lower() else "application/xml"
    return "text/plain" if start and looks_like_text(start) else UNKNOWN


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


def _promises_binary(media_type: str) -> bool:
    if media_type.startswith(("application/vnd.openxmlformats", "application/vnd.oasis")):
        return True
    return media_type in _SIGNATURES or media_type in ("application/msword", "application/epub+zip")
