"""Turns an exchange into WARC records: response or revisit, request and metadata, side by side."""

import math
import threading
import time
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from heritrix_py.crawl.fetch.values import Exchange, LoginUse, Lookup
from heritrix_py.crawl.leases import Revisit, RobotsOutcome, RobotsPointer, Stored
from heritrix_py.crawl.work.originals import Original
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.writer import (
    Location,
    PackedRecord,
    WarcWriter,
    new_record_id,
    new_record_ids,
    pack_record,
)
from heritrix_py.web.credentials import MASK
from heritrix_py.web.timestamps import warc_date


class LeaseExpired(Exception):
    """The worker's time ran out before a record was written. The URL will be leased again."""


class Recorder:
    """Writes for any number of threads."""

    def __init__(self, writer: WarcWriter, compression: int, spool_dir: Path) -> None:
        self._writer = writer
        self._pack = partial(pack_record, level=compression, spool_dir=spool_dir)
        self._lock = threading.Lock()
        self._is_closed = False
        self.expires = math.inf
        """Nothing is written after this time, in seconds since 1970."""

    def record(
        self,
        exchange: Exchange,
        robots: RobotsPointer,
        metadata: bytes,
        original: Original | None = None,
        conversions: Sequence[tuple[str, bytes]] = (),
        interstitial: str = "",
    ) -> Stored:
        """Write an exchange. With an `original`, a revisit takes the place of its response.

        `conversions` are the media types and blocks of what a browser made of it. They go first, so that
        no reader meets the response without them.
        """
        record_id, request_id, metadata_id = new_record_ids(3)
        date = exchange.started
        target = ("WARC-Target-URI", exchange.url)
        digest = original.digest if original else exchange.payload_digest
        response = [target, ("WARC-Payload-Digest", digest), *_robots_fields(robots)]
        if exchange.ip:
            response.append(("WARC-IP-Address", exchange.ip))
        if exchange.truncated:
            response.append(("WARC-Truncated", exchange.truncated))
        if exchange.login is not LoginUse.NONE and (exchange.masked or MASK.encode() in exchange.raw_head):
            response.append(("WARC-Credentials-Masked", "true"))
        kind, block = "response", exchange.block()
        if original:
            response += _revisit_fields(exchange, original)
            if exchange.status != 304:
                response.append(("WARC-Truncated", "length"))
            # Other replay tools would show a 304's head in place of the page.
            kind, block = "revisit", b"" if exchange.status == 304 else exchange.raw_head
        if block:
            response.append(("Content-Type", "application/http; msgtype=response"))

        related = [target, ("WARC-Concurrent-To", record_id)]
        request = [*related, ("Content-Type", "application/http; msgtype=request")]
        if exchange.masked:
            request.append(("WARC-Credentials-Masked", "true"))
        about = [*related, ("Content-Type", "application/warc-fields")]
        if interstitial:
            about.append(("WARC-Interstitial", interstitial))

        # The metadata record comes last: a resume takes it as proof that the others are whole.
        *_, first, _, last = self._append(
            [
                *(
                    self._pack(
                        "conversion",
                        new_record_id(),
                        date,
                        _conversion_fields(exchange, record_id, *made),
                        made[1],
                    )
                    for made in conversions
                ),
                self._pack(kind, record_id, date, response, block),
                self._pack("request", request_id, date, request, exchange.request),
                self._pack("metadata", metadata_id, date, about, metadata),
            ]
        )
        end = last.offset + last.length
        return Stored(first.filename, first.offset, last.offset, end, record_id, warc_date(date))

    def record_interstitial(self, url: str, stored: Stored, kind: str) -> None:
        """Write a second metadata record, which says that a capture is not the page that was asked for."""
        fields = [
            ("WARC-Target-URI", url),
            ("WARC-Concurrent-To", stored.record_id),
            ("WARC-Interstitial", kind),
            ("Content-Type", "application/warc-fields"),
        ]
        date, block = datetime.fromisoformat(stored.date), f"interstitial: {kind}\r\n".encode()
        self._append([self._pack("metadata", new_record_id(), date, fields, block)])

    def record_lookup(self, lookup: Lookup) -> None:
        """Write a `dns:` record."""
        block = lookup.as_text()
        fields = [
            ("WARC-Target-URI", f"dns:{lookup.host}"),
            ("WARC-Payload-Digest", digest_of(block)),
            *_robots_fields(RobotsPointer(RobotsOutcome.EXEMPT)),
            ("Content-Type", "text/dns"),
        ]
        self._append([self._pack("response", new_record_id(), lookup.time, fields, block)])

    def close(self, finish: bool = True) -> None:
        """Finish the file, or leave it for another to seal. A thread still at work cannot begin another."""
        with self._lock:
            self._is_closed = True
            self._writer.close(finish)

    def _append(self, records: list[PackedRecord]) -> list[Location]:
        with self._lock:
            if self._is_closed:
                raise OSError("the run has ended")
            if time.time() > self.expires:
                raise LeaseExpired
            return self._writer.append(records)


def revisit_kind(exchange: Exchange) -> Revisit:
    """The kind of revisit that stands for an exchange whose payload is in an earlier record."""
    return Revisit.NOT_MODIFIED if exchange.status == 304 else Revisit.IDENTICAL


def _conversion_fields(
    exchange: Exchange, response_id: str, media_type: str, block: bytes
) -> list[tuple[str, str]]:
    return [
        ("WARC-Target-URI", exchange.url),
        ("WARC-Refers-To", response_id),
        ("WARC-Payload-Digest", digest_of(block)),
        ("Content-Type", media_type),
    ]


def _revisit_fields(exchange: Exchange, original: Original) -> list[tuple[str, str]]:
    record = original.record
    return [
        ("WARC-Profile", f"http://netpreserve.org/warc/1.1/revisit/{revisit_kind(exchange)}"),
        ("WARC-Refers-To", record.id),
        ("WARC-Refers-To-Target-URI", record.url),
        ("WARC-Refers-To-Date", warc_date(record.date or exchange.started)),
    ]


def _robots_fields(pointer: RobotsPointer) -> list[tuple[str, str]]:
    fields = [("WARC-Robots-Outcome", pointer.outcome)]
    if pointer.record_id:
        fields += [
            ("WARC-Robots-Record-ID", pointer.record_id),
            ("WARC-Robots-Filename", pointer.filename),
            ("WARC-Robots-Offset", str(pointer.offset)),
            ("WARC-Robots-Target-URI", pointer.url),
            ("WARC-Robots-Date", pointer.date),
        ]
    return fields
