"""Finds the record that already holds a payload, so that a revisit can stand for another copy.

Whatever the capture index says, a record is read to its end before anything is made to depend on it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.fetch.values import Exchange, HeaderPairs
from heritrix_py.crawl.leases import Outcome, Stored
from heritrix_py.crawl.profile.settings import RecrawlSettings
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.reader import block_chunks, read_record
from heritrix_py.warc.records import BrokenRecord, Record
from heritrix_py.web.framing import is_chunked
from heritrix_py.web.media import is_html
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.timestamps import parse_http_date, to_timestamp

_SMALLEST_SHARED = 1024
"""A smaller payload is not shared between URLs: its revisit would be no shorter than a copy."""
_REMEMBERED = 100_000
_STATUSES = (200, 404, 410)


class Original(NamedTuple):
    """A whole response record that could be read a moment ago."""

    path: Path
    record: Record
    head: ResponseHead
    body_start: int
    digest: str

    def payload_chunks(self) -> Iterator[bytes]:
        """The body after de-chunking and before content decoding."""
        return PayloadReader(self.head, self.body_start).read(block_chunks(self.path, self.record))


class Condition(NamedTuple):
    """The headers that ask whether a URL has changed, and the original that a 304 would stand for."""

    headers: HeaderPairs
    original: Original


class Originals:
    """The collection's captures as they were indexed, and what this worker has stored since."""

    def __init__(self, collection_root: Path | None, warcs_dir: Path) -> None:
        self._warcs_dir = warcs_dir
        index = CaptureIndex(Collection.open(collection_root)) if collection_root else None
        # A first crawl makes no look-ups at all.
        self._index = index if index and index.count() else None
        self._recent: dict[str, tuple[str, int, str]] = {}

    def condition_for(self, url: str, outside: bool, has_login: bool = False) -> Condition | None:
        """How to ask for a URL conditionally, if its last capture was sound and had a validator."""
        if self._index is None or (last := self._index.last_of(url)) is None:
            return None
        if last.status != 200 or not (headers := _conditional_headers(last)):
            return None
        capture = self._index.original_of(last)
        # A 304 is replayed under its original's headers, so those must be this URL's own.
        if capture is None or capture.url != url or not self._may_serve(capture, outside):
            return None
        original = _read(capture.path, capture.offset, capture.record_id, capture.digest)
        if original is None or original.head.status != 200:
            return None
        # A member's version of a page often has the date and the ETag of the public one.
        if is_html(capture.media_type) and (
            has_login or "warc-credentials-masked" in original.record.headers
        ):
            return None
        return Condition(headers, original)

    def holding(self, exchange: Exchange, settings: RecrawlSettings) -> Original | None:
        """A record with this very payload, under headers that give it the same meaning."""
        if not _may_repeat(exchange):
            return None
        for path, offset, record_id in self._places(exchange, settings):
            original = _read(path, offset, record_id, exchange.payload_digest)
            if original and _is_alike(original.head, exchange.head):
                return original
        return None

    def at(self, filename: str, offset: int) -> Original | None:
        """The response of a capture that this run made: its own record, or the one that it revisits."""
        path = self._warcs_dir / filename
        try:
            record = read_record(path, offset)
        except (BrokenRecord, OSError):
            return None
        digest = record.headers.get("warc-payload-digest", "")
        if record.type == "response":
            return _read(path, offset, record.id, digest)
        places = (
            [(c.path, c.offset) for c in self._index.with_payload(digest, record.url)] if self._index else []
        )
        places += [(c.path, c.offset) for c in self._index.with_payload(digest)] if self._index else []
        if recent := self._recent.get(digest):
            places.append((self._warcs_dir / recent[0], recent[1]))
        wanted = record.headers.get("warc-refers-to", "")
        return next(filter(None, (_read(*place, wanted, digest) for place in places)), None)

    def has_payload(self, digest: str) -> bool:
        """Whether the index, as it was brought up to date for this run, has a record with a payload."""
        return bool(self._index and self._index.with_payload(digest))

    def remember(self, exchange: Exchange, stored: Stored) -> None:
        """Learn of a response that was just stored in full."""
        if _may_repeat(exchange) and _may_share(exchange):
            self.note(exchange.payload_digest, stored)

    def note(self, digest: str, stored: Stored) -> None:
        """Learn where a payload lies that other URLs may share. It may be in another worker's file."""
        if len(self._recent) >= _REMEMBERED:
            self._recent.clear()
        self._recent[digest] = (stored.filename, stored.offset, stored.record_id)

    def close(self) -> None:
        if self._index:
            self._index.close()

    def _places(self, exchange: Exchange, settings: RecrawlSettings) -> Iterator[tuple[Path, int, str]]:
        """Where the payload may lie, its own URL's records first."""
        digest = exchange.payload_digest
        is_shared = settings.across_urls and _may_share(exchange)
        for url in (exchange.url, None) if is_shared else (exchange.url,):
            for capture in self._index.with_payload(digest, url) if self._index else ():
                # The index knows a URL by a key that others may share.
                is_allowed = settings.across_urls or capture.url == url
                if is_allowed and self._may_serve(capture, settings.outside_originals):
                    yield capture.path, capture.offset, capture.record_id
        if is_shared and (recent := self._recent.get(digest)):
            yield self._warcs_dir / recent[0], recent[1], recent[2]

    def _may_serve(self, capture: Capture, outside: bool) -> bool:
        is_own = capture.path.is_relative_to(self._warcs_dir)
        return capture.kind == "response" and not capture.truncated and (is_own or outside)


def may_be_shared(outcome: Outcome) -> bool:
    """Whether a stored response is worth telling other workers about."""
    is_whole = not (outcome.revisit or outcome.truncated or outcome.task.aside)
    return is_whole and outcome.status == 200 and outcome.size >= _SMALLEST_SHARED


def _may_repeat(exchange: Exchange) -> bool:
    is_fit = exchange.method == "GET" and exchange.status in _STATUSES
    return is_fit and exchange.payload_size > 0 and not exchange.truncated


def _may_share(exchange: Exchange) -> bool:
    return exchange.status == 200 and exchange.payload_size >= _SMALLEST_SHARED


def _conditional_headers(last: Capture) -> HeaderPairs:
    headers = [("If-None-Match", last.etag)] if last.etag else []
    modified = parse_http_date(last.last_modified or "")
    # A page captured in the second of its last change may have changed again under the same date.
    if last.last_modified and modified and to_timestamp(modified) < last.timestamp:
        headers.append(("If-Modified-Since", last.last_modified))
    return tuple((name, value) for name, value in headers if value.isprintable())


def _read(path: Path, offset: int, record_id: str, digest: str) -> Original | None:
    try:
        record = read_record(path, offset)
    except (BrokenRecord, OSError):
        return None
    head, body_start = response_head(record.headers, record.head)
    if head is None or not record_id or record.id != record_id:
        return None
    return Original(path, record, head, body_start, digest)


def _is_alike(old: ResponseHead, new: ResponseHead) -> bool:
    """Other replay tools read the old body under the new headers, and would show its chunk sizes."""
    if old.status != new.status or (is_chunked(old.headers) and not is_chunked(new.headers)):
        return False
    return all(
        old.headers.get(name) == new.headers.get(name) for name in ("content-type", "content-encoding")
    )
