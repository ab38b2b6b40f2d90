"""Requests for archived content: who may have it, and which capture answers."""

import sqlite3

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import UnreadableCapture
from heritrix_py.commands.output import warn
from heritrix_py.errors import BadInput, HeritrixError
from replay.addresses import Address, Mode, is_content, parse_address
from replay.library import Library
from replay.mapping import TokenPaths, split_token
from replay.payloads import is_download, payload_response
from replay.reply import Reply
from replay.resolution import Resolution, nearby, resolve_capture
from replay.static_files import static_response
from replay.visit import Destination, Visit

_METHODS = "GET, HEAD, OPTIONS"
_REDIRECTS = (301, 302, 303, 307, 308)


async def content_response(library: Library, visit: Visit) -> Response:
    """Answer a request under a token, or for /web/<timestamp>mp_/ or id_/.

    This runs on the event loop: a look-up and a small read cost less than a hop to a thread.
    """
    token, target = split_token(visit.target)
    admitted = token is not None and library.tokens.is_valid(token)
    # A token never buys a newer one, or it would never expire.
    mapping = TokenPaths(visit.links, token if admitted else library.tokens.current())
    reply = Reply(visit, mapping, admitted)
    if token is not None and not admitted:
        return _without_valid_token(reply, target)
    if visit.method not in ("GET", "HEAD"):
        return _other_method(reply)
    if target.startswith("/static/"):
        return static_response(target.removeprefix("/static/").partition("?")[0])
    if not is_content(target):
        return reply.problem(404, "There is nothing here", "This address leads outside the archived site.")
    try:
        return await _by_address(library, reply, parse_address(target))
    except BadInput as error:
        return reply.problem(400, "That address is not understood", str(error))
    except (HeritrixError, sqlite3.DatabaseError) as error:
        warn(str(error))  # it names the server's files, which are no business of a reader's
        return reply.problem(502, "This capture cannot be read", "The server's terminal says why.")


async def _by_address(library: Library, reply: Reply, address: Address) -> Response:
    found = resolve_capture(library.captures, address.url, address.timestamp)
    capture, destination = found.capture, reply.visit.destination
    if destination is Destination.WINDOW and not _is_download(address, found):
        return reply.redirect(reply.visit.links.framed(address.url, address.timestamp))
    if found.redirect:
        status = found.redirect.status if found.redirect.status in _REDIRECTS else 302
        timestamp = (capture or found.redirect).timestamp
        return reply.redirect(reply.own_paths.content(found.url, timestamp, address.mode), status)
    if capture is None:
        return _missing(library, reply, address, found)
    if destination is Destination.FRAME and address.mode is Mode.REWRITTEN:
        if not reply.under_token:
            return reply.doorway(reply.mapping.content(capture.url, capture.timestamp))
        if capture.timestamp != address.timestamp:
            # A page's relative references take their moment from its address.
            return reply.redirect(reply.mapping.content(capture.url, capture.timestamp))
    try:
        return await payload_response(library.captures, capture, address, reply)
    except UnreadableCapture as error:
        return reply.problem(502, "This capture cannot be read", _without_folders(error, library, capture))


def _without_folders(error: UnreadableCapture, library: Library, capture: Capture) -> str:
    """The message with the WARC's name, which helps to report the fault, but not with where it is kept."""
    message = str(error)
    for stored in (capture, library.captures.original_of(capture) or capture):
        message = message.replace(str(stored.path), stored.path.name)
    return message


def _is_download(address: Address, found: Resolution) -> bool:
    return (
        address.mode is Mode.ORIGINAL and found.capture is not None and is_download(found.capture.media_type)
    )


def _missing(library: Library, reply: Reply, address: Address, found: Resolution) -> Response:
    if reply.visit.destination is not Destination.FRAME:
        return reply.text(404, f"Not captured: {address.url}")
    return reply.inset(
        "missing.html",
        404,
        address.url,
        address.timestamp,
        asked=address.url,
        looping=found.looping,
        nearby=nearby(library.captures, address.url),
    )


def _without_valid_token(reply: Reply, target: str) -> Response:
    """A reader who left a page open is sent round by the front door, where any password is asked for."""
    if reply.visit.destination is not Destination.OTHER and is_content(target):
        return reply.redirect(reply.visit.links.prefix + target)
    return reply.text(403, "This address has expired. Reload the page.")


def _other_method(reply: Reply) -> Response:
    if reply.visit.method == "OPTIONS":
        allowed = {"access-control-allow-headers": "*, authorization"} if reply.under_token else {}
        return Response(status_code=204, headers={**reply.headers, **allowed, "allow": _METHODS})
    response = reply.problem(
        405, "Forms can't be sent to an archive", "It holds copies of pages, not the live site."
    )
    response.headers["allow"] = _METHODS
    return response
