"""What a response means for the crawl: its type, its links, and whether to ask again."""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from zlib_ng import zlib_ng

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.fetch.values import Truncation
from heritrix_py.crawl.leases import Interstitial, Task
from heritrix_py.crawl.politeness import retry_after
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.statuses import is_redirect, is_server_trouble
from heritrix_py.crawl.work.discovery import (
    Content,
    LinkChooser,
    discover_in_body,
    discover_in_head,
    may_name_urls,
)
from heritrix_py.crawl.work.extractors import Extractor, run_extractors
from heritrix_py.web import bot_checks
from heritrix_py.web.codings import ContentDecoder, peek
from heritrix_py.web.media import SNIFF_BYTES, is_html, parse_content_type, sniff_media_type
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import host_of, resolve_header

if TYPE_CHECKING:
    from heritrix_py.crawl.topic.reviewing import Reviewer

MAX_PAGE = 64 << 20
"""Links are sought in this much of a decoded page."""
MAX_ROBOTS = 2 << 20

_LARGE = 1 << 20
_TOKEN = re.compile(r"\b(?=[\w.:-]*\d)[\w.:-]{8,}")
"""A request ID, an address or a time, which a notice gives anew on every page."""
_NOTICE = re.compile(rb"<(?:title|h1)\b|maintenance|unavailable|error", re.IGNORECASE)
_ACTIVE = re.compile(rb"<(?:script|form|iframe)\b|http-equiv=.?refresh", re.IGNORECASE)
_ONE_LARGE_BODY = threading.Lock()
"""Bounds the memory of all threads together. Seeking links holds Python's own lock, so no time is lost."""


class Signals(NamedTuple):
    """What the head of a response asks the crawler to do."""

    redirect: str | None
    sets_cookie: bool
    retryable: bool
    retry_after: float


def read_signals(url: str, head: ResponseHead, truncated: str, content: Content) -> Signals:
    if content.interstitial:
        return Signals(None, "set-cookie" in head.headers, False, 0.0)
    location = head.headers.get("location") if is_redirect(head.status) else None
    return Signals(
        resolve_header(location, url) if location else None,
        "set-cookie" in head.headers,
        is_server_trouble(head.status) or truncated == Truncation.DISCONNECT,
        retry_after(head.headers) if head.status in (429, 503) else 0.0,
    )


def read_content(
    task: Task,
    head: ResponseHead,
    payload: Iterator[bytes],
    profile: Profile,
    extractors: Sequence[Extractor],
    choose_links: LinkChooser | None = None,
    reviewer: "Reviewer | None" = None,
    has_login: bool = False,
) -> Content:
    """Decode as much of the body as the crawl needs, which for most types is only its first bytes."""
    candidate = task.candidate
    declared, charset = parse_content_type(head.headers.get("content-type"))
    limit = MAX_ROBOTS if task.robots_for else MAX_PAGE
    decoder = ContentDecoder(head.headers, limit)
    start, chunks = peek(decoder.decode(payload), SNIFF_BYTES)
    media_type = sniff_media_type(start, declared)
    page = b""
    # Whatever else answers for robots.txt stands for its rules, and the next request shows the refusal.
    may_be_check = not task.robots_for or is_server_trouble(head.status)
    if is_html(media_type) and may_be_check:
        page = _gather(chunks, _LARGE)
        chunks = chain([page], chunks)
    text = bot_checks.sparse_text(page) if page else None
    if may_be_check and (check := _bot_check(candidate, head, b"" if text is None else page)):
        return Content(media_type, problem=check, interstitial=Interstitial.BOT_CHECK)
    if is_redirect(head.status) and (location := head.headers.get("location")):
        target = resolve_header(location, candidate.url) or ""
        return Content(media_type, signature=target.partition("?")[0])
    # The links of an error page lead to more error pages, each a folder deeper.
    if not 200 <= head.status < 300:
        return Content(media_type)
    in_head = discover_in_head(candidate, head.headers, media_type, profile)

    def chosen(found: Content, body: bytes) -> Content:
        if choose_links is None:
            return found
        return found._replace(outlinks=choose_links(candidate.url, body, charset, found))

    if reviewer and not reviewer.reads(task, media_type):
        reviewer = None
    if not (task.robots_for or extractors or reviewer or may_name_urls(candidate, media_type, start)):
        return chosen(in_head, b"")

    def read(body: bytes) -> Content:
        is_whole = len(body) < limit
        problem = (
            f"the body was read only in part: {decoder.problem}" if decoder.problem and is_whole else None
        )
        if task.robots_for:
            return Content(media_type, problem=problem, robots_body=body)
        if not is_whole:
            problem = f"links were sought only in the first {limit >> 20} MB"
        in_body = discover_in_body(candidate, body, media_type, charset, profile, head.headers)
        own, failure = run_extractors(extractors, candidate.url, body, media_type)
        found = in_body._replace(
            outlinks=in_head.outlinks + in_body.outlinks + own,
            nofollow=in_head.nofollow or in_body.nofollow,
            problem=failure or problem or in_body.problem,
        )
        if page:
            found = found._replace(signature=_signature(candidate, page, text, found))
        if reviewer:
            found = reviewer.review(candidate, body, charset, found)
        found = chosen(found, body)
        if has_login and is_html(found.media_type):
            from heritrix_py.crawl.login.responses import with_page_signs

            found = with_page_signs(found, candidate.url, body, charset)
        return found

    first = _gather(chunks, _LARGE)
    if len(first) < _LARGE:
        return read(first)
    with _ONE_LARGE_BODY:
        return read(_gather(chain([first], chunks), limit))


def _bot_check(candidate: Candidate, head: ResponseHead, page: bytes) -> str:
    name = bot_checks.bot_check(head.status, head.headers, page)
    # A page may show another site's CAPTCHA in a frame.
    if name and candidate.is_requisite and head.status == 200:
        return name if host_of(candidate.url) == host_of(candidate.via) else ""
    return name


def _signature(candidate: Candidate, page: bytes, text: str | None, found: Content) -> str:
    """See `Outcome.signature`. Pages with hardly a word are too often alike, unless they may be a notice."""
    is_bare = text is not None and text.count(" ") < 7 and not _ACTIVE.search(page)
    if is_bare and not _NOTICE.search(page):
        return candidate.url
    if text is None or is_bare:
        return f"{len(page)} {zlib_ng.crc32(page)}"
    links = sorted({url.partition("?")[0] for url, hop, _ in found.outlinks if hop == "L"} - {candidate.url})
    return hashlib.sha256(f"{_TOKEN.sub('', text)} {links}".encode()).hexdigest()[:32]


def _gather(chunks: Iterator[bytes], limit: int) -> bytes:
    """Joining a list of pieces would hold the body twice."""
    body = BytesIO()
    for chunk in chunks:
        body.write(chunk)
        if body.tell() >= limit:
            break
    return body.getvalue()
