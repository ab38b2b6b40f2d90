"""The views under /web/: an archived page under its bar, or the news that it was not captured."""

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import pad_timestamp
from heritrix_py.web.urls import resolve
from replay.addresses import Address, Mode, as_requested, parse_address
from replay.resolution import resolve_capture
from replay.views.context import Context
from replay.views.listings import listing
from replay.views.missing import not_captured


def by_address(context: Context) -> Response:
    """The address is read from the raw path, since decoding would change the URL inside it."""
    address = parse_address(context.visit.target)
    return listing(context, address.url) if address.mode is Mode.LISTING else _framed(context, address)


def bar(context: Context) -> Response:
    """The bar alone, which static/bar.js fetches when the frame moves to another page."""
    url = resolve(context.parameters.get("url", ""))
    if url is None:
        raise BadInput('"url" must be a web address.')
    timestamp = pad_timestamp(context.parameters.get("timestamp", ""))
    capture = resolve_capture(context.library.captures, url, timestamp).capture
    if capture:
        return _with_bar(context, "bar.html", capture)
    values = {"url": url, "timestamp": timestamp, "capture": None, "timeline": None}
    return context.html("bar.html", 200, mapping=context.mapping(), **values)


def _framed(context: Context, address: Address) -> Response:
    found = resolve_capture(context.library.captures, address.url, address.timestamp)
    if found.capture is None:
        return not_captured(context, address.url, found)
    if found.redirect or address.timestamp is None:
        return context.redirect(context.links.framed(found.capture.url, found.capture.timestamp))
    return _with_bar(context, "framed.html", found.capture)


def _with_bar(context: Context, template: str, capture: Capture) -> Response:
    return context.html(
        template,
        mapping=context.mapping(),
        capture=capture,
        url=as_requested(capture.url),
        timestamp=capture.timestamp,
        timeline=context.library.captures.timeline(capture),
    )
