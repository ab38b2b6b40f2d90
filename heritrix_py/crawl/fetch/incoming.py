"""Reads one response from a connection, keeping its bytes exactly as they came."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from heritrix_py.crawl.fetch.connection import Connection
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.spool import Spool
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, Truncation
from heritrix_py.warc.digests import Digest
from heritrix_py.web.framing import BodyFramer
from heritrix_py.web.messages import (
    MAX_HEAD,
    MalformedMessage,
    ResponseHead,
    find_head_end,
    parse_response_head,
)

_SWITCHING_PROTOCOLS = 101


class NoAnswer(FetchFailed):
    """Nothing like a response came. On a reused connection, that is the connection's fault."""


class Opening(NamedTuple):
    """A response as far as the end of its head."""

    head: ResponseHead
    raw_head: bytes
    interim: tuple[bytes, ...]
    rest: bytes
    """What had already arrived beyond the head."""


class Reply(NamedTuple):
    head: ResponseHead
    raw_head: bytes
    interim: tuple[bytes, ...]
    message: bytes | BinaryIO
    size: int
    payload_digest: str
    payload_size: int
    truncated: Truncation | None
    reusable: bool
    """Whether the connection stands exactly at the end of the response, and will take another request."""


def read_head(connection: Connection, deadline: Deadline) -> Opening:
    """Read up to the end of the final head. `MAX_HEAD` bounds it together with all that precedes it."""
    interim: list[bytes] = []
    data = b""
    skipped = searched = 0
    while True:
        # Servers that miscount a body often leave a line end before the next status line.
        if data[:1].isspace():
            skipped += len(data)
            data = data.lstrip()
            skipped -= len(data)
        if not b"HTTP".startswith(data[:4].upper()):
            raise NoAnswer(
                FailureKind.NOT_HTTP, "The server's answer is not HTTP/1. Check the port and scheme."
            )
        end = find_head_end(data, searched) if data else -1
        if skipped + (end if end >= 0 else len(data)) > MAX_HEAD:
            raise FetchFailed(FailureKind.NOT_HTTP, f"The response's headers exceed {MAX_HEAD:,} bytes.")
        if end < 0:
            searched = max(0, len(data) - 3)
            data += _more_head(connection, deadline, begun=bool(data or interim))
            continue
        raw_head, data, searched = data[:end], data[end:], 0
        try:
            head = parse_response_head(raw_head)
        except MalformedMessage:
            raise FetchFailed(FailureKind.NOT_HTTP, "The response has no valid status line.") from None
        if not head.is_interim:
            return Opening(head, raw_head, tuple(interim), data)
        interim.append(raw_head)
        skipped += end


def _more_head(connection: Connection, deadline: Deadline, begun: bool) -> bytes:
    try:
        if data := connection.receive(deadline):
            return data
    except TimeoutError:
        raise deadline.failure("waiting for the response's headers") from None
    except OSError:
        pass  # A reset says no more than a close does.
    if begun:
        raise FetchFailed(FailureKind.DISCONNECT, "The server closed the connection within its headers.")
    raise NoAnswer(FailureKind.DISCONNECT, "The server closed the connection without answering.")


class BodyReader:
    """Reads the body after an `Opening`. Whatever goes wrong on the wire, what arrived is kept."""

    __slots__ = ("_digest", "_framer", "_opening", "_payload_size", "_spool")

    def __init__(self, opening: Opening, method: str, spool_dir: str | None) -> None:
        self._opening = opening
        self._framer = BodyFramer(opening.head, method)
        self._spool = Spool(spool_dir, opening.raw_head)
        self._digest = Digest()
        self._payload_size = 0

    def read(
        self,
        connection: Connection,
        deadline: Deadline,
        max_size: int | None,
        wants_body: Callable[[ResponseHead], bool] | None,
    ) -> Reply:
        framer, (head, raw_head, interim, rest) = self._framer, self._opening
        truncated: Truncation | None
        clean_end = False
        try:
            if framer.done:
                truncated, clean_end = None, not rest
            elif wants_body and not wants_body(head):
                truncated = Truncation.UNWANTED
            else:
                truncated, clean_end = self._copy(rest, connection, deadline, max_size)
            # Cancelling closes the connection, which must not pass for the end of a body.
            if deadline.cancelled:
                raise FetchFailed(FailureKind.CANCELLED, "Cancelled.")
        except BaseException:
            self._spool.discard()
            raise
        return Reply(
            head,
            raw_head,
            interim,
            self._spool.finish(),
            self._spool.size,
            self._digest.label(),
            self._payload_size,
            truncated,
            clean_end and head.keeps_alive and head.status != _SWITCHING_PROTOCOLS,
        )

    def _copy(
        self, data: bytes, connection: Connection, deadline: Deadline, room: int | None
    ) -> tuple[Truncation | None, bool]:
        """Return why the body is incomplete, if it is, and whether the connection stands at its end."""
        framer = self._framer
        while True:
            over_limit = False
            if room is not None:
                over_limit = len(data) > room
                data = data[:room]
                room -= len(data)
            if data:
                self._keep(data)
            if framer.malformed:
                return Truncation.DISCONNECT, False
            if framer.done:
                return None, not (framer.surplus or over_limit)
            if over_limit:
                return Truncation.LENGTH, False
            try:
                data = connection.receive(deadline)
            except TimeoutError:
                return Truncation.TIME, False
            except OSError:
                return Truncation.DISCONNECT, False
            if not data:
                return (None if framer.until_close else Truncation.DISCONNECT), False

    def _keep(self, data: bytes) -> None:
        framer = self._framer
        payload = framer.feed(data)
        self._digest.update(payload)
        self._payload_size += len(payload)
        self._spool.write(data[: len(data) - framer.surplus] if framer.surplus else data)
