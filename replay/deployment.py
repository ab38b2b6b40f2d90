"""Where the app stands: the host names that it answers to, and the path prefix that a proxy gives it."""

import ipaddress
import re
from collections.abc import Sequence
from functools import lru_cache

from heritrix_py.errors import BadInput
from heritrix_py.web.urls import resolve, split

_HOST_HEADER = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(?::\d{1,5})?")
# The prefix goes into links, redirects and the security policy, so it may hold nothing that ends a path.
_PREFIX = re.compile(r"(?:/[\w~%-][\w.~%-]*)*", re.ASCII)


class Deployment:
    """Refusing unknown host names is what stops DNS rebinding from reading a private archive."""

    def __init__(self, allowed_hosts: Sequence[str] = (), public_url: str | None = None) -> None:
        self._names = {"localhost", *(_name_in(host) for host in allowed_hosts)}
        self._prefix = ""
        self._public_origin = ""
        self._public_name = None
        if public_url is not None:
            url = resolve(public_url)
            parts = split(url) if url else None
            if not parts or not _PREFIX.fullmatch(parts.target.rstrip("/")):
                raise BadInput(
                    f'"{public_url}" cannot be the public address. One looks like https://example.org/archive/.'
                )
            self._names.add(parts.host)
            self._prefix = parts.target.rstrip("/")
            self._public_origin, self._public_name = parts.origin, parts.host

    def answers_to(self, host_header: str) -> bool:
        """Whether a request for this host is meant for us."""
        name = _host_name(host_header)
        return bool(name) and (name in self._names or _is_ip_address(name) or name.endswith(".localhost"))

    def prefix(self, announced: str) -> str:
        """The prefix of our paths: the public address's, or else the one that the proxy announced."""
        announced = announced.rstrip("/")
        return self._prefix or (announced if _PREFIX.fullmatch(announced) else "")

    def origin(self, host_header: str) -> str:
        """The origin that the reader sees, or "" when we can't be sure of it."""
        name = _host_name(host_header)
        return self._public_origin if name == self._public_name and not _is_ip_address(name) else ""


def _name_in(host: str) -> str:
    """The host name in what a person typed, which may have a scheme or a port."""
    url = resolve(host if "://" in host else f"http://{host}")
    return split(url).host.rstrip(".") if url else host


@lru_cache(maxsize=64)
def _host_name(host_header: str) -> str:
    found = _HOST_HEADER.fullmatch(host_header.lower())
    return found[1].rstrip(".") if found else ""


@lru_cache(maxsize=64)
def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
