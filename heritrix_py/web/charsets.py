"""Which encoding a text is in: its byte order mark, then its header, then its own word, then detection."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache

import webencodings

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Browsers read these names as the supersets that pages really use.
_CODECS = {
    "big5": "big5hkscs",
    "euc-kr": "cp949",
    "gbk": "gb18030",
    "iso-2022-jp": "iso2022_jp_ext",
    "shift_jis": "cp932",
    "x-user-defined": "cp1252",
}
_LABELS = {
    "big5hkscs": "big5",
    "cp874": "windows-874",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "euc_jp": "euc-jp",
    "iso2022_jp_ext": "iso-2022-jp",
    "iso2022_kr": "iso-2022-kr",
    "iso8859-16": "iso-8859-16",
    "mac-cyrillic": "x-mac-cyrillic",
    "mac-roman": "macintosh",
    "utf-16-be": "utf-16be",
    "utf-16-le": "utf-16le",
}
# The standard's prescan stops at 1 KB, but browsers start again when they meet a later declaration.
_DECLARATION_WINDOW = 16 * 1024
_DETECTION_WINDOW = 128 * 1024
_META = re.compile(rb"<!--.*?(?:-->|\Z)|<meta[\s/]([^>]*)", re.IGNORECASE | re.DOTALL)
_META_CHARSET = re.compile(rb"charset\s*=\s*[\"']?\s*([\w:.-]+)", re.IGNORECASE)
_META_ABOUT_SOMETHING_ELSE = re.compile(rb"(?:^|\s)(?:name|property)\s*=(?!\s*[\"']?content-type)", re.I)
_XML_DECLARATION = re.compile(rb"\s*<\?xml[^>]*?encoding\s*=\s*[\"']([\w:.-]+)")
_CSS_DECLARATION = re.compile(rb'@charset "([\w:.-]+)";')
_ISO_2022_JP = re.compile(rb"\x1b\$[B@]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")


def sniff_charset(body: bytes, declared_label: str | None = None, media_type: str = "text/html") -> str:
    """The name of the Python codec that reads `body`. A label that names no encoding is passed over."""
    for mark, codec in _BYTE_ORDER_MARKS:
        if body.startswith(mark):
            return codec
    return codec_for(declared_label or "") or _declared_inside(body, media_type) or _detect(body)


def decode_text(body: bytes, codec: str) -> str:
    """Decode without the byte order mark, and with a replacement character for each invalid sequence."""
    return body.decode(codec, "replace").removeprefix("\ufeff")


@lru_cache(maxsize=256)
def codec_for(label: str) -> str | None:
    """The codec for a label of the WHATWG Encoding standard, or None."""
    label = label.strip(" \t\"'").lower()
    if label == "iso-2022-kr":
        return "iso2022_kr"
    encoding = webencodings.lookup(label) if label.isascii() else None
    if encoding is None or encoding.name == "replacement":
        return None
    return _CODECS.get(encoding.name) or codecs.lookup(encoding.codec_info.name).name


def label_for(codec: str) -> str:
    """The label by which browsers know a codec that `sniff_charset` returned."""
    return _LABELS.get(codec, codec)


def _declared_inside(body: bytes, media_type: str) -> str | None:
    for label in _labels_inside(body[:_DECLARATION_WINDOW], media_type):
        if codec := codec_for(label.decode("ascii")):
            # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
            return "utf-8" if codec.startswith("utf-16") else codec
    return None


def _labels_inside(start: bytes, media_type: str) -> Iterator[bytes]:
    if "html" in media_type:
        for tag in _META.finditer(start):
            found = _META_CHARSET.search(tag[1] or b"")
            if found and not _META_ABOUT_SOMETHING_ELSE.search(tag[1]):
                yield found[1]
    if found := (_CSS_DECLARATION if media_type == "text/css" else _XML_DECLARATION).match(start):
        yield found[1]


def _detect(body: bytes) -> str:
    start = body[:256]
    even_zeros, odd_zeros = start[::2].count(0), start[1::2].count(0)
    if abs(even_zeros - odd_zeros) > len(start) / 4:
        return "utf-16-le" if odd_zeros > even_zeros else "utf-16-be"
    high = None if body.isascii() else _HIGH_BYTE.search(body)
    if high is None:
        return "iso2022_jp_ext" if _ISO_2022_JP.search(body) else "utf-8"
    begin = max(0, high.start() - 64)
    sample = body[begin : begin + _DETECTION_WINDOW]
    if _is_mostly_utf8(sample):
        return "utf-8"
    from chardetng_py import EncodingDetector

    detector = EncodingDetector()
    detector.feed(sample, last=len(sample) < _DETECTION_WINDOW)
    return codec_for(detector.guess(tld=None, allow_utf8=False)) or "cp1252"


def _is_mostly_utf8(sample: bytes) -> bool:
    """Legacy encodings seldom form valid UTF-8 by chance, so a few bad bytes among many good don't count."""
    text = sample.decode("utf-8", "ignore")
    invalid_bytes = len(sample) - len(text.encode())
    valid_characters = len(text) - len(text.encode("ascii", "ignore"))
    return invalid_bytes <= valid_characters / 2
