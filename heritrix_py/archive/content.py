"""The one way from a capture, revisit or not, to its headers and its decoded body."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from heritrix_py.archive.access import WITHHELD
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.monitor import read_monitor
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.reader import read_block, read_start
from heritrix_py.warc.records import BrokenRecord, ShortBlock, is_continued, unbracketed
from heritrix_py.web.codings import MAX_DECODED, ContentDecoder
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import parse_content_type
from heritrix_py.web.messages import ResponseHead

MISSING_SEGMENT = "it was stored in segments, and one of them is in none of the files"


class UnreadableCapture(HeritrixError):
    """A capture's record is damaged or gone, or it is a revisit whose original is not in the collection."""


@dataclass(frozen=True, slots=True)
class _Stored:
    """The start of a capture's record."""

    capture: Capture
    warc_headers: Headers
    head: ResponseHead | None
    body_start: int
    start: bytes
    size: int
    continuations: list[tuple[Path, int]]
    has_all_segments: bool


class Content:
    """A response as its client saw it. `headers` are as sent, but the body is de-chunked and decoded.

    `media_type` is sniffed, and `charset` is the label that the headers declare. `warc_headers` are those of
    the capture's own record. Once the body has been read, `problem` says why it is incomplete, if it is.
    """

    def __init__(self, own: _Stored, original: _Stored) -> None:
        head = own.head if own.head and own.head.status != 304 else original.head
        self._original = original
        self.warc_headers = own.warc_headers
        self.status = head.status if head else 200
        self.reason = head.reason if head else "OK"
        self.media_type = own.capture.media_type or original.capture.media_type
        self.headers = head.headers if head else _headers_of_resource(original)
        self.charset = parse_content_type(self.headers.get("content-type"))[1]
        self.problem: str | None = None
        self._shortfall: str | None = None

    def chunks(self, limit: int = MAX_DECODED) -> Iterator[bytes]:
        """The body in pieces, in constant memory. `limit` bounds what a compressed one may inflate to."""
        stored = self._original
        whole = len(stored.start) == stored.size
        block = iter([stored.start]) if whole else read_block(stored.capture.path, stored.capture.offset)
        block = chain(
            self._as_far_as_it_goes(block),
            chain.from_iterable(read_block(*place) for place in stored.continuations),
        )
        # The payload is the original's, so it is the original's headers that say how it is coded.
        reader = PayloadReader(stored.head, stored.body_start)
        decoder = ContentDecoder(stored.head.headers if stored.head else Headers(), limit)
        try:
            yield from filter(None, decoder.decode(reader.read(block)))
        except (BrokenRecord, OSError) as error:
            raise _unreadable(stored.capture, error) from None
        problem = self._shortfall or reader.problem or decoder.problem
        self.problem = problem if stored.has_all_segments else MISSING_SEGMENT

    def _as_far_as_it_goes(self, block: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from block
        except ShortBlock as error:
            self._shortfall = str(error)

    def read(self, limit: int | None = None) -> bytes:
        """The body, or its first `limit` bytes."""
        pieces, size = [], 0
        for piece in self.chunks():
            pieces.append(piece)
            size += len(piece)
            if limit is not None and size > limit:
                self.problem = f"it is longer than the limit of {limit:,} bytes"
                break
            read_monitor.get().hold(size)
        return b"".join(pieces)[:limit]


class _WithheldRedirect(Content):
    """Its headers and its body would name an address that may not be shown."""

    def __init__(self, own: _Stored, original: _Stored) -> None:
        super().__init__(own, original)
        self.headers = Headers([("Location", WITHHELD)])

    def chunks(self, limit: int = MAX_DECODED) -> Iterator[bytes]:
        return iter(())


def load_content(captures: CaptureIndex, capture: Capture) -> Content:
    original = captures.original_of(capture)
    if original is None:
        raise UnreadableCapture(
            f"The capture of {capture.url} at {capture.timestamp} repeats an earlier one,"
            " which is in none of the collection's files."
        )
    own = _open(captures, capture)
    kind = _WithheldRedirect if capture.redirect == WITHHELD else Content
    return kind(own, own if original is capture else _open(captures, original))


def _open(captures: CaptureIndex, capture: Capture) -> _Stored:
    try:
        header, start = read_start(capture.path, capture.offset)
        if unbracketed(header.headers.get("warc-target-uri", "")) != capture.url:
            raise BrokenRecord("another record lies there now")
    except (BrokenRecord, OSError) as error:
        raise _unreadable(capture, error) from None
    rest = captures.continuations(capture.record_id) if is_continued(header.headers) else ([], True)
    return _Stored(capture, header.headers, *response_head(header.headers, start), start, header.size, *rest)


def _headers_of_resource(stored: _Stored) -> Headers:
    declared = stored.warc_headers.get("content-type", "")
    useless = not declared or declared.startswith("application/http")
    return Headers([("Content-Type", stored.capture.media_type if useless else declared)])


def _unreadable(capture: Capture, error: Exception) -> UnreadableCapture:
    reason = error.strerror if isinstance(error, OSError) else error
    return UnreadableCapture(
        f"{capture.path}: the record at offset {capture.offset} can't be read ({reason})."
        ' If the file has moved or changed, run "heritrix-py index".'
    )
