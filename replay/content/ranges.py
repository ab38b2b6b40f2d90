"""Byte ranges (RFC 9110, section 14), by which players seek in audio and video."""

import re
from collections.abc import Iterator
from functools import lru_cache

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import Content, load_content
from heritrix_py.warc.payloads import response_head
from heritrix_py.warc.reader import read_start
from heritrix_py.warc.records import BrokenRecord, is_continued
from heritrix_py.web.codings import ContentDecoder
from heritrix_py.web.framing import is_chunked
from replay.server.visit import Visit

_ONE_RANGE = re.compile(r"bytes=\s*([0-9]{0,30})-([0-9]{0,30})\s*", re.IGNORECASE)
_FROM_THE_START = re.compile(r"bytes 0-([0-9]{1,30})/([0-9]{1,30})")


def asks_for_range(visit: Visit, last_modified: str | None) -> bool:
    """If-Range asks for the whole body unless it is the one that the client has part of."""
    conditional = visit.header(b"if-range")
    return visit.method == "GET" and b"range" in visit.headers and conditional in ("", last_modified)


def wanted_bytes(header: str, length: int) -> range | None:
    """Empty if the range lies past the end. None if it is malformed or several, which gets the whole."""
    found = _ONE_RANGE.fullmatch(header)
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return range(max(0, length - int(last)), length)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, length) if last else length)


def cut(chunks: Iterator[bytes], wanted: range) -> Iterator[bytes]:
    """A compressed record can't be entered in the middle, so what comes before is read and dropped."""
    place = 0
    for chunk in chunks:
        if part := chunk[max(0, wanted.start - place) : wanted.stop - place]:
            yield part
        place += len(chunk)
        if place >= wanted.stop:
            return


def is_whole_file(content: Content) -> bool:
    """Whether a 206 holds everything, as it does when a browser fetched media with `bytes=0-`."""
    found = _FROM_THE_START.fullmatch(content.headers.get("content-range") or "")
    return bool(found and int(found[1]) + 1 == int(found[2]))


def stored_length(captures: CaptureIndex, capture: Capture) -> int | None:
    """The payload's length, if the record gives it away. The archived Content-Length is not to be trusted."""
    original = captures.original_of(capture) or capture
    try:
        header, start = read_start(original.path, original.offset)
    except (BrokenRecord, OSError):
        return None  # reading the body will say what is wrong
    head, body_start = response_head(header.headers, start)
    coded = head and (is_chunked(head.headers) or ContentDecoder(head.headers).codings)
    return None if coded or original.truncated or is_continued(header.headers) else header.size - body_start


@lru_cache(maxsize=256)
def measured_length(captures: CaptureIndex, capture: Capture) -> int:
    """The length of a chunked or compressed payload, which takes a whole reading to learn."""
    return sum(map(len, load_content(captures, capture).chunks()))
