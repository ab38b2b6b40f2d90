"""When two URLs are on the same site, or under the same registered domain."""

from functools import cache, lru_cache
from typing import Any

from heritrix_py.web.urls import without_www


def site_and_target(url: str) -> tuple[str, str]:
    """A URL's site (its host without `www.`, and its port if it names one), and its path with the query."""
    authority, _, path = url.partition("://")[2].partition("/")
    if "@" in authority:
        authority = authority.rpartition("@")[2]
    return without_www(authority), "/" + path


def site_host(site: str) -> str:
    """A site without its port."""
    return site if site.endswith("]") else site.rsplit(":", 1)[0]


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """What one owner holds: `example.co.uk` for `a.example.co.uk`, but all of `name.github.io`.

    An IP address, or a name that is itself a public suffix, stands for itself.
    """
    if "." not in host or host.startswith("[") or host.rpartition(".")[2].isdigit():
        return host
    return _suffix_list().privatesuffix(host) or host


def site_of(host: str) -> str:
    """The registered domain of a host, or of a cookie's domain. Logins and cookies reach this far."""
    return registered_domain(host.strip("."))


def is_public_suffix(host: str) -> bool:
    """Whether the hosts under this name have different owners, as under `gov.uk`."""
    return "." in host and bool(_suffix_list().is_public(host))


@cache
def _suffix_list() -> Any:
    # Reading the list takes tens of milliseconds, and most crawls never need it.
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
