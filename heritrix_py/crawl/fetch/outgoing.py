"""Turns a request into bytes, twice over: as it is sent, and as it is recorded."""

import re
from functools import lru_cache
from typing import NamedTuple

from heritrix_py.crawl.fetch.passwords import without_passwords
from heritrix_py.crawl.fetch.proxies import Proxy
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, FetchSettings, HeaderPairs, Request
from heritrix_py.web.urls import UrlParts

MASK = "[masked]"

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n\0]")
_TARGET = re.compile(r"[!-~]+")
# The transport alone says where a message ends and which proxy login goes with it.
_RESERVED = {"content-length", "transfer-encoding", "proxy-authorization"}
_ALWAYS_SECRET = {"authorization", "cookie"}


class Field(NamedTuple):
    """A header, with the value to record in its place if it holds a secret."""

    name: str
    value: str
    masked: str | None = None


class Additions(NamedTuple):
    """The cookies and credentials for one request."""

    fields: list[Field]
    logged_in: bool


class Outgoing(NamedTuple):
    method: str
    wire: bytes
    recorded: bytes


def compose_request(
    request: Request,
    parts: UrlParts,
    settings: FetchSettings,
    proxy: Proxy | None,
    additions: Additions | None,
) -> Outgoing:
    """Later headers replace earlier ones: the defaults, the additions, the request's own."""
    method, target = request.method, parts.target
    if not _TARGET.fullmatch(target) or (method != "GET" and not _TOKEN.fullmatch(method)):
        raise FetchFailed(FailureKind.BAD_REQUEST, "The URL or method holds characters that can't be sent.")
    fields = [*additions.fields] if additions else []
    fields += _given_fields(request.headers)
    # Inside a tunnel the request goes to the site, which must not see the proxy's login.
    if proxy and parts.scheme == "http":
        target = f"http://{parts.authority}{target}"
        if proxy.authorization:
            fields.append(Field("Proxy-Authorization", proxy.authorization, MASK))
    if request.body or method in ("POST", "PUT", "PATCH"):
        fields.append(Field("Content-Length", str(len(request.body))))
    lines = _standing_lines(parts.authority, settings.user_agent).copy()
    masks: dict[str, bytes] = {}
    for name, value, masked in fields:
        key = name.lower()
        lines[key] = _line(name, value)
        if masked is None:
            masks.pop(key, None)
        else:
            masks[key] = _line(name, masked)

    start = f"{method} {target} HTTP/1.1\r\n".encode()
    wire = recorded = b"".join([start, *lines.values(), b"\r\n", request.body])
    if (masks or request.body) and settings.mask_credentials:
        recorded = b"".join([start, *(lines | masks).values(), b"\r\n", without_passwords(request.body)])
    return Outgoing(method, wire, recorded)


@lru_cache(maxsize=1024)
def _standing_lines(authority: str, user_agent: str) -> dict[str, bytes]:
    """The lines that every request to a host has, by lower-case name."""
    headers = {
        "Host": authority,
        "User-Agent": user_agent,
        "Accept": "*/*",
        # Compressed bodies can differ from day to day when the content does not, which defeats deduplication.
        "Accept-Encoding": "identity",
    }
    return {name.lower(): _line(name, value) for name, value in headers.items()}


def _given_fields(headers: HeaderPairs) -> list[Field]:
    return [
        Field(name, value, MASK if name.lower() in _ALWAYS_SECRET else None)
        for name, value in headers
        if name.lower() not in _RESERVED
    ]


def _line(name: str, value: str) -> bytes:
    if not _TOKEN.fullmatch(name):
        raise FetchFailed(FailureKind.BAD_REQUEST, "A request header has a name that HTTP does not allow.")
    if _LINE_BREAK.search(value):
        raise FetchFailed(FailureKind.BAD_REQUEST, f"The {name} header holds a line break. Remove it.")
    line = f"{name}: {value}\r\n"
    # Latin-1 gives a server back the very bytes of its own cookies and ETags.
    try:
        return line.encode("latin-1")
    except UnicodeEncodeError:
        return line.encode("utf-8", "replace")
