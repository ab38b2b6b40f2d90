"""What we need to know about a request, read once from its raw path and headers."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import quote, quote_from_bytes

from starlette.types import Receive, Scope

from replay.addresses import Links
from replay.server.deployment import Deployment, host_name
from replay.server.origins import Isolation

_VISIBLE_ASCII = bytes(range(0x21, 0x7F))
LARGEST_BODY = 1024 * 1024
"""A request's body serves only to find a capture, so a larger one is refused."""


class Destination(Enum):
    """Where the client will put the response."""

    WINDOW = auto()
    FRAME = auto()
    OTHER = auto()
    """A page's image, script or the like, or a program such as curl."""


@dataclass(frozen=True, slots=True)
class Visit:
    """One request, as the reader made it on the far side of any proxy."""

    method: str
    target: str
    """The path and query after the prefix, with their percent-encoding untouched."""
    scheme: str
    host: str
    origin: str
    """The origin that the reader sees, or "" when we can't be sure of it."""
    links: Links
    destination: Destination
    headers: dict[bytes, bytes]
    body: bytes = b""
    """What came with a request for content whose method is not GET or HEAD."""
    isolation: Isolation | None = None
    """Set when this reader gets isolated origins, and not paths."""
    label: tuple[str, str] | None = None
    """The timestamp and origin hash in the host's name, when the request is to an isolated origin."""
    client: str = ""
    """The address at the other end of the connection, if it has one."""

    @property
    def is_local(self) -> bool:
        """Whether the request was made on this machine, and not passed on by a proxy."""
        name = host_name(self.host)
        is_proxied = any(header.startswith((b"x-forwarded-", b"forwarded")) for header in self.headers)
        is_our_name = f".{name}".endswith(".localhost") or _is_loopback(name.strip("[]"))
        return is_our_name and not is_proxied and (not self.client or _is_loopback(self.client))

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    def absolute(self, path: str) -> str:
        """One of the app's addresses in full, for programs that keep it."""
        return (self.origin or f"{self.scheme}://{self.host}") + path if path.startswith("/") else path


def read_visit(scope: Scope, deployment: Deployment) -> Visit:
    """The prefix may or may not have been taken off the path by the proxy: both work."""
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"localhost").decode("latin-1")
    announced = scope.get("root_path") or headers.get(b"x-forwarded-prefix", b"").decode("latin-1")
    prefix = deployment.prefix(announced)
    raw = scope.get("raw_path") or quote(scope["path"], safe="/:*").encode()
    target = _escaped(raw)
    is_secure = scope.get("scheme") == "https" or headers.get(b"x-forwarded-proto") == b"https"
    scheme = "https" if is_secure else "http"
    isolation = deployment.isolation(host, scheme)
    if isolation and prefix != isolation.app_prefix:
        isolation = None  # a proxy's password covers its prefix, which isolated origins would go round
    label = isolation.read(host_name(host)) if isolation else None
    if isolation and label:
        prefix = isolation.app_origin + prefix
    elif prefix and f"{target}/".startswith(f"{prefix}/"):
        target = target.removeprefix(prefix) or "/"
    if scope["query_string"]:
        target += "?" + _escaped(scope["query_string"])
    if isolation and not label and host_name(host) != host_name(isolation.app_origin.partition("://")[2]):
        isolation = None  # isolated origins let only the app's own origin frame them
    origin, links, destination = deployment.origin(host), Links(prefix), _destination(headers)
    client = (scope.get("client") or [""])[0]
    return Visit(
        scope["method"],
        target,
        scheme,
        host,
        origin,
        links,
        destination,
        headers,
        b"",
        isolation,
        label,
        client,
    )


async def read_body(receive: Receive) -> bytes | None:
    """The request's body, or None if it passes `LARGEST_BODY` or the client hangs up."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > LARGEST_BODY:
            break
        if not message.get("more_body"):
            return bytes(body)
    return None


def _escaped(raw: bytes) -> str:
    return quote_from_bytes(raw, _VISIBLE_ASCII) if raw.strip(_VISIBLE_ASCII) else raw.decode()


def _is_loopback(address: str) -> bool:
    return bool(re.fullmatch(r"::1|(?:::ffff:)?127(?:\.[0-9]+){3}", address))


def _destination(headers: dict[bytes, bytes]) -> Destination:
    stated = headers.get(b"sec-fetch-dest")
    if stated == b"document":
        return Destination.WINDOW
    # Over plain HTTP beyond localhost, a browser shows only that it is navigating. If that turns out
    # to be at the top level, static/inside.js moves the page into the frame.
    if stated in (b"iframe", b"frame") or (stated is None and b"upgrade-insecure-requests" in headers):
        return Destination.FRAME
    return Destination.OTHER
