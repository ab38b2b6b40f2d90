"""The headers of Memento (RFC 7089), which tie a capture to its original URL and to its other captures."""

from collections.abc import Iterable
from functools import lru_cache

from starlette.responses import Response

from heritrix_py.archive.capture import Capture, Timeline
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.interstitials import name_of
from heritrix_py.web.timestamps import http_date, parse_timestamp
from replay.addresses import as_requested
from replay.server.visit import Visit

LINK_FORMAT = "application/link-format"

# nginx refuses a response whose head passes 4 KB, and the security policy needs some of that.
_LONGEST_HEADER = 2400


def as_memento(response: Response, captures: CaptureIndex, visit: Visit, capture: Capture) -> Response:
    """Mark a view of a capture as a memento, with links to its neighbours in time."""
    links = [*resource_links(visit, capture.url), *timeline_links(visit, capture, captures.timeline(capture))]
    response.headers.update({"memento-datetime": datetime_of(capture), "link": link_header(links)})
    return response


def as_redirect(response: Response, visit: Visit, redirect: Capture) -> Response:
    """Mark a response as the memento of an archived redirect, which tells it from the archive's own."""
    links = link_header(resource_links(visit, redirect.url))
    response.headers.update({"memento-datetime": datetime_of(redirect), "link": links})
    return response


def datetime_of(capture: Capture) -> str:
    return _http_date_of(capture.timestamp)


@lru_cache(maxsize=1024)
def _http_date_of(timestamp: str) -> str:
    return http_date(parse_timestamp(timestamp))


def resource_links(visit: Visit, url: str, timemap_relation: str = "timemap") -> list[str]:
    """The links to the original, its TimeGate and its TimeMap, in that order."""
    url, web = as_requested(url), visit.absolute(f"{visit.links.prefix}/web")
    return [
        f'<{url}>; rel="original"',
        f'<{web}/{url}>; rel="timegate"',
        f'<{web}/timemap/link/{url}>; rel="{timemap_relation}"; type="{LINK_FORMAT}"',
    ]


def memento_link(visit: Visit, capture: Capture, relations: Iterable[str] = ()) -> str:
    address = visit.absolute(visit.links.framed(capture.url, capture.timestamp))
    link = f'<{address}>; rel="{" ".join([*relations, "memento"])}"; datetime="{datetime_of(capture)}"'
    return f'{link}; title="{name_of(capture.interstitial)}"' if capture.interstitial else link


def timeline_links(visit: Visit, capture: Capture, timeline: Timeline) -> list[str]:
    """One link to each of the capture and its neighbours, with all the relations that it has."""
    roles = {"first": timeline.first, "prev": timeline.previous, "next": timeline.next, "last": timeline.last}
    distinct = {each.timestamp: each for each in (*roles.values(), capture) if each}
    return [
        memento_link(visit, each, [role for role, held in roles.items() if held and held.timestamp == when])
        for when, each in sorted(distinct.items())
    ]


def link_header(links: list[str]) -> str:
    """The first link, and as many of the next as a proxy will pass."""
    header = links[0]
    for link in links[1:]:
        if len(header) + len(link) > _LONGEST_HEADER:
            break
        header += f", {link}"
    return header
