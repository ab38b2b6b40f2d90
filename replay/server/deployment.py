"""Where the app stands: the host names that it answers to, and the path prefix that a proxy gives it."""

import ipaddress
import re
from collections.abc import Sequence
from functools import lru_cache

from heritrix_py.errors import BadInput
from heritrix_py.web.urls import resolve, split
from replay.server.origins import LOCAL_DOMAIN, Isolation

_HOST_HEADER = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:\d{1,5})?")
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]*")
# The prefix goes into links, redirects and the security policy, so it may hold nothing that ends a path.
_PREFIX = re.compile(r"(?:/[\w~%-][\w.~%-]*)*", re.ASCII)


class Deployment:
    """Refusing unknown host names is what stops DNS rebinding from reading a private archive."""

    def __init__(
        self,
        allowed_hosts: Sequence[str] = (),
        public_url: str | None = None,
        wildcard_domain: str | None = None,
        paths_only: bool = False,
    ) -> None:
        if wildcard_domain is not None and paths_only:
            raise BadInput("A wildcard domain is for isolated origins, so it can't go with paths only.")
        self.domain = None if paths_only or public_url else LOCAL_DOMAIN
        """The domain under which archived sites get origins of their own, if there is one."""
        if wildcard_domain is not None:
            self.domain = _read_domain(wildcard_domain)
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
        name = host_name(host_header)
        if name in self._names or name.endswith(".localhost"):
            return True
        return _is_ip_address(name) or bool(self.domain and name.endswith(f".{self.domain}"))

    def isolation(self, host_header: str, scheme: str) -> Isolation | None:
        """How a reader at this host reaches isolated origins. None means that the reader gets paths."""
        name = host_name(host_header)
        if self.domain is None or not (name == self._public_name or name.endswith(f".{self.domain}")):
            return None
        if self._public_origin:
            scheme, _, authority = self._public_origin.partition("://")
            return Isolation(scheme, self.domain, _port(authority), self._public_origin, self._prefix)
        port = _port(host_header)
        return Isolation(scheme, self.domain, port, f"{scheme}://app.{self.domain}{port}")

    def prefix(self, announced: str) -> str:
        """The prefix of our paths: the public address's, or else the one that the proxy announced."""
        announced = announced.rstrip("/")
        return self._prefix or (announced if _PREFIX.fullmatch(announced) else "")

    def origin(self, host_header: str) -> str:
        """The origin that the reader sees, or "" when we can't be sure of it."""
        name = host_name(host_header)
        return self._public_origin if name == self._public_name and not _is_ip_address(name) else ""


def _read_domain(written: str) -> str:
    domain = _name_in(written.strip().replace("*.", "", 1))
    if not _DOMAIN.fullmatch(domain):
        raise BadInput(f'"{written}" cannot be the wildcard domain. One looks like archive.example.org.')
    return domain


def _port(host_header: str) -> str:
    found = _HOST_HEADER.fullmatch(host_header.lower())
    return found[2] or "" if found else ""


def _name_in(host: str) -> str:
    """The host name in what a person typed, which may have a scheme or a port."""
    url = resolve(host if "://" in host else f"http://{host}")
    return split(url).host.rstrip(".") if url else host


@lru_cache(maxsize=64)
def host_name(host_header: str) -> str:
    """The name in a Host header, or "" if it is malformed."""
    found = _HOST_HEADER.fullmatch(host_header.lower())
    return found[1].rstrip(".") if found else ""


@lru_cache(maxsize=64)
def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
