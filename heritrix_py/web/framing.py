"""Where an HTTP response's body ends, and its payload without the chunked transfer coding (RFC 9112)."""

import re
from enum import Enum, auto

from heritrix_py.web.headers import Headers
from heritrix_py.web.messages import ResponseHead, field_number

_MAX_LINE = 16 * 1024
_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")


class _Expect(Enum):
    BODY = auto()
    CHUNK_SIZE = auto()
    CHUNK = auto()
    CHUNK_END = auto()
    TRAILER = auto()


def is_chunked(headers: Headers) -> bool:
    return "chunked" in headers.tokens("transfer-encoding")


def starts_with_chunk(body: bytes) -> bool:
    """Whether a stored body really is chunked. Some tools de-chunk it and leave the header in place."""
    found = _CHUNK_SIZE.match(body)
    if not found:
        return False
    after = body[found.end() + int(found[1], 16) :]
    if int(found[1], 16) == 0:
        return after[:1] in (b"", b"\r", b"\n") or b":" in after.partition(b"\n")[0]
    return after[:1] in (b"\r", b"\n") or (not after and found[0].endswith(b"\r\n"))


def declared_length(headers: Headers) -> int | None:
    """Content-Length, unless it is absent, not a number, or given twice with different values."""
    values = set(headers.tokens("content-length"))
    return field_number(values.pop()) if len(values) == 1 else None


class BodyFramer:
    """Takes the bytes that follow a head, in pieces of any size, and gives back the payload.

    `done`: the body has ended, and `surplus` bytes were fed beyond its end.
    `malformed`: a chunk was broken. Whatever is fed from then on is ignored.
    `until_close`: the head gives no length, so only the end of the connection ends the body.
    """

    def __init__(self, head: ResponseHead, method: str = "GET") -> None:
        bodiless = method == "HEAD" or head.status < 200 or head.status in (204, 304)
        chunked = not bodiless and is_chunked(head.headers)
        length = 0 if bodiless else declared_length(head.headers)
        self.until_close = not chunked and length is None
        self.done = not chunked and length == 0
        self.malformed = False
        self.surplus = 0
        self._expect = _Expect.CHUNK_SIZE if chunked else _Expect.BODY
        self._remaining = length or 0
        self._line = b""

    def feed(self, data: bytes) -> bytes:
        if self.until_close:
            return data
        pieces = []
        at = 0
        while at < len(data) and not self.done and not self.malformed:
            if self._expect in (_Expect.BODY, _Expect.CHUNK):
                piece = data[at : at + self._remaining]
                pieces.append(piece)
                at += len(piece)
                self._took(len(piece))
            else:
                at = self._read_line(data, at)
        if self.done:
            self.surplus += len(data) - at
        return b"".join(pieces)

    def _took(self, count: int) -> None:
        self._remaining -= count
        if not self._remaining:
            self.done = self._expect is _Expect.BODY
            self._expect = _Expect.CHUNK_END

    def _read_line(self, data: bytes, at: int) -> int:
        end = data.find(b"\n", at) + 1 or len(data)
        self._line += data[at:end]
        if len(self._line) > _MAX_LINE:
            self.malformed = True
        elif self._line.endswith(b"\n"):
            line, self._line = self._line, b""
            self._took_line(line)
        return end

    def _took_line(self, line: bytes) -> None:
        blank = line in (b"\r\n", b"\n")
        if self._expect is _Expect.TRAILER:
            self.done = blank
        elif self._expect is _Expect.CHUNK_END:
            self.malformed = not blank
            self._expect = _Expect.CHUNK_SIZE
        elif size := _CHUNK_SIZE.fullmatch(line):
            self._remaining = int(size[1], 16)
            self._expect = _Expect.CHUNK if self._remaining else _Expect.TRAILER
        else:
            self.malformed = True
