"""The heads of HTTP/1 messages, read as tolerantly as browsers do. Fetching and reading both use this."""

import re
from dataclasses import dataclass

from heritrix_py.web.headers import Headers, parse_fields

MAX_HEAD = 256 * 1024
"""The longest head accepted, in bytes. It is also Chromium's limit."""

_BLANK_LINE = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(r"(HTTP/\d(?:\.\d)?|HTTP|ICY)[ \t]+(\d{3})(?!\d)[ \t]*(.*)", re.I | re.A | re.S)
_REQUEST_LINE = re.compile(r"([A-Za-z-]+) (.+?)(?: (HTTP/\d(?:\.\d)?))?", re.A | re.S)


class MalformedMessage(ValueError):
    """The bytes are not the head of an HTTP message."""


@dataclass(frozen=True, slots=True)
class ResponseHead:
    version: str
    status: int
    reason: str
    headers: Headers

    @property
    def is_interim(self) -> bool:
        """Whether another response to the same request follows, as after 103 Early Hints."""
        return 100 <= self.status < 200 and self.status != 101

    @property
    def keeps_alive(self) -> bool:
        connection = self.headers.tokens("connection")
        return "close" not in connection and (self.version == "HTTP/1.1" or "keep-alive" in connection)


@dataclass(frozen=True, slots=True)
class RequestHead:
    method: str
    target: str
    version: str
    headers: Headers


def find_head_end(data: bytes | bytearray, start: int = 0) -> int:
    """The index just past the first blank line at or after `start`, or -1. Lines may end in a bare LF."""
    found = _BLANK_LINE.search(data, start)
    return found.end() if found else -1


def field_number(value: str) -> int | None:
    """A field's value as a whole number, if it is plain digits and small enough for SQLite and `seek`."""
    return int(value) if value.isascii() and value.isdigit() and len(value) < 19 else None


def parse_response_head(data: bytes | bytearray) -> ResponseHead:
    line, headers = _split_head(data)
    found = _STATUS_LINE.fullmatch(line)
    if not found:
        raise MalformedMessage(f"not an HTTP status line: {line[:60]!r}")
    return ResponseHead(found[1].upper(), int(found[2]), found[3], headers)


def parse_request_head(data: bytes | bytearray) -> RequestHead:
    line, headers = _split_head(data)
    found = _REQUEST_LINE.fullmatch(line)
    if not found:
        raise MalformedMessage(f"not an HTTP request line: {line[:60]!r}")
    return RequestHead(found[1].upper(), found[2], found[3] or "HTTP/0.9", headers)


def _split_head(data: bytes | bytearray) -> tuple[str, Headers]:
    if len(data) > MAX_HEAD:
        raise MalformedMessage(f"the HTTP headers are longer than {MAX_HEAD // 1024} KB")
    first, _, lines = data.decode("latin-1").lstrip("\r\n \t").partition("\n")
    return first.rstrip(" \t\r"), parse_fields(lines)
