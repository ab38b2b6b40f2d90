"""The address and login of an HTTP proxy."""

from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from heritrix_py.errors import BadInput


@dataclass(frozen=True, slots=True)
class Proxy:
    host: str
    port: int
    authorization: str | None = field(repr=False)
    """The value of `Proxy-Authorization`."""


@lru_cache(maxsize=32)
def parse_proxy(url: str) -> Proxy:
    """Read `http://[user:password@]host:port`. The error never quotes it, since it may hold a password."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme != "http" or not parts.hostname or parts.path.strip("/") or parts.query or "#" in url:
            raise ValueError
        host, port = parts.hostname.encode("idna").decode(), parts.port or 80
    except ValueError:
        raise BadInput(
            "fetch.proxy must look like http://host:port or http://user:password@host:port, "
            "with any / ? or # in the password percent-encoded."
        ) from None
    if parts.username is None:
        return Proxy(host, port, None)

    from heritrix_py.crawl.fetch.logins import basic_authorization

    return Proxy(host, port, basic_authorization(unquote(parts.username), unquote(parts.password or "")))
