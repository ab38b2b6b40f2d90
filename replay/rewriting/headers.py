"""The archived headers that hold URLs, `Refresh` and `Link`, made to point into the archive."""

import re
from collections.abc import Callable, Iterator

from heritrix_py.extract.header_links import LINK_VALUE
from heritrix_py.extract.scanner.values import refresh_spans
from heritrix_py.web.headers import Headers
from heritrix_py.web.urls import resolve_header

_DELAY = re.compile(r"\s*([0-9]{1,9})(?:\.[0-9]*)?\s*(?:$|[;,\s])")
_PARAMETER = re.compile(r';\s*+([\w*-]++)\s*+(?:=\s*+(?:"([^"]*+)"?|([^\s;]*+)))?')
_PLAIN_VALUE = re.compile(r"[\w /+.:()-]{0,100}", re.ASCII)
# Not preconnect and its like, which no policy keeps from the live web; nor another archive's Memento links.
_RELATIONS = frozenset({"preload", "modulepreload", "stylesheet", "icon", "first", "prev", "next", "last"})
_KEPT_PARAMETERS = ("rel", "as", "type", "media", "crossorigin")
_MOST_LINKS = 20


def rewrite_refresh(headers: Headers, url: str, address_of: Callable[[str], str]) -> str | None:
    """None if there is no such header, or it leads to something other than a web page."""
    value = headers.get("refresh")
    if not value or not (delay := _DELAY.match(value)):
        return None
    for start, end in refresh_spans(value.encode("latin-1", "replace")):
        target = resolve_header(value[start:end], url)
        return target and f"{delay[1]}; url={address_of(target)}"
    return delay[1]


def rewrite_links(headers: Headers, url: str, address_of: Callable[[str], str]) -> Iterator[str]:
    """The links that a browser loads, and those by which a script pages through an API."""
    for target, written in LINK_VALUE.findall(", ".join(headers.get_all("link")))[:_MOST_LINKS]:
        given = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(written)[::-1]}
        relations = set(given.get("rel", "").lower().split())
        if relations and relations <= _RELATIONS and (resolved := resolve_header(target, url)):
            kept = [name for name in _KEPT_PARAMETERS if _PLAIN_VALUE.fullmatch(given.get(name, "\n"))]
            yield f"<{address_of(resolved)}>" + "".join(f'; {name}="{given[name]}"' for name in kept)
