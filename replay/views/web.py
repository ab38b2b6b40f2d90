"""The views under /web/: an archived page under its bar, or the news that it was not captured."""

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.errors import BadInput
from heritrix_py.extract.documents import has_text
from heritrix_py.web.timestamps import pad_timestamp
from replay.addresses import Address, Mode, as_requested, parse_address, write_moment
from replay.history.histories import History, history_of, is_very_long
from replay.history.texts import is_document
from replay.history.track import lay_out
from replay.protocols.memento import as_memento, as_redirect
from replay.resolution import resolve_capture
from replay.server.visit import Destination
from replay.views.choosing import asked_query, asked_url
from replay.views.context import Context
from replay.views.listings import listing
from replay.views.missing import not_captured


def by_address(context: Context) -> Response:
    """The address is read from the raw path, since decoding would change the URL inside it."""
    address = parse_address(context.visit.target)
    return listing(context, address.url) if address.mode is Mode.LISTING else _framed(context, address)


def bar(context: Context) -> Response:
    """The bar alone, which static/bar.js fetches when the frame moves to another page or there is a query."""
    url = asked_url(context)
    origin = context.parameters.get("origin")
    if origin is not None and not context.mapping().vouches(origin, url):
        raise BadInput("The page in the frame is not from the site that it names.")
    timestamp = pad_timestamp(context.parameters.get("timestamp", ""))
    query, terms = asked_query(context)
    capture = resolve_capture(context.library.captures, url, timestamp, for_reader=True).capture
    if capture:
        any_word = bool(query) and context.flag("any")
        history = history_of(context.library, capture.url, query or None, any_word)
        return _with_bar(context, "bar.html", capture, history, query, [" ".join(run) for run in terms])
    return context.html("bar.html", url=url, timestamp=timestamp, capture=None, timeline=None, terms=[])


def _framed(context: Context, address: Address) -> Response:
    found = resolve_capture(context.library.captures, address.url, address.timestamp, for_reader=True)
    # A reader is told where a redirect led, if nothing is there. A program gets the redirect itself.
    if found.redirect and (found.capture or context.visit.destination is Destination.OTHER):
        if found.gap:
            context.library.gaps.note(found.gap)
        url, timestamp = (found.capture or found).url, (found.capture or found.redirect).timestamp
        return as_redirect(
            context.redirect(context.links.framed(url, timestamp)), context.visit, found.redirect
        )
    if found.capture is None:
        return not_captured(context, address.url, found)
    if address.timestamp is None:
        return context.redirect(context.links.framed(found.capture.url, found.capture.timestamp))
    is_put_off = is_very_long(context.library, found.capture)
    history = None if is_put_off else history_of(context.library, found.capture.url)
    page = _with_bar(context, "framed.html", found.capture, history, "", [])
    return as_memento(page, context.library.captures, context.visit, found.capture)


def _with_bar(
    context: Context, template: str, capture: Capture, history: History | None, query: str, terms: list[str]
) -> Response:
    """Without a history the bar has no ticks or totals, and static/bar.js fetches the whole of it."""
    return context.html(
        template,
        mapping=context.mapping(),
        capture=capture,
        url=as_requested(capture.url),
        timestamp=capture.timestamp,
        content_moment=write_moment(context.library.captures.moment_of(capture)),
        timeline=context.library.captures.timeline(capture),
        track=lay_out(history, capture, bool(query)) if history else None,
        copy=history.copy_near(capture) if history and (capture.has_failed or capture.is_gone) else None,
        query=query,
        terms=terms,
        has_text=has_text(capture.media_type),
        is_document=is_document(capture.media_type),
    )
