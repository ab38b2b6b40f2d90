"""A site is a host without `www.`, with its port unless that is the usual one."""

import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count

from heritrix_py.web.urls import without_www

_AUTHORITY = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#]*@)?\*?\.?([^/?#]*?)\.?(:\d*)?(?:[/?#]|\Z)")
_USUAL_PORTS = (None, ":", ":80", ":443")


def site_name(url_or_host: str) -> str:
    """The site of a URL, or of a host as a person types it."""
    found = _AUTHORITY.match(url_or_host.strip().lower())
    assert found, "every part of the pattern is optional"
    host = found[1]
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    return without_www(host) + ("" if found[2] in _USUAL_PORTS else found[2])


def site_filters(site: str) -> set[str]:
    """The names that find a site: its own and its parent domains', each with and without its port."""
    host, port = re.split(r"(?=:\d+\Z)|\Z", site, maxsplit=1)
    labels = [host] if host.replace(".", "").isdigit() else host.split(".")
    return {".".join(labels[start:]) + ending for start in range(len(labels)) for ending in ("", port)}


class Sites:
    """Which names find which of a commit's sites. A site's number is its place among the names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._covers: dict[int, tuple[int, ...]] = {}

    def found_by(self, typed: str) -> "array[int]":
        """The sites of a host and its subdomains, on any port unless one is given. Ascending."""
        return self._found_by.get(site_name(typed), array("I"))

    def covering(self, site: int) -> tuple[int, ...]:
        """The sites whose name finds this one."""
        if site not in self._covers:
            wider = site_filters(self._names[site])
            self._covers[site] = tuple(self._numbers[name] for name in wider if name in self._numbers)
        return self._covers[site]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self._names, count()))

    @cached_property
    def _found_by(self) -> "dict[str, array[int]]":
        numbers: dict[str, array[int]] = {}
        for number, site in enumerate(self._names):
            for name in site_filters(site):
                numbers.setdefault(name, array("I")).append(number)
        return numbers
