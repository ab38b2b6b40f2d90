"""Recovers the cookies that servers set so shortly before a kill that they reached only the WARCs."""

import re
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from heritrix_py.crawl.control.cookie_keeping import CookieKeeper
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outcome, Revisit
from heritrix_py.crawl.work.metadata import metadata_at
from heritrix_py.warc.payloads import response_head
from heritrix_py.warc.reader import read_record
from heritrix_py.web.messages import parse_response_head
from heritrix_py.web.urls import split

_MAX_AGE = re.compile(r"(;\s*max-age\s*=\s*)(\d{1,18})(?=\s*(?:;|$))", re.IGNORECASE)


def recover_cookies(run: Run, outcomes: Sequence[Outcome]) -> None:
    """Keep what these responses set, in order. Doing it twice does no harm."""
    if not outcomes:
        return
    # It imports requests, which is slow.
    from heritrix_py.crawl.fetch.cookies import CookieStore

    store = CookieStore()
    with closing(CookieKeeper(run.cookies_path)) as keeper:
        for cookie in keeper.load():
            store.restore(cookie)
        for outcome in outcomes:
            parts = split(outcome.task.candidate.url)
            age = max(int(time.time() - outcome.started), 0)
            store.accept(parts, [_aged(value, age) for value in _cookies_set_by(outcome, run.warcs_dir)])
            keeper.keep(parts.host, store.saved(parts.host))


def _aged(cookie: str, seconds: int) -> str:
    """`Max-Age` counts from when the response came, and the jar would count it from now."""
    return _MAX_AGE.sub(lambda found: f"{found[1]}{int(found[2]) - seconds}", cookie)


def _cookies_set_by(outcome: Outcome, folder: Path) -> list[str]:
    assert outcome.stored
    path = folder / outcome.stored.filename
    if outcome.revisit == Revisit.NOT_MODIFIED:
        raw_head = metadata_at(outcome.task.candidate.url, path, outcome.stored.metadata_offset).not_modified
        return parse_response_head(raw_head).headers.get_all("set-cookie")
    record = read_record(path, outcome.stored.offset)
    head, _ = response_head(record.headers, record.head)
    return head.headers.get_all("set-cookie") if head else []
