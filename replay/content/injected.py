"""The script that runs first in every archived page: its parts in static/, joined, and its element."""

from functools import cache
from zlib import crc32

from markupsafe import Markup, escape
from starlette.responses import Response

from replay.rendering.static_files import HEADERS, static_bytes, static_response

_NAME = "injected.js"
_PARTS = ("urls", "network", "markup", "elements", "state", "navigation", "highlight")
_ELEMENT = (
    '<script src="{root}/static/{name}?v={version}" data-url="{url}" data-timestamp="{timestamp}"'
    ' data-address="{address}" data-root="{root}" data-moment="{moment}" data-site="{site}"></script>'
)


def script_element(root: str, url: str, timestamp: str, address: str, moment: str, site: str = "") -> Markup:
    """The element that starts a page. static/inside.js says what its values mean."""
    values = {"url": url, "timestamp": timestamp, "address": address, "moment": moment, "site": site}
    # `Markup.format` would take a twentieth of the time that a page does.
    escaped = {name: escape(value) for name, value in values.items()}
    return Markup(_ELEMENT.format(root=escape(root), name=_NAME, version=_version(), **escaped))


def file_response(name: str) -> Response:
    """The script, or any other static file that a page of ours in the frame needs."""
    if name == _NAME:
        return Response(_source(), headers=HEADERS, media_type="text/javascript")
    return static_response(name)


@cache
def _source() -> bytes:
    """One function: it leaves no names in the page, and can hand its own text to workers and blank frames."""
    names = [*(f"inside-{part}.js" for part in _PARTS), "inside.js"]
    body = b"\n".join(map(static_bytes, names))
    return b'(function archive(inherited) {\n"use strict";\n' + body + b"})();\n"


@cache
def _version() -> str:
    return f"{crc32(_source()):08x}"
