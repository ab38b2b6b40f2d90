"""Requests for archived content: who may have it, and which capture answers."""

import re
import sqlite3
from datetime import timedelta

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import UnreadableCapture
from heritrix_py.archive.nearness import Moment
from heritrix_py.archive.runs import is_inferred
from heritrix_py.commands.output import warn
from heritrix_py.crawl.redaction import redactor
from heritrix_py.crawl.statuses import is_redirect
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.web.timestamps import parse_timestamp
from heritrix_py.web.urls import resolve, split
from replay.addresses import Address, Mode, as_requested, is_content, parse_address, read_moment, write_moment
from replay.content.injected import file_response
from replay.content.mapping import GATEWAY, OneOrigin, Origins, TokenPaths, is_reserved, split_token
from replay.content.payloads import is_download, payload_response
from replay.content.reply import Reply
from replay.library import Library
from replay.lookup.absence import why_absent
from replay.lookup.neighbours import nearby
from replay.protocols import memento
from replay.resolution import Resolution, resolve_capture
from replay.server.visit import Destination, Visit

# A static site's search page is one file, whose script reads the words from the address.
_SEARCH_IN_PAGE = re.compile(r"^[^?]*(?:\.html?|/search/)\?(?:.*&)?(?:q|query|search|highlight)=")
_ONE_MOMENT = timedelta(hours=1)


def content_response(library: Library, visit: Visit) -> Response:
    """Answer a request to an isolated origin, under a token, or for /web/<timestamp>mp_/ or id_/."""
    reply = Reply(visit, TokenPaths(visit.links, None), False)
    try:
        if visit.isolation and visit.label:
            moment, digest = visit.label
            site = library.origins.find(digest)
            if site is None:
                return reply.text(404, "This archive holds nothing of the site that this address stands for.")
            origins = Origins(visit.isolation, library.origins)
            mapping = OneOrigin(origins, visit.links, site, moment)
            reply = Reply(visit, mapping, True)
            return _on_origin(library, reply, mapping)
        token, target = split_token(visit.target)
        admitted = token is not None and library.tokens.is_valid(token)
        # A token never buys a newer one, or it would never expire.
        reply = Reply(
            visit, TokenPaths(visit.links, token if admitted else library.tokens.current()), admitted
        )
        if token is not None and not admitted:
            return _without_valid_token(reply, target)
        return _by_path(library, reply, target)
    except BadInput as error:
        return reply.problem(400, "That address is not understood", str(error))
    except (HeritrixError, sqlite3.DatabaseError) as error:
        warn(str(error))  # it names the server's files, which are no business of a reader's
        return reply.problem(502, "This capture cannot be read", "The server's terminal says why.")


def _on_origin(library: Library, reply: Reply, origin: OneOrigin) -> Response:
    visit = reply.visit
    if b"service-worker" in visit.headers:
        return reply.text(403, "An archived page may not install a service worker.")
    if is_reserved(visit.target):
        return _by_path(library, reply, visit.target.removeprefix(GATEWAY))
    url = resolve(origin.site + visit.target) if visit.target.startswith("/") else None
    if url is None:
        raise BadInput("The address names no page.")
    if elsewhere := _imported_by_another_site(visit, origin):
        return reply.redirect(origin.content(elsewhere + visit.target, origin.moment))
    moment = read_moment(origin.moment)
    return _by_address(library, reply, Address(Mode.REWRITTEN, moment.timestamp, url, moment.capture_id))


def _imported_by_another_site(visit: Visit, origin: OneOrigin) -> str | None:
    """The origin of another site's module, if it is asking: by `import "/a.js"` it means its own site."""
    importer = visit.header(b"referer").removeprefix(origin.home + GATEWAY)
    if visit.header(b"sec-fetch-dest") != "script" or not is_content(importer):
        return None
    site = split(parse_address(importer).url).origin
    return site if site != origin.site else None


def _by_path(library: Library, reply: Reply, target: str) -> Response:
    if target.startswith("/static/"):
        return file_response(target.removeprefix("/static/").partition("?")[0])
    if not is_content(target):
        return reply.problem(404, "There is nothing here", "This address leads outside the archived site.")
    return _by_address(library, reply, parse_address(target))


def _by_address(library: Library, reply: Reply, address: Address) -> Response:
    visit = reply.visit
    if visit.method == "OPTIONS":
        return _preflight(reply)
    found = _look_up(library, visit, address.url, address.moment)
    capture = found.capture
    if visit.destination is Destination.WINDOW and not _is_download(address, found):
        # A citable address has only the timestamp, which might name another capture.
        timestamp = (found.redirect or capture or address).timestamp
        return reply.redirect(visit.links.framed(address.url, timestamp))
    if found.redirect:
        status = found.redirect.status if is_redirect(found.redirect.status) else 302
        onward = reply.own_paths.content(
            found.url, _moment_of(library, capture or found.redirect), address.mode
        )
        return memento.as_redirect(reply.redirect(onward, status), visit, found.redirect)
    is_page = visit.destination is Destination.FRAME and address.mode is Mode.REWRITTEN
    if is_page and (move := _move_frame(library, reply, address, capture)):
        return move
    if capture is None:
        if found.gap:
            library.gaps.note(found.gap)
        if visit.destination is not Destination.FRAME:
            return reply.text(404, f"Not captured: {address.url}")
        return _missing(library, reply, address, found)
    try:
        return payload_response(library.captures, capture, address, reply)
    except UnreadableCapture as error:
        return reply.problem(502, "This capture cannot be read", _without_folders(error, library, capture))


def _look_up(library: Library, visit: Visit, url: str, moment: Moment) -> Resolution:
    kind = visit.header(b"content-type")
    for_reader = visit.destination is not Destination.OTHER
    found = resolve_capture(
        library.captures, url, moment, visit.method, visit.body, kind, for_reader=for_reader
    )
    is_page = visit.destination is Destination.FRAME and visit.method == "GET"
    if found.capture or not is_page or not _SEARCH_IN_PAGE.search(url) or library.captures.withholds(url):
        return found
    bare = resolve_capture(library.captures, url.partition("?")[0], moment)
    return bare if bare.capture and not bare.redirect else found


def _move_frame(library: Library, reply: Reply, address: Address, capture: Capture | None) -> Response | None:
    """Send a frame to the address where its page belongs, unless it is there.

    A page's references take their moment from its address. A 307 keeps the body of a form.
    """
    mapping, visit = reply.mapping, reply.visit
    url = _page_url(address, capture) if capture else address.url
    if isinstance(mapping, TokenPaths):
        if capture is None:
            return None
        moment = _moment_of(library, capture)
        if not reply.under_token:
            return reply.doorway(mapping.content(url, moment))
        has_arrived = moment == write_moment(address.moment)
        return None if has_arrived else reply.redirect(mapping.content(url, moment), 307)
    moment = mapping.moment
    if capture and not _shares_moment(library, visit, address, capture, read_moment(moment)):
        moment = _moment_of(library, capture)
    place = mapping.origins.content(url, moment)
    has_arrived = place.startswith(f"{mapping.home}/") and (
        not is_reserved(visit.target) or is_reserved(place.removeprefix(mapping.home))
    )
    return None if has_arrived else reply.redirect(place, 307)


def _shares_moment(
    library: Library, visit: Visit, address: Address, capture: Capture, moment: Moment
) -> bool:
    """A run's pages that were captured close together share an origin, and so cookies, storage and frames."""
    if abs(parse_timestamp(capture.timestamp) - parse_timestamp(moment.timestamp)) > _ONE_MOMENT:
        return False
    if capture.run and not is_inferred(capture.run) and capture.run != library.captures.run_at(moment):
        return False
    return address.moment == moment or _look_up(library, visit, address.url, moment).capture == capture


def _moment_of(library: Library, capture: Capture) -> str:
    return write_moment(library.captures.moment_of(capture))


def _page_url(address: Address, capture: Capture) -> str:
    """The capture's own URL, with the query that was asked for: the page's scripts may read it."""
    query = address.url.partition("?")[2]
    url = as_requested(capture.url)
    return f"{url.partition('?')[0]}?{query}" if query else url


def _without_folders(error: UnreadableCapture, library: Library, capture: Capture) -> str:
    """The message with the WARC's name, which helps to report the fault, but not with where it is kept."""
    message = str(error)
    for stored in (capture, library.captures.original_of(capture) or capture):
        message = message.replace(str(stored.path), redactor(library.captures).file(stored.path.name))
    return message


def _is_download(address: Address, found: Resolution) -> bool:
    return (
        address.mode is Mode.ORIGINAL and found.capture is not None and is_download(found.capture.media_type)
    )


def _missing(library: Library, reply: Reply, address: Address, found: Resolution) -> Response:
    return reply.inset(
        "missing.html",
        404,
        address.url,
        address.timestamp,
        asked=address.url,
        looping=found.looping,
        leads_to_withheld=found.leads_to_withheld,
        why=why_absent(library, address.url),
        nearby=nearby(library.captures, address.url),
    )


def _without_valid_token(reply: Reply, target: str) -> Response:
    """A reader who left a page open is sent round by the front door, where any password is asked for."""
    if reply.visit.destination is not Destination.OTHER and is_content(target):
        return reply.redirect(reply.visit.links.prefix + target)
    return reply.text(403, "This address has expired. Reload the page.")


def _preflight(reply: Reply) -> Response:
    allowed = {"access-control-allow-headers": "*, authorization", "access-control-allow-methods": "*"}
    return Response(status_code=204, headers={**reply.headers, **(allowed if reply.under_token else {})})
