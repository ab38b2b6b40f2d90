"""The URLs that a sitemap, a sitemap index, or an RSS or Atom feed lists.

Real ones are often not well formed, and an XML parser in its forgiving mode silently drops a bare `&` from a
URL. So this reads tags one by one, and never expands an entity that the document defines.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.codings import GZIP_MAGIC, decode_content
from heritrix_py.web.headers import Headers
from heritrix_py.web.timestamps import parse_http_date, parse_warc_date
from heritrix_py.web.urls import resolve

MAX_LISTING = 64 * 1024 * 1024
"""The most that a gzipped listing may inflate to. The sitemap protocol allows 50 MB."""

_GZIPPED = Headers([("Content-Encoding", "gzip")])
_ROOT_WINDOW = 8192
_COMMENT_OR_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:[\w.-]{1,40}:)?(urlset|sitemapindex|rss|feed|RDF|html|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_SITEMAP_ROOTS = ("urlset", "sitemapindex")
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
    r"|<(?P<closing>/?)(?P<name>[\w:.-]++)(?P<attributes>[^<>]*+)>|(?P<text>[^<]++)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_ENTRIES = {"url", "sitemap", "item", "entry"}
_DATES = {"lastmod", "updated", "modified", "pubdate", "published", "date"}
_MEDIA_TEXT = {"content_loc", "thumbnail_loc"}
_MEDIA_ATTRIBUTE = {"enclosure", "content", "thumbnail"}


class Role(StrEnum):
    PAGE = "page"
    LISTING = "listing"
    """Another sitemap, or the next page of a feed."""
    ATTACHMENT = "attachment"
    """An image, a video or an enclosure that belongs to a listed page."""


@dataclass(frozen=True, slots=True)
class Listed:
    url: str
    role: Role
    modified: datetime | None = None


@dataclass(frozen=True, slots=True)
class Listing:
    """`format` is "sitemap" or "feed". With a `problem`, the entries are those that could be read."""

    format: str
    entries: tuple[Listed, ...]
    problem: str | None = None


def may_be_listing(first_bytes: bytes) -> bool:
    """Whether a payload starts like a sitemap or a feed, whatever type its server declared."""
    start = first_bytes[:_ROOT_WINDOW].replace(b"\0", b"").decode("latin-1")
    root = _root_of(start)
    if root is None:
        return start.lstrip("\xef\xbb\xbf\xff\xfe \t\r\n").startswith("<?xml")
    return root[1].lower() not in ("html", "body")


def read_listing(url: str, body: bytes, charset_label: str | None = None) -> Listing | None:
    """Read a sitemap, gzipped or not, in XML or as lines of URLs; or a feed. None if it is none of these."""
    problem = None
    if body.startswith(GZIP_MAGIC):
        decoded = decode_content(body, _GZIPPED, MAX_LISTING)
        body, problem = decoded.data, decoded.problem
    text = decode_text(body, sniff_charset(body, charset_label, "application/xml"))
    root = _root_of(text)
    if root is None:
        entries = () if text.lstrip().startswith("<") else tuple(_lines(text))
        return Listing("sitemap", entries, problem) if entries else None
    if root[1].lower() in ("html", "body"):
        return None
    format = "sitemap" if root[1].lower() in _SITEMAP_ROOTS else "feed"
    return Listing(format, tuple(dict.fromkeys(_Reader(url).read(text[root.start() :]))), problem)


def _root_of(text: str) -> re.Match[str] | None:
    return next((found for found in _COMMENT_OR_ROOT.finditer(text, 0, _ROOT_WINDOW) if found[1]), None)


def _lines(text: str) -> Iterator[Listed]:
    for line in text.splitlines():
        if url := resolve(line):
            yield Listed(url, Role.PAGE)


class _Reader:
    """Collects the URLs of one entry at a time, since its date may follow them."""

    def __init__(self, url: str) -> None:
        self._outer_base = self._base = url
        self._entry = ""
        self._found: list[tuple[str, Role]] = []
        self._dates: list[datetime] = []
        self._is_permalink = False

    def read(self, text: str) -> Iterator[Listed]:
        pieces: list[str] = []
        for token in _MARKUP.finditer(text):
            if not token["name"]:
                pieces.append(token["cdata"] or _unescape(token["text"] or ""))
                continue
            prefix, _, name = token["name"].lower().rpartition(":")
            if token["closing"]:
                self._close(prefix, name, "".join(pieces).strip())
                if name == self._entry:
                    yield from self._flush()
            else:
                if name in _ENTRIES and (name == self._entry or not self._entry):
                    yield from self._flush()
                    self._entry = name
                if token["attributes"] or name == "guid":
                    self._open(name, _attributes(token["attributes"]))
            pieces.clear()
        yield from self._flush()

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        base = resolve(attributes.get("xml:base", ""), self._base) or self._base
        if name in ("feed", "rss", "channel"):
            self._outer_base = self._base = base
        elif name == self._entry:
            self._base = base
        if name == "link":
            relation = attributes.get("rel", "alternate").lower()
            roles = {"alternate": Role.PAGE, "enclosure": Role.ATTACHMENT, "next": Role.LISTING}
            if relation in roles:
                self._add(attributes.get("href", ""), roles[relation], base)
        elif name in _MEDIA_ATTRIBUTE:
            self._add(attributes.get("url") or attributes.get("src", ""), Role.ATTACHMENT, base)
        elif name == "guid":
            self._is_permalink = attributes.get("ispermalink", "true").lower() == "true"

    def _close(self, prefix: str, name: str, text: str) -> None:
        if name in _MEDIA_TEXT or (name == "loc" and prefix == "image"):
            self._add(text, Role.ATTACHMENT, self._base)
        elif name in ("loc", "link"):
            self._add(text, Role.LISTING if self._entry == "sitemap" else Role.PAGE, self._base)
        elif name == "guid" and self._is_permalink and resolve(text):
            self._add(text, Role.PAGE, self._base)
        elif name in _DATES and (date := parse_warc_date(text) or parse_http_date(text)):
            self._dates.append(date)

    def _add(self, reference: str, role: Role, base: str) -> None:
        if reference and (url := resolve(reference, base)):
            self._found.append((url, role))

    def _flush(self) -> list[Listed]:
        modified = max(self._dates, default=None) if self._entry else None
        listed = [Listed(url, role, modified) for url, role in self._found]
        self._entry, self._found, self._dates, self._base = "", [], [], self._outer_base
        return listed


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): _unescape(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def _unescape(text: str) -> str:
    return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text) if "&" in text else text
