"""Responses that are sent as they are read, and noticing that a client has left."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from heritrix_py.commands.output import warn
from heritrix_py.errors import HeritrixError
from replay.server.tasks import LARGE_PAYLOAD

_PIECE = 256 * 1024
_QUICK_SECONDS = 0.05
"""Most requests are answered sooner, and are spared the cost of watching their connections."""


class Stream(Response):
    """If its source fails midway, the response is left unfinished, so the client can tell."""

    def __init__(
        self,
        chunks: Iterable[bytes],
        status_code: int = 200,
        headers: Mapping[str, str] | None = None,
        media_type: str | None = None,
    ) -> None:
        self._chunks: Iterator[bytes] = iter(chunks)
        self.status_code, self.media_type = status_code, media_type
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pool = scope["pools"]["streams"]
        try:
            await send(
                {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
            )
            while (chunk := await pool.run(self._next)) is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
        except (HeritrixError, sqlite3.DatabaseError) as error:
            warn(str(error))
        finally:
            pool.submit(self._release)

    def _next(self) -> bytes | None:
        return next(self._chunks, None)

    def _release(self) -> None:
        """Dropping the generators closes their files, which is no work for the event loop."""
        self._chunks = iter(())


def whole_body(body: bytes, status: int, headers: Mapping[str, str]) -> Response:
    """A large body waits for its client in a temporary file, so that slow clients hold no memory."""
    if len(body) > LARGE_PAYLOAD:
        with suppress(OSError):  # with no room on the disk it stays where it is
            pieces = _spooled(body)
            next(pieces)
            return Stream(pieces, status, {**headers, "content-length": str(len(body))})
    return Response(body, status, headers)


def _spooled(body: bytes) -> Iterator[bytes]:
    """The first piece is empty, and comes when the body has been written."""
    with TemporaryFile() as file:
        file.write(body)
        file.seek(0)
        del body
        yield b""
        yield from iter(partial(file.read, _PIECE), b"")


class DisconnectWatch:
    """Cancels the requests whose connections close. One timer finds those that are slow enough to watch."""

    def __init__(self) -> None:
        self._unwatched: dict[asyncio.Task[None], Receive] = {}
        self._watchers: dict[asyncio.Task[None], asyncio.Task[None]] = {}
        self._due_on: asyncio.AbstractEventLoop | None = None

    async def run(self, answer: Awaitable[None], receive: Receive) -> None:
        """Await `answer`, unless its client leaves first. It must not read the request's body."""
        request = asyncio.current_task()
        assert request
        self._unwatched[request] = receive
        if self._due_on is not (loop := request.get_loop()):
            self._due_on = loop
            loop.call_later(_QUICK_SECONDS, self._watch_all)
        try:
            await answer
        except asyncio.CancelledError:
            if not (request in self._watchers and self._watchers[request].done()) or request.uncancel():
                raise
        finally:
            if not self._unwatched.pop(request, None):
                self._watchers.pop(request).cancel()

    def _watch_all(self) -> None:
        for request, receive in self._unwatched.items():
            self._watchers[request] = asyncio.create_task(_cancel_on_disconnect(request, receive))
        self._unwatched, self._due_on = {}, None


async def _cancel_on_disconnect(request: "asyncio.Task[None]", receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    request.cancel()
