"""Which HTTP proxy a request goes through, with its address and login."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import unquote, urlsplit

from heritrix_py.crawl.fetch.logins import basic_authorization
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import UrlParts, split

FROM_ENVIRONMENT = "env"


@dataclass(frozen=True, slots=True)
class Proxy:
    host: str
    port: int
    authorization: str | None = field(repr=False)
    """The value of `Proxy-Authorization`."""


def proxy_for(parts: UrlParts, setting: str) -> Proxy | None:
    """The proxy that the setting `fetch.proxy` means for a URL."""
    if setting != FROM_ENVIRONMENT:
        return _parse(setting, "fetch.proxy")
    variable = _variable_for(parts)
    return _parse(os.environ[variable], variable) if variable else None


def check_proxy(setting: str) -> None:
    """Raise `BadInput` if the setting, or a variable that it stands for, names no usable proxy."""
    if setting != FROM_ENVIRONMENT:
        _parse(setting, "fetch.proxy")
        return
    for variable in filter(None, map(_set_variable, ("http", "https"))):
        _parse(os.environ[variable], variable)


def unused_proxy_variable(urls: Iterable[str]) -> str | None:
    """The name of a variable by which other programs would send one of these URLs to a proxy."""
    if not (_set_variable("http") or _set_variable("https")):
        return None
    return next(filter(None, (_variable_for(split(url)) for url in urls)), None)


def _set_variable(scheme: str) -> str | None:
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    return next(filter(os.environ.get, names), None)


def _variable_for(parts: UrlParts) -> str | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    host = parts.host.strip("[]")
    for entry in exempt.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return None
    if proxy_bypass_environment(f"{parts.host}:{parts.port}", {"no": exempt.replace("*.", ".")}):
        return None
    return _set_variable(parts.scheme)


@lru_cache(maxsize=32)
def _parse(url: str, source: str) -> Proxy:
    """Read `http://[user:password@]host:port`. The error never quotes it, since it may hold a password."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme != "http" or not parts.hostname or parts.path.strip("/") or parts.query or "#" in url:
            raise ValueError
        host, port = parts.hostname.encode("idna").decode(), parts.port or 80
    except ValueError:
        raise BadInput(
            f"{source} must look like http://host:port or http://user:password@host:port, "
            "with any / ? or # in the password percent-encoded."
        ) from None
    if parts.username is None:
        return Proxy(host, port, None)
    return Proxy(host, port, basic_authorization(unquote(parts.username), unquote(parts.password or "")))
