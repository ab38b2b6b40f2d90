"""From a URL and a moment to the capture that a reader should see, through any archived redirects."""

from dataclasses import dataclass
from operator import attrgetter

from heritrix_py.archive.access import WITHHELD
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.nearness import Moment
from heritrix_py.web.media import is_html
from heritrix_py.web.timestamps import parse_timestamp
from replay.addresses import as_requested
from replay.lookup.noise import equivalent_urls, without_noise
from replay.lookup.posts import answer_to

MOST_REDIRECTS = 20
_REPEAT_THE_REQUEST = (307, 308)


@dataclass(frozen=True, slots=True)
class Resolution:
    """Where a request ends: at `url`, whose `capture` is None if it is missing or the redirects loop."""

    url: str
    capture: Capture | None
    redirect: Capture | None = None
    """The archived redirect that led away from the URL asked for, if one did."""
    looping: bool = False
    gap: str | None = None
    """The URL that a patch crawl would have to get, if a GET found nothing."""
    leads_to_withheld: bool = False
    """Its redirects end at an address that may not be named."""


def resolve_capture(
    captures: CaptureIndex,
    url: str,
    when: Moment | str | None,
    method: str = "GET",
    body: bytes = b"",
    content_type: str = "",
    *,
    for_reader: bool = False,
) -> Resolution:
    """Follow redirects here, where a loop can be seen, so that the client is sent on only once.

    A method other than GET or HEAD is answered only by a capture of that method, chosen by `body`.
    Failing a capture of a GET, another method's will do only `for_reader`, whose bar says what it is.
    """
    method = "GET" if method == "HEAD" else method
    followed: list[Capture] = []
    current, moment = url, Moment.at(when)
    capture = _find(captures, url, moment, method, body, content_type)
    if capture is None and for_reader and method == "GET":
        capture = captures.nearest(url, moment)
    while capture and (location := capture.redirect):
        if location == WITHHELD:
            return Resolution(url, None, leads_to_withheld=True)
        if any(capture.id == earlier.id for earlier in followed) or len(followed) == MOST_REDIRECTS:
            capture = _way_out(captures, followed)
            if capture is None:
                return Resolution(url, None, looping=True)
            current = as_requested(capture.url)
            break
        followed.append(capture)
        current = as_requested(location)
        if capture.status not in _REPEAT_THE_REQUEST:
            method = "GET"
        capture = _find(captures, current, Moment.of(capture), method, body, content_type)
    gap = without_noise(current, moment.timestamp) if capture is None and method == "GET" else None
    # A form may be answered by a redirect to its own address.
    led_away = followed and (current != url or (followed[0].method != method))
    return Resolution(current, capture, followed[0] if led_away else None, gap=gap)


def is_page(capture: Capture) -> bool:
    """Whether a capture is something to read, and not an error, a redirect or a page's part."""
    return capture.status == 200 and is_html(capture.media_type) and not capture.interstitial


def _find(
    captures: CaptureIndex, url: str, moment: Moment, method: str, body: bytes, content_type: str
) -> Capture | None:
    """The capture of the URL itself or, only if there is none, of one that differs by noise in its query."""

    def of(spelling: str) -> Capture | None:
        if method == "GET":
            capture = captures.nearest(spelling, moment)
            return capture if capture and capture.method == "GET" else None
        return answer_to(captures, method, spelling, moment, body, content_type)

    others = equivalent_urls(captures, url, moment.timestamp, method)
    return of(url) or next(filter(None, map(of, others)), None)


def _way_out(captures: CaptureIndex, followed: list[Capture]) -> Capture | None:
    """The nearest capture that is not a redirect, of any URL in a loop.

    A site that redirects to set a cookie, or from http to https, leaves such a loop in the archive.
    """
    moment = parse_timestamp(followed[0].timestamp)
    urls = dict.fromkeys(capture.url for capture in followed)
    around = (captures.without_redirect(url, followed[0].timestamp) for url in urls)
    exits = (capture for some in around for capture in sorted(some, key=attrgetter("date", "id")))
    return min(exits, key=lambda capture: abs(parse_timestamp(capture.timestamp) - moment), default=None)
