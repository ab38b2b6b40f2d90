"""Failures as pages for readers, and as JSON under /api/."""

import sqlite3
from collections.abc import Callable
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from heritrix_py.commands.output import warn
from heritrix_py.errors import BadInput, HeritrixError
from indexer.errors import NotIndexed
from replay.views.context import Context


def _explain(request: Request, error: Exception) -> Response:
    context = Context(request)
    status, heading, message = _describe(error)
    if context.visit.target.startswith("/api/"):
        response = context.json({"error": message}, status)
    else:
        response = context.html("problem.html", status, heading=heading, message=message)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _describe(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, BadInput):
        return 400, "That request is not understood", str(error)
    # These errors name the server's folders, which are no business of a reader's.
    if isinstance(error, NotIndexed):
        return 503, "Search is not ready", 'The collection is not indexed. Run "heritrix-py index" on it.'
    if isinstance(error, HeritrixError | sqlite3.DatabaseError):
        warn(str(error))
        return 503, "The collection cannot be read", "The server's terminal says why, and what to do."
    if isinstance(error, HTTPException) and error.status_code == 404:
        return 404, "There is nothing here", "The archive has no page of its own at this address."
    if isinstance(error, HTTPException):
        return error.status_code, "That cannot be done", f"{error.detail}."
    return 500, "Something went wrong", "The server met a fault. Its terminal has the details."


HANDLERS: dict[Any, Callable[[Request, Exception], Response]] = dict.fromkeys(
    (HeritrixError, sqlite3.DatabaseError, HTTPException, Exception), _explain
)
