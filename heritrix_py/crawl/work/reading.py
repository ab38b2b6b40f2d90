"""What a response means for the crawl: its type, its links, and whether to ask again."""

from typing import NamedTuple

from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.fetch.values import Exchange, Truncation
from heritrix_py.crawl.leases import Outlink, Task
from heritrix_py.crawl.politeness import retry_after
from heritrix_py.crawl.profile.settings import RobotsSettings
from heritrix_py.crawl.statuses import is_redirect, is_server_trouble
from heritrix_py.extract.links import LinkKind, find_links, has_links
from heritrix_py.web.codings import ContentDecoder, peek
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import SNIFF_BYTES, parse_content_type, sniff_media_type
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import resolve_header

MAX_PAGE = 64 << 20
"""Links are sought in this much of a decoded page."""
MAX_ROBOTS = 2 << 20

# Forms and hints are absent: fetching a form's address may change something on the server.
_HOPS = {
    LinkKind.NAVIGATION: Hop.LINK.value,
    LinkKind.EMBED: Hop.EMBED.value,
    LinkKind.MEDIA: Hop.EMBED.value,
}


class Signals(NamedTuple):
    """What the head of a response asks the crawler to do."""

    redirect: str | None
    sets_cookie: bool
    retryable: bool
    retry_after: float


class Content(NamedTuple):
    """What the body of a response holds."""

    media_type: str
    outlinks: tuple[Outlink, ...] = ()
    nofollow: bool = False
    problem: str | None = None
    robots_body: bytes = b""


def read_signals(url: str, head: ResponseHead, truncated: str) -> Signals:
    location = head.headers.get("location") if is_redirect(head.status) else None
    return Signals(
        resolve_header(location, url) if location else None,
        "set-cookie" in head.headers,
        is_server_trouble(head.status) or truncated == Truncation.DISCONNECT,
        retry_after(head.headers) if head.status in (429, 503) else 0.0,
    )


def read_content(task: Task, exchange: Exchange, settings: RobotsSettings) -> Content:
    """Decode as much of the body as the crawl needs, which for most types is only its first bytes."""
    headers = exchange.head.headers
    declared, charset = parse_content_type(headers.get("content-type"))
    limit = MAX_ROBOTS if task.robots_for else MAX_PAGE
    decoder = ContentDecoder(headers, limit)
    start, chunks = peek(decoder.decode(exchange.payload_chunks()), SNIFF_BYTES)
    media_type = sniff_media_type(start, declared)
    # The links of an error page lead to more error pages, each a folder deeper.
    if not 200 <= exchange.status < 300 or not (task.robots_for or has_links(media_type)):
        return Content(media_type)

    pieces = bytearray()
    for chunk in chunks:
        pieces += chunk
        if len(pieces) >= limit:
            break
    body, is_whole = bytes(pieces), len(pieces) < limit
    problem = f"the body was read only in part: {decoder.problem}" if decoder.problem and is_whole else None
    if task.robots_for:
        return Content(media_type, problem=problem, robots_body=body)
    if not is_whole:
        problem = f"links were sought only in the first {limit >> 20} MB"
    page = find_links(exchange.url, body, media_type, charset)
    outlinks = tuple([(url, _HOPS[kind], context) for url, kind, context in page.links if kind in _HOPS])
    nofollow = settings.obey_nofollow and (page.nofollow or _header_says_nofollow(headers, settings.agent))
    return Content(media_type, outlinks, nofollow, problem)


def _header_says_nofollow(headers: Headers, agent: str) -> bool:
    """Read X-Robots-Tag, in which `name:` limits the rules after it to one crawler."""
    for value in headers.get_all("x-robots-tag"):
        applies = True
        for rule in value.lower().split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and not name.startswith(("max-", "unavailable_after")):
                applies = name == agent.lower()
            if applies and (rest if colon else name) in ("nofollow", "none"):
                return True
    return False
