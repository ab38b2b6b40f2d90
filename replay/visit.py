"""What we need to know about a request, read once from its raw path and headers."""

from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import quote, quote_from_bytes

from starlette.types import Scope

from replay.addresses import Links
from replay.deployment import Deployment

_VISIBLE_ASCII = bytes(range(0x21, 0x7F))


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
    host: str
    origin: str
    """The origin that the reader sees, or "" when we can't be sure of it."""
    links: Links
    destination: Destination
    headers: dict[bytes, bytes]

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")


def read_visit(scope: Scope, deployment: Deployment) -> Visit:
    """The prefix may or may not have been taken off the path by the proxy: both work."""
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"localhost").decode("latin-1")
    announced = scope.get("root_path") or headers.get(b"x-forwarded-prefix", b"").decode("latin-1")
    prefix = deployment.prefix(announced)
    raw = scope.get("raw_path") or quote(scope["path"], safe="/:*").encode()
    target = quote_from_bytes(raw, _VISIBLE_ASCII)
    if prefix and f"{target}/".startswith(f"{prefix}/"):
        target = target.removeprefix(prefix) or "/"
    if scope["query_string"]:
        target += "?" + quote_from_bytes(scope["query_string"], _VISIBLE_ASCII)
    origin = deployment.origin(host)
    return Visit(scope["method"], target, host, origin, Links(prefix), _destination(headers), headers)


def _destination(headers: dict[bytes, bytes]) -> Destination:
    stated = headers.get(b"sec-fetch-dest")
    if stated == b"document":
        return Destination.WINDOW
    # Over plain HTTP beyond localhost, a browser shows only that it is navigating. If that turns out
    # to be at the top level, static/inside.js moves the page into the frame.
    if stated in (b"iframe", b"frame") or (stated is None and b"upgrade-insecure-requests" in headers):
        return Destination.FRAME
    return Destination.OTHER
