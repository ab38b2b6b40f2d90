"""The time between requests to each host, against the pause that was due.

A gap runs from the start of one request to the start of the next in the same run.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from heritrix_py.audit.fetches import Fetch

MOST_LISTED = 20
_JITTER_SECONDS = 0.02
_JITTER_SHARE = 0.1
"""A request starts a little after its turn comes, which shortens the gap to the next by as much."""


class _Request(NamedTuple):
    host: str
    run: str
    start: float
    record: str
    url: str
    precision: float
    duration: float | None
    delay: float | None
    crawl_delay: float | None
    is_page_resource: bool
    inferred: bool


@dataclass(frozen=True, slots=True)
class Haste:
    """A request that came `gap` seconds after the one before, when `rule` asked for `due`."""

    url: str
    gap: float
    due: float
    rule: str
    inferred: bool


@dataclass(slots=True)
class Pacing:
    """One host's gaps, in seconds. `delay` is the least recorded, and `crawl_delay` the most asked for."""

    shortest_gap: float | None = None
    gap_precision: float | None = None
    delay: float | None = None
    crawl_delay: float | None = None
    concurrent: int = 0
    page_resources: int = 0
    too_soon: int = 0
    examples: list[Haste] = field(default_factory=list)


class RequestTimes:
    """Files hold requests in no useful order, so they are sorted in a temporary database."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        # The same record may be in two files, and is still one request.
        self._database.execute(
            f"CREATE TABLE requests ({', '.join(_Request._fields)}, PRIMARY KEY (host, run, start, record))"
        )

    def add(self, host: str, fetch: Fetch, crawl_delay: float | None) -> None:
        capture = fetch.capture
        request = _Request(
            host,
            fetch.run,
            datetime.fromisoformat(capture.date).timestamp(),
            capture.record_id or f"{capture.url} {capture.digest}",
            capture.url,
            fetch.precision,
            fetch.duration,
            fetch.delay,
            crawl_delay,
            fetch.is_page_resource,
            fetch.inferred,
        )
        places = ", ".join("?" * len(request))
        self._database.execute(f"INSERT OR IGNORE INTO requests VALUES ({places})", request)

    def by_host(self) -> Iterator[tuple[str, Pacing]]:
        rows = self._database.execute("SELECT * FROM requests ORDER BY host, run, start")
        for host, requests in groupby(map(_Request._make, rows), lambda request: request.host):
            yield host, _pacing(requests)

    def close(self) -> None:
        self._database.close()


def _pacing(requests: Iterator[_Request]) -> Pacing:
    pacing = Pacing()
    previous: _Request | None = None
    for request in requests:
        if previous and previous.run != request.run:
            previous = None
        if previous and request.is_page_resource and (previous.delay or request.crawl_delay):
            pacing.page_resources += 1
            continue
        if request.delay is not None:
            pacing.delay = request.delay if pacing.delay is None else min(pacing.delay, request.delay)
        if request.crawl_delay:
            pacing.crawl_delay = max(pacing.crawl_delay or 0, request.crawl_delay)
        if previous:
            _measure(pacing, previous, request)
        previous = request
    return pacing


def _measure(pacing: Pacing, previous: _Request, request: _Request) -> None:
    gap = round(request.start - previous.start, 6)
    precision = max(request.precision, previous.precision)
    if pacing.shortest_gap is None or gap < pacing.shortest_gap:
        pacing.shortest_gap, pacing.gap_precision = gap, precision
    is_concurrent = gap + precision < (previous.duration or 0)
    pacing.concurrent += is_concurrent
    # The delay follows the server's speed, so either request's may be the one that was waited out.
    # It doesn't bind requests on separate connections, but a Crawl-delay means one at a time.
    delay = 0 if is_concurrent else min(previous.delay or 0, request.delay or 0)
    due, rule = max((request.crawl_delay or 0, "Crawl-delay"), (delay, "the recorded delay"))
    if gap + precision < due - max(_JITTER_SECONDS, due * _JITTER_SHARE):
        pacing.too_soon += 1
        if len(pacing.examples) < MOST_LISTED:
            pacing.examples.append(Haste(request.url, gap, due, rule, bool(request.inferred)))
