"""A site is a host without `www.`, with its port unless that is the usual one."""

import re
from array import array
from collections.abc import Sequence
from contextlib import suppress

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


def covering_sites(names: Sequence[str]) -> "tuple[array[int], array[int]]":
    """For each site, the numbers of the sites whose name finds it: where each list starts, and the lists."""
    numbers = {name: number for number, name in enumerate(names)}
    starts, covers = array("I", [0]), array("I")
    for name in names:
        covers.extend(numbers[wider] for wider in site_filters(name) if wider in numbers)
        starts.append(len(covers))
    return starts, covers
