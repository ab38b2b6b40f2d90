"""Turns a request into bytes, twice over: as it is sent, and as it is recorded."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from heritrix_py.crawl.fetch.passwords import without_passwords
from heritrix_py.crawl.fetch.proxies import Proxy
from heritrix_py.crawl.fetch.values import (
    FailureKind,
    FetchFailed,
    FetchSettings,
    HeaderPairs,
    LoginUse,
    Request,
    is_secret_header,
)
from heritrix_py.web.credentials import MASK, masked_head
from heritrix_py.web.urls import UrlParts

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n\0]")
_TARGET = re.compile(r"[!-~]+")
# The transport alone says where a message ends and which proxy login goes with it.
_RESERVED = {"content-length", "transfer-encoding", "proxy-authorization"}
_ALWAYS_SECRET = {"authorization", "cookie"}
_TOKEN_NAME = re.compile(r"auth|token|secret|key|sess|[cx]srf|nonce|jwt")


class Field(NamedTuple):
    """A header, with the value to record in its place if it holds a secret."""

    name: str
    value: str
    masked: str | None = None


class Additions(NamedTuple):
    """The cookies and credentials for one request."""

    fields: list[Field]
    login: LoginUse
    has_authorization: bool = False


class Outgoing(NamedTuple):
    method: str
    wire: bytes
    recorded: bytes
    mask_head: Callable[[bytes], bytes] | None = None
    """What is to be done to each head of the response before it is kept."""


def compose_request(
    request: Request,
    parts: UrlParts,
    settings: FetchSettings,
    proxy: Proxy | None,
    additions: Additions,
) -> Outgoing:
    """Later headers replace earlier ones: the defaults, the additions, the request's own."""
    method, target = request.method, parts.target
    if not _TARGET.fullmatch(target) or (method != "GET" and not _TOKEN.fullmatch(method)):
        raise FetchFailed(FailureKind.BAD_REQUEST, "The URL or method holds characters that can't be sent.")
    fields = additions.fields + _given_fields(request.headers, additions.login)
    # Inside a tunnel the request goes to the site, which must not see the proxy's login.
    if proxy and parts.scheme == "http":
        target = f"http://{parts.authority}{target}"
        if proxy.authorization:
            fields.append(Field("Proxy-Authorization", proxy.authorization, MASK))
    if request.body or method in ("POST", "PUT", "PATCH"):
        fields.append(Field("Content-Length", str(len(request.body))))
    lines = _standing_lines(parts.authority, settings.user_agent).copy()
    if request.referrer:
        lines["referer"] = f"Referer: {request.referrer}\r\n".encode()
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
        recorded = b"".join(
            [
                start,
                *(lines | masks).values(),
                b"\r\n",
                without_passwords(request.body, additions.login is not LoginUse.NONE),
            ]
        )
    if additions.login is LoginUse.NONE or not settings.mask_credentials:
        return Outgoing(method, wire, recorded)
    # A server may echo a key, or renew it, under the name by which it was sent.
    echoes = set(filter(is_secret_header, masks))
    return Outgoing(method, wire, recorded, partial(masked_head, secret_fields=echoes))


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


def _given_fields(headers: HeaderPairs, login: LoginUse) -> list[Field]:
    """A page that is logged in sends its tokens under names of its own."""
    fields = []
    for name, value in headers:
        key = name.lower()
        is_secret = key in _ALWAYS_SECRET or (login is not LoginUse.NONE and bool(_TOKEN_NAME.search(key)))
        if key not in _RESERVED and not (is_secret and login is LoginUse.WITHHELD):
            fields.append(Field(name, value, MASK if is_secret else None))
    return fields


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
