"""Responses for programs. They hold text from archived pages, so a browser may run none of it."""

import json
from collections.abc import Iterator
from itertools import islice

from starlette.responses import Response

from replay.server.streams import Stream

HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": "default-src 'none'; sandbox allow-downloads; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_LINES_AT_ONCE = 500


def document(body: str | bytes, media_type: str, status: int = 200) -> Response:
    return Response(body, status, HEADERS, media_type)


def json_document(value: object, status: int = 200) -> Response:
    return document(json.dumps(value) + "\n", "application/json", status)


def listing(lines: Iterator[str], media_type: str) -> Response:
    """Stream any number of lines. A failure among the first few is raised here, before anything is sent."""
    start = list(islice(lines, _LINES_AT_ONCE))
    if len(start) < _LINES_AT_ONCE:
        return document(_joined(start), media_type)
    return Stream(_batches(start, lines), 200, HEADERS, media_type)


def _batches(batch: list[str], lines: Iterator[str]) -> Iterator[bytes]:
    while batch:
        yield _joined(batch)
        batch = list(islice(lines, _LINES_AT_ONCE))


def _joined(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
