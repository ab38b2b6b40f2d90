"""What goes into the fetcher and what comes out of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import BinaryIO

from heritrix_py.web.framing import BodyFramer
from heritrix_py.web.messages import ResponseHead

HeaderPairs = tuple[tuple[str, str], ...]

_READ_SIZE = 256 * 1024
_HARMLESS_HEADER = re.compile(
    r"accept(-\w+)?|user-agent|from|referer|origin|dnt|cache-control|pragma|x-requested-with|sec-[\w-]+"
    r"|upgrade-insecure-requests",
    re.IGNORECASE,
)


def is_secret_header(name: str) -> bool:
    """A key may be sent under any name, so only headers that are known to be harmless are not."""
    return not _HARMLESS_HEADER.fullmatch(name)


class LoginUse(Enum):
    """What became of the site's login in one request."""

    NONE = auto()
    SENT = auto()
    WITHHELD = auto()


@dataclass(frozen=True, slots=True)
class HostAccess:
    """The operator's login and secret headers for one host. No other host is sent them."""

    host: str
    """As in a URL: `example.org` for any port, or `example.org:8443` for that one."""
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    headers: HeaderPairs = field(default=(), repr=False)

    @property
    def is_login(self) -> bool:
        return bool(self.username or self.password) or any(is_secret_header(name) for name, _ in self.headers)


@dataclass(frozen=True, slots=True)
class FetchSettings:
    """How to fetch. Times are in seconds and sizes in bytes."""

    user_agent: str = "heritrix-py"
    timeout: float = 1200.0
    """For the whole of one fetch, from the DNS look-up to the last byte."""
    idle_timeout: float = 30.0
    """For any one wait: the look-up, connecting, the TLS handshake, or the next bytes."""
    max_size: int | None = None
    """Of a body as it is sent. A longer one is cut here."""
    verify_certificates: bool = True
    allow_old_tls: bool = False
    ca_file: str | None = None
    """PEM certificates to trust besides the usual ones."""
    proxy: str | None = field(default=None, repr=False)
    """`http://[user:password@]host:port`, or "env" for the one that the environment names."""
    access: tuple[HostAccess, ...] = ()
    login_over_http: bool = False
    """Whether a login may go over plain http where no seed says http."""
    mask_credentials: bool = True
    allow_private: bool = False
    """Whether hosts that no seed named may be at private, loopback or link-local addresses."""

    # The rest describe the fetcher as a whole, and are read only when it is made.
    seed_origins: frozenset[str] = frozenset()
    """Their hosts may be at any address, with or without `www.`. A login may go to those that say http."""
    seed_hosts_only: bool = False
    """Refuse every other host before it is looked up."""
    cookies_file: str | None = None
    spool_dir: str | None = None
    """Where large bodies wait. The system's temporary folder is often held in memory."""
    max_idle_connections: int = 64


@dataclass(frozen=True, slots=True)
class Request:
    """One request. `url` is normalised, and its path and query are sent as they stand."""

    url: str
    method: str = "GET"
    headers: HeaderPairs = field(default=(), repr=False)
    """These replace the fetcher's own headers of the same names."""
    body: bytes = field(default=b"", repr=False)
    cookies: str = field(default="", repr=False)
    """A browser's `Cookie` header. Those of its cookies that the fetcher lacks are sent too."""
    referrer: str = ""
    """The value of `Referer`, unless the operator has set that header."""
    anonymous: bool = False
    """Leave out the site's login."""


@dataclass(frozen=True, slots=True)
class Lookup:
    """The addresses of a host name at one moment."""

    host: str
    addresses: tuple[str, ...]
    time: datetime
    lifetime: int = 0
    """Seconds for which the fetcher uses it. The system's resolver does not reveal the real TTL."""

    def as_text(self) -> bytes:
        """The `text/dns` block of a `dns:` record (RFC 2540)."""
        lines = [f"{self.time:%Y%m%d%H%M%S}"]
        for address in self.addresses:
            kind = "AAAA" if ":" in address else "A"
            lines.append(f"{self.host.rstrip('.')}.\t{self.lifetime}\tIN\t{kind}\t{address}")
        return "\n".join([*lines, ""]).encode()


class Truncation(StrEnum):
    """Why a body is incomplete, in the words of `WARC-Truncated`."""

    LENGTH = "length"
    TIME = "time"
    DISCONNECT = "disconnect"
    UNWANTED = "unspecified"


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request and its response, as they crossed the wire. Close it to free a spooled body."""

    url: str
    method: str
    request: bytes = field(repr=False)
    masked: bool
    """Whether credentials in `request` were replaced, so that it differs from what was sent."""
    response: bytes | BinaryIO = field(repr=False)
    """Head and body. A large one is a temporary file, handed over at its start.

    For a site with a login, the cookies are masked here, in `raw_head` and in `interim`, but not in `head`.
    """
    size: int
    """Of `response`."""
    head: ResponseHead = field(repr=False)
    raw_head: bytes = field(repr=False)
    interim: tuple[bytes, ...] = field(repr=False)
    """The heads of `1xx` responses that came first. They are not part of `response`."""
    payload_digest: str
    payload_size: int
    truncated: Truncation | None
    ip: str | None
    """The server's address. Unknown behind a proxy."""
    started: datetime
    duration: float
    lookup: Lookup | None = None
    """A DNS look-up that no earlier result has carried, for a `dns:` record."""
    send_again: bool = False
    """This is a login challenge that the fetcher can answer: record it, pause, and repeat the request.

    A server that refuses the answer does not set this again, so repeating cannot loop.
    """
    login: LoginUse = LoginUse.NONE
    cleared_cookies: tuple[str, ...] = ()
    """The names of the cookies that the response took away."""

    @property
    def status(self) -> int:
        return self.head.status

    def block(self) -> bytes | BinaryIO:
        """The response for a WARC record, rewound if it is a file."""
        if not isinstance(self.response, bytes):
            self.response.seek(0)
        return self.response

    def payload_chunks(self) -> Iterator[bytes]:
        """The body after de-chunking and before content decoding. A file is left rewound."""
        start = len(self.raw_head)
        if isinstance(self.response, bytes):
            body = self.response[start:]
            yield body if len(body) == self.payload_size else BodyFramer(self.head, self.method).feed(body)
            return
        framer = BodyFramer(self.head, self.method)
        while start < self.size:
            self.response.seek(start)
            data = self.response.read(_READ_SIZE)
            self.response.seek(0)
            start += _READ_SIZE
            yield framer.feed(data)

    def payload(self, limit: int | None = None) -> bytes:
        """The payload in one piece, or its first `limit` bytes."""
        pieces, size = [], 0
        for piece in self.payload_chunks():
            pieces.append(piece)
            size += len(piece)
            if limit is not None and size >= limit:
                break
        return b"".join(pieces)[:limit]

    def close(self) -> None:
        if not isinstance(self.response, bytes):
            self.response.close()


class FailureKind(Enum):
    """Why there is no response: a word for reports, Heritrix's status code, and whether to try again."""

    DNS = ("dns", -1, True)
    CONNECT = ("connect", -2, True)
    CERTIFICATE = ("certificate", -2, False)
    OLD_TLS = ("old-tls", -2, False)
    TLS = ("tls", -2, True)
    PROXY = ("proxy", -2, True)
    DISCONNECT = ("disconnect", -3, True)
    NOT_HTTP = ("not-http", -3, False)
    TIMEOUT = ("timeout", -4, True)
    LOCAL = ("local", -5, True)
    """This machine ran out of disk space or file handles."""
    CANCELLED = ("cancelled", -5, True)
    BAD_REQUEST = ("bad-request", -7, False)
    OFFSITE = ("offsite", -5000, False)
    PRIVATE_ADDRESS = ("private-address", -5002, False)

    def __init__(self, label: str, status: int, retryable: bool) -> None:
        self.label = label
        self.status = status
        self.retryable = retryable


@dataclass(frozen=True, slots=True)
class Failure:
    """A fetch that gave no response. The message is one line, free of secrets and of the server's words."""

    kind: FailureKind
    message: str
    duration: float = 0.0
    lookup: Lookup | None = None

    @property
    def status(self) -> int:
        """Heritrix's code for the crawl log."""
        return self.kind.status

    @property
    def retryable(self) -> bool:
        return self.kind.retryable


class FetchFailed(Exception):
    """Carries a failure up through this package. The fetcher returns it as a `Failure`."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class SavedCookie:
    """A cookie that a server set, as plain values that `dataclasses.asdict` makes fit for JSON."""

    domain: str
    """Starts with a dot when subdomains get the cookie too."""
    path: str
    name: str
    value: str = field(repr=False)
    secure: bool = False
    expires: int | None = None
    login: str = field(default="", compare=False)
    """Stands for the login under which it was set. With other cookies from the operator, it is stale."""

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now
