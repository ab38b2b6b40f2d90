"""What the head of a response says about links: `Link`, `Refresh` and `X-Robots-Tag`."""

import re
from collections.abc import Iterator

from heritrix_py.extract.links import Link, LinkKind
from heritrix_py.extract.scanner.values import refresh_spans
from heritrix_py.extract.scanner.vocabulary import kind_of_link
from heritrix_py.web.headers import Headers
from heritrix_py.web.urls import resolve_header

LINK_VALUE = re.compile(r'<([^<>]*+)>((?>"[^"]*+"?|[^,"<])*+)')
_PARAMETER = re.compile(r';\s*+([\w*-]++)\s*+=\s*+(?:"([^"]*+)"?|([^\s;]*+))')


def header_links(url: str, headers: Headers) -> Iterator[Link]:
    """The URLs in the headers of a response from `url`. A relation means what it does in a link element."""
    for value in headers.get_all("link"):
        for target, written in LINK_VALUE.findall(value):
            given = {name: quoted or bare for name, quoted, bare in _PARAMETER.findall(written.lower())[::-1]}
            if link := resolve_header(target, url):
                yield Link(link, kind_of_link(given.get("rel", ""), given.get("as", "")), "header/link")
    for value in headers.get_all("refresh"):
        for start, end in refresh_spans(value.encode("latin-1", "replace")):
            if link := resolve_header(value[start:end], url):
                yield Link(link, LinkKind.NAVIGATION, "header/refresh")


def header_says_nofollow(headers: Headers, agent: str) -> bool:
    """Read X-Robots-Tag, in which `name:` limits the rules after it to one crawler."""
    for value in headers.get_all("x-robots-tag"):
        applies = True
        for rule in value.lower().split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and not name.startswith(("max-", "unavailable_after")):
                applies = name == agent.lower()
            if applies and (rest if colon else name) in ("nofollow", "none"):
                return True
    return False
