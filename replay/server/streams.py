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


async def until_client_leaves(answer: Awaitable[None], receive: Receive) -> None:
    """Await `answer`, and cancel it if the connection closes first. It must not read the request's body."""
    request = asyncio.current_task()
    assert request
    watcher: asyncio.Task[None] | None = None

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        request.cancel()

    def start_watching() -> None:
        nonlocal watcher
        watcher = asyncio.create_task(watch())

    timer = asyncio.get_running_loop().call_later(_QUICK_SECONDS, start_watching)
    try:
        await answer
    except asyncio.CancelledError:
        if not (watcher and watcher.done()) or request.uncancel():
            raise
    finally:
        timer.cancel()
        if watcher:
            watcher.cancel()
