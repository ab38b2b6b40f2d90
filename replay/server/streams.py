"""Responses that are sent as they are read."""

import sqlite3

from starlette.responses import StreamingResponse
from starlette.types import Send

from heritrix_py.commands.output import warn
from heritrix_py.errors import HeritrixError


class Stream(StreamingResponse):
    """If its source fails midway, the response is left unfinished, so the client can tell."""

    async def stream_response(self, send: Send) -> None:
        try:
            await super().stream_response(send)
        except (HeritrixError, sqlite3.DatabaseError) as error:
            warn(str(error))
