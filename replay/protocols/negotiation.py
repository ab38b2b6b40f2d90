"""Memento's TimeGate, which chooses a capture by date, and its TimeMap, which lists them all."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby

from starlette.convertors import PathConvertor, register_url_convertor
from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.crawl.redaction import redactor
from heritrix_py.errors import BadInput
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_http_date, to_timestamp
from replay.addresses import parse_address
from replay.protocols import memento
from replay.protocols.cdx_fields import MEDIA_TYPES, as_cdxj, line_of
from replay.protocols.responses import document, listing
from replay.resolution import resolve_capture
from replay.server.visit import Visit
from replay.views import web
from replay.views.context import Context


class _Undated(PathConvertor):
    """What follows /web/ when that is a URL, with no timestamp or `*` before it."""

    regex = r"(?!(?:\d+(?:[a-z]{2}_)?|\*|timemap/(?:link|json|cdxj))/).+"


register_url_convertor("undated", _Undated())


def timegate(context: Context) -> Response:
    """Redirect to the capture nearest to `Accept-Datetime`, or else to the latest."""
    visit, captures = context.visit, context.library.captures
    url = parse_address(visit.target).url
    found = resolve_capture(captures, url, _accepted(visit))
    capture = found.redirect or found.capture
    if capture is None:
        response = web.by_address(context)
    else:
        response = context.redirect(context.links.framed(capture.url, capture.timestamp))
        original, _, timemap = memento.resource_links(visit, url)
        neighbours = memento.timeline_links(visit, capture, captures.timeline(capture))
        response.headers["link"] = memento.link_header([original, timemap, *neighbours])
    response.headers.add_vary_header("accept-datetime")
    return response


def timemap(context: Context) -> Response:
    """Every memento of a URL, oldest first, in link format."""
    url = parse_address(context.visit.target.replace("timemap/link/", "2000/", 1)).url
    mementos = _mementos(context.library.captures, url)
    first = next(mementos, None)
    if first is None:
        return document(f"Not captured: {url}\n", "text/plain", 404)
    return listing(_lines(context.visit, url, first, mementos), memento.LINK_FORMAT)


def timemap_of_lines(context: Context) -> Response:
    """The TimeMap as pywb has it in JSON and CDXJ: a CDX line for each capture of the URL's key."""
    output, _, written = context.visit.target.removeprefix("/web/timemap/").partition("/")
    if output not in MEDIA_TYPES:
        raise BadInput("A TimeMap's address looks like /web/timemap/json/https://example.org/.")
    url = parse_address(f"/web/2000/{written}").url
    key = surt_key(url)
    captures = context.library.captures.within(KeyRange(key, key))
    first = next(captures, None)
    if first is None:
        return document(f"Not captured: {url}\n", "text/plain", 404)
    lines = map(partial(line_of, redactor(context.library.captures)), chain([first], captures))
    return listing(map(json.dumps if output == "json" else as_cdxj, lines), MEDIA_TYPES[output])


def _accepted(visit: Visit) -> str | None:
    written = visit.header(b"accept-datetime")
    if not written:
        return None
    if moment := parse_http_date(written):
        return to_timestamp(moment)
    raise BadInput('Accept-Datetime must be a date such as "Thu, 01 Jan 2026 12:00:00 GMT".')


def _mementos(captures: CaptureIndex, url: str) -> Iterator[Capture]:
    """One for each second, since that is all that an address can tell apart."""
    return (next(same) for _, same in groupby(captures.history(url), lambda capture: capture.timestamp))


def _lines(visit: Visit, url: str, first: Capture, rest: Iterator[Capture]) -> Iterator[str]:
    yield from (f"{link}," for link in memento.resource_links(visit, url, "self"))
    current, relations = first, ["first"]
    for following in rest:
        yield memento.memento_link(visit, current, relations) + ","
        current, relations = following, []
    yield memento.memento_link(visit, current, [*relations, "last"])
