"""What reading an archive file yields, and the header of a record. ARC is read as a dialect of WARC."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import Any, NamedTuple

from heritrix_py.web.headers import Headers, parse_regular_fields
from heritrix_py.web.messages import MAX_HEAD, field_number
from heritrix_py.web.timestamps import parse_warc_date

OPEN_SUFFIX = ".open"
CUT_SHORT = "the file is cut short"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
DAMAGE_MARK = b"\x1f\x8b\x08\x00dmg!"
"""Starts a gzip member of a seekable copy that holds no whole record. The letters are its time field."""
RECORD_END = b"\r\n\r\n"
MAX_HEADER = 256 * 1024
"""The longest header of a record, in bytes."""
KEPT_BYTES = MAX_HEAD + 4096
"""How much of a block a `Record` holds: any HTTP head, and enough of the body to sniff."""

WARC_START = re.compile(rb"WARC/[01]\.\d{1,2}[ \t]*\r{0,2}\n")
# Version 1 has URL, address, date, type and length. Version 2 has five more fields before the length.
ARC_START = re.compile(
    rb"^([a-zA-Z][\w+.-]{0,15}:[^\n]{0,8192}?) ([\da-fA-F.:-]{1,45}) "
    rb"(\d{12,17}) ([^\n]{0,1024}) (\d{1,18})\r{0,2}\n",
    re.MULTILINE,
)
_BLANK_LINE = re.compile(rb"\n\r{0,2}\n")


class BrokenRecord(Exception):
    """The bytes at an offset are not a whole record. The message says what is wrong with them."""


class ShortBlock(BrokenRecord):
    """The last few bytes of a block are missing. All the others have been given."""


class NotSeekable(Exception):
    """Gzip members and records don't line up, so the file's records have no offsets of their own.

    A message names another flaw of the file, which a seekable copy mends.
    """


class RecordHeader(NamedTuple):
    """A parsed header, `length` bytes long, that announces a block of `size` bytes."""

    version: str
    headers: Headers
    length: int
    size: int


class Record(NamedTuple):
    """A whole record that takes `length` bytes of its file from `offset`.

    `head` is the start of its block of `size` bytes; `reader.block_chunks` gives all of it.
    `ending` is the line ends that follow the block. `flaw` says what is wrong with its framing, if anything,
    and `is_cut` that the end of the block may be lost.
    """

    offset: int
    length: int
    version: str
    headers: Headers
    head: bytes
    size: int
    ending: bytes
    flaw: str = ""
    is_cut: bool = False

    @property
    def type(self) -> str:
        return self.headers.get("warc-type", "").lower()

    @property
    def id(self) -> str:
        return self.headers.get("warc-record-id", "")

    @property
    def url(self) -> str:
        return unbracketed(self.headers.get("warc-target-uri", ""))

    @property
    def date(self) -> datetime | None:
        return parse_warc_date(self.headers.get("warc-date", ""))


@dataclass(frozen=True, slots=True)
class Damage:
    """Bytes between records that could not be read."""

    offset: int
    length: int
    reason: str


def unbracketed(uri: str) -> str:
    """WARC 1.0's grammar put angle brackets around a URI, and wget follows it."""
    return uri[1:-1] if uri.startswith("<") and uri.endswith(">") else uri


def is_continued(warc_headers: Headers) -> bool:
    """Whether a record holds only the first segment of its block."""
    return warc_headers.get("warc-segment-number") == "1" and "warc-segment-total-length" not in warc_headers


def starts_record(data: bytes) -> bool:
    return bool(WARC_START.match(data) or ARC_START.match(data))


def stored_head_end(data: bytes, start: int = 0) -> int:
    """The index just past a stored header's blank line, or -1. Some tools end lines in CR CR LF."""
    found = _BLANK_LINE.search(data, start)
    return found.end() if found else -1


def has_converted_line_ends(start: bytes) -> bool:
    """Whether a file was written in Windows' text mode, which put a CR before each LF, even in blocks."""
    first_line = WARC_START.match(start)
    if not (first_line and first_line[0].endswith(b"\r\r\n")):
        return False
    try:
        header = parse_header(start)
    except BrokenRecord:
        return False
    after = start[header.length + header.size :] if header else b""
    return (
        bool(after)
        and not after.startswith((b"\r\r\n" * 2 + b"WARC/", RECORD_END))
        and after != b"\r\r\n" * 2
    )


def parse_header(data: bytes) -> RecordHeader | None:
    """The header that `data` starts with, or None if more bytes are needed to tell."""
    if first_line := WARC_START.match(data):
        # Nearly every header is regular, and is read much faster than warcio would.
        headers, end = parse_regular_fields(data, first_line.end()) or (None, stored_head_end(data))
        if 0 <= end <= MAX_HEADER:
            if headers is None or data.find(b"WARC/", 1, end) > 0:
                return _warc_header(*_irregular_fields(data[:end]), end)
            return _warc_header(first_line[0].rstrip().decode(), headers, end)
    elif arc_line := ARC_START.match(data):
        return _arc_header(arc_line)
    elif b"\n" in data:
        raise BrokenRecord("no record starts here")
    if len(data) > MAX_HEADER:
        raise BrokenRecord(f"its header is longer than {MAX_HEADER // 1024} KB")
    return None


def _warc_header(version: str, headers: Headers, length: int) -> RecordHeader:
    size = field_number(headers.get("content-length", ""))
    if size is None:
        raise BrokenRecord("it has no valid Content-Length")
    return RecordHeader(version, headers, length, size)


def _irregular_fields(data: bytes) -> tuple[str, Headers]:
    if WARC_START.search(data, 1):
        raise BrokenRecord("its header breaks off")
    parsed = _warcio_parser().parse(BytesIO(data))
    return parsed.protocol, Headers(parsed.headers)


@cache
def _warcio_parser() -> Any:
    """Importing warcio can take a tenth of a second, and most runs meet only regular headers."""
    from warcio.statusandheaders import StatusAndHeadersParser

    return StatusAndHeadersParser(["WARC/"], verify=False)


def _arc_header(line: re.Match[bytes]) -> RecordHeader:
    url, address, date, media_type, size = (_warcio_parser().decode_header(field) for field in line.groups())
    is_http = url.lower().startswith(("http:", "https:"))
    fields = [
        ("WARC-Type", "warcinfo" if url.startswith("filedesc:") else "response"),
        ("WARC-Target-URI", url),
        ("WARC-Date", date),
        ("WARC-IP-Address", address),
        ("Content-Type", "application/http; msgtype=response" if is_http else media_type.partition(" ")[0]),
        ("Content-Length", size),
    ]
    return RecordHeader("ARC", Headers(fields), line.end(), int(size))
