"""HTML's character references, by the rules for attribute values: ``?a=1&copy=2`` keeps its ``&copy``."""

import re
from bisect import bisect_right
from html.entities import html5

_PATTERN = r"&(?:#[xX]([0-9a-fA-F]+);?|#([0-9]+);?|([A-Za-z0-9]+;|[A-Za-z0-9]+(?![A-Za-z0-9=])))"
_IN_TEXT = re.compile(_PATTERN)
_IN_BYTES = re.compile(_PATTERN.encode())


def unescape(value: str) -> str:
    """An attribute's value as the DOM has it."""
    value = value.replace("\0", "\ufffd")
    if value.count("&") == value.count("&amp;"):
        return value.replace("&amp;", "&")
    return _IN_TEXT.sub(_meaning, value)


def _meaning(match: re.Match[str]) -> str:
    hexadecimal, decimal, name = match.groups()
    if name:
        return html5.get(name, match[0])
    # Eight digits are already past the last code point.
    code = int((hexadecimal or decimal).lstrip("0")[:8] or "0", 16 if hexadecimal else 10)
    if code == 0 or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return "\ufffd"
    if 0x80 <= code <= 0x9F:
        return bytes([code]).decode("cp1252", "ignore") or chr(code)
    return chr(code)


class Unescaped:
    """A span of a page with its character references decoded, and the way back to the page's offsets."""

    def __init__(self, page: bytes, start: int, end: int) -> None:
        pieces = []
        size = 0
        self._inner = [0]
        self._outer = [start]
        for match in _IN_BYTES.finditer(page, start, end):
            pieces.append(page[start : match.start()] + unescape(match[0].decode()).encode())
            size += len(pieces[-1])
            start = match.end()
            self._inner.append(size)
            self._outer.append(start)
        self.data = b"".join([*pieces, page[start:end]])

    def locate(self, offset: int) -> int:
        """The page's offset for an offset into `data`."""
        piece = bisect_right(self._inner, offset) - 1
        return self._outer[piece] + offset - self._inner[piece]
