"""Recovers the cookies that servers set so shortly before a kill that they reached only the WARCs."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from heritrix_py.crawl.control.cookie_keeping import CookieKeeper
from heritrix_py.crawl.fetch.cookies import CookieStore
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outcome, Revisit
from heritrix_py.crawl.work.metadata import metadata_at
from heritrix_py.warc.payloads import response_head
from heritrix_py.warc.reader import read_record
from heritrix_py.web.credentials import MASK
from heritrix_py.web.headers import Headers
from heritrix_py.web.messages import parse_response_head
from heritrix_py.web.urls import split


def recover_cookies(run: Run, outcomes: Sequence[Outcome]) -> None:
    """Keep what these responses set, in order, but for what is masked. Doing it twice does no harm."""
    if not outcomes:
        return
    store = CookieStore()
    with closing(CookieKeeper(run.cookies_path)) as keeper:
        for cookie in keeper.load():
            store.restore(cookie)
        for outcome in outcomes:
            parts = split(outcome.task.candidate.url)
            fields = [field for field in _headers_of(outcome, run.warcs_dir) if MASK not in field[1]]
            store.accept(parts, Headers(fields), outcome.started)
            keeper.keep(parts.host, store.saved(parts.host))


def _headers_of(outcome: Outcome, folder: Path) -> Headers:
    assert outcome.stored
    path = folder / outcome.stored.filename
    if outcome.revisit == Revisit.NOT_MODIFIED:
        raw_head = metadata_at(outcome.task.candidate.url, path, outcome.stored.metadata_offset).not_modified
        return parse_response_head(raw_head).headers
    record = read_record(path, outcome.stored.offset)
    head, _ = response_head(record.headers, record.head)
    return head.headers if head else Headers()
