"""The links of a page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from heritrix_py.extract.references import Findings, LinkKind, Place, Reference
from heritrix_py.extract.scanner.css import scan_css
from heritrix_py.extract.scanner.html import scan_html
from heritrix_py.extract.scanner.source import Source
from heritrix_py.web.urls import resolve

__all__ = ["Link", "LinkKind", "PageLinks", "find_links", "has_links"]

# A format whose URLs are to be followed needs only an entry here.
_SCANNERS: dict[str, Callable[[bytes, str], Findings]] = {
    "text/html": scan_html,
    "application/xhtml+xml": partial(scan_html, xml=True),
    "image/svg+xml": partial(scan_html, xml=True),
    "text/css": scan_css,
}
_LONGEST_REMEMBERED = 400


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


def has_links(media_type: str) -> bool:
    """Whether `find_links` reads this type, so that other bodies need not be decoded."""
    return media_type in _SCANNERS


def find_links(url: str, body: bytes, media_type: str, charset_label: str | None = None) -> PageLinks:
    """Find the links in a decoded body that was fetched from `url`. A type not read here has none."""
    scan = _SCANNERS.get(media_type)
    if scan is None:
        return PageLinks()
    source = Source(body, charset_label, media_type)
    found = scan(source.data, url)
    links: dict[tuple[str, LinkKind], Link] = {}
    for base, references in found.groups:
        for link in _resolved(references, base or "", url, source.codec):
            if link:
                links.setdefault(link[:2], link)
    return PageLinks(tuple(links.values()), found.nofollow)


def _resolved(references: list[Reference], base: str, url: str, codec: str) -> Iterator[Link | None]:
    """Resolve against no more of the base than a reference needs, so that pages share the answers."""
    path = base.partition("?")[0]
    folder = path[: path.rfind("/") + 1]
    root = path[: path.find("/", len("https://")) + 1]
    distinct = {(text.partition("#")[0], place): text for _, _, text, place in references}
    for (target, place), text in distinct.items():
        if not target or target.isspace():
            # An empty reference is the base. Browsers don't fetch it for an image or a script.
            if base != url and base and place.kind is LinkKind.NAVIGATION:
                yield Link(base, place.kind, place.context)
        elif target[0] <= " " or target[-1] <= " " or len(target) > _LONGEST_REMEMBERED:
            yield _link(text, base, place, codec)
        elif target[0] == "/" or target.startswith(("http://", "https://")):
            yield _remembered_link(target, root, place, codec)
        else:
            # "?page=2" and "http:?page=2" keep the page's own name.
            yield _remembered_link(
                target, base if target[0] == "?" or ":" in target else folder, place, codec
            )


def _link(text: str, base: str, place: Place, codec: str) -> Link | None:
    url = resolve(text, base, codec)
    return Link(url, place.kind, place.context) if url else None


_remembered_link = lru_cache(maxsize=32768)(_link)
