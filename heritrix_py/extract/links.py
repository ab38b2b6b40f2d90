"""The links of a page."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from heritrix_py.extract.references import Findings, LinkKind, Reference
from heritrix_py.extract.scanner.css import scan_css
from heritrix_py.extract.scanner.html import scan_html
from heritrix_py.extract.scanner.resolving import add_links, cleaned, resolve_all
from heritrix_py.extract.scanner.source import Source
from heritrix_py.extract.scripts import ScriptLink, script_links

__all__ = ["Link", "LinkKind", "PageLinks", "find_links", "has_links"]

# A format whose URLs are to be followed needs only an entry here.
_SCANNERS: dict[str, Callable[[bytes, str], Findings]] = {
    "text/html": scan_html,
    "application/xhtml+xml": partial(scan_html, xml=True),
    "image/svg+xml": partial(scan_html, xml=True),
    "text/css": scan_css,
}


class Link(NamedTuple):
    """An absolute http(s) URL without its fragment, and how the page named it."""

    url: str
    kind: LinkKind
    context: str
    """Heritrix's name for the place, such as ``a/@href``."""


@dataclass(frozen=True, slots=True)
class PageLinks:
    """A page's links in the order written, each URL once for each kind."""

    links: tuple[Link, ...] = ()
    nofollow: bool = False
    """META robots asks that navigation links be left alone. They are listed all the same."""
    script_links: tuple[ScriptLink, ...] = ()
    """What its inline scripts import, or seem to name."""
    referrer_policy: str = ""
    """The one that the page names in a meta element."""
    link_policies: Mapping[str, str] = field(default_factory=dict)
    """By URL, those that single elements name."""


def has_links(media_type: str) -> bool:
    """Whether `find_links` reads this type, so that other bodies need not be decoded."""
    return media_type in _SCANNERS


def find_links(
    url: str, body: bytes, media_type: str, charset_label: str | None = None, agent: str = ""
) -> PageLinks:
    """Find the links in a decoded body that was fetched from `url`. A type not read here has none.

    A META robots tag that is addressed to `agent` counts like one for all crawlers.
    """
    scan = _SCANNERS.get(media_type)
    if scan is None:
        return PageLinks()
    source = Source(body, charset_label, media_type)
    found = scan(source.data, url)
    links: dict[tuple[str, LinkKind], Link] = {}
    policies: dict[str, str] = {}
    for base, references in found.groups:
        urls = resolve_all(references, base, source.codec)
        if base != url:
            _lead_to_base(references, urls, base)
        add_links(links, references, urls, Link)
        for start, end, policy in found.tag_policies if references is found.groups[0][1] else ():
            first, last = (bisect_left(references, at, key=itemgetter(0)) for at in (start, end))
            policies.update((link, policy) for link in urls[first:last] if link)
    page = found.groups[0][0] or url
    scripted = [
        link for start, end in found.scripts for link in script_links(source.data[start:end], page, page)
    ]
    nofollow = not found.nofollow_for.isdisjoint(("robots", agent.lower()))
    return PageLinks(tuple(links.values()), nofollow, tuple(scripted), found.referrer_policy, policies)


def _lead_to_base(references: list[Reference], urls: list[str | None], base: str | None) -> None:
    """An empty or fragment-only link leads to the base. Browsers fetch nothing for such an embed."""
    for index, (_, _, text, place) in enumerate(references):
        if urls[index] is None and place.kind is LinkKind.NAVIGATION and cleaned(text)[:1] in ("", "#"):
            urls[index] = base
