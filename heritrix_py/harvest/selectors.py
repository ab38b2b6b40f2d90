"""CSS and XPath selectors on a page: the part whose links count, and the text at and around a link."""

import re
from functools import lru_cache
from typing import Any

from cssselect import HTMLTranslator, SelectorError
from lxml import etree

from heritrix_py.errors import BadInput
from heritrix_py.extract.header_links import header_links
from heritrix_py.text.xml_characters import NOT_IN_XML
from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.headers import Headers
from heritrix_py.web.urls import resolve

LONGEST_TEXT = 2000
# A browser reads on after these, and lxml may not.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_LINKS = etree.XPath("descendant-or-self::*[@href or @src or @data]")
_TEXT = etree.XPath("descendant-or-self::text()[not(parent::script or parent::style)] | descendant::br")


class Selector:
    """A selector as the user wrote it. What is not valid CSS is read as XPath."""

    def __init__(self, text: str) -> None:
        self.is_css = True
        try:
            try:
                path = HTMLTranslator().css_to_xpath(text)
            except SelectorError:
                path, self.is_css = text, False
            self._path = etree.XPath(path)
            self._path(etree.HTML("<p>x</p>"))
        except (etree.XPathError, ValueError, RecursionError):
            raise BadInput(
                f'"{text[:200]}" is neither a CSS selector, such as "div.documents", '
                "nor XPath, such as \"//div[@id='documents']\"."
            ) from None
        self._text = text

    def select(self, element: Any) -> list[Any]:
        """Elements or strings."""
        try:
            found = self._path(element)
        except etree.XPathError as error:
            raise BadInput(f'The XPath "{self._text}" cannot be evaluated: {error}.') from None
        if isinstance(found, float):
            return [f"{found:.15g}"]
        return found if isinstance(found, list) else [found]


selector = lru_cache(maxsize=256)(Selector)


class Markup:
    """A parsed HTML page."""

    def __init__(self, url: str, body: bytes, charset_label: str | None) -> None:
        self._codec = sniff_charset(body, charset_label, "text/html")
        text = _EARLY_END.sub("", NOT_IN_XML.sub(" ", decode_text(body, self._codec)))
        parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        root = etree.fromstring(text.encode("utf-8", "replace") or b"<p>", parser)
        self._root = etree.Element("html") if root is None else root
        self.is_whole = not any("depth" in error.message for error in parser.error_log)
        """False if the parser gave up at its limit on nesting."""
        bases = self._root.xpath("//base/@href")
        self._base = (resolve(bases[0], url) if bases else None) or url

    def has(self, wanted: str) -> bool:
        return bool(self._region(wanted))

    def links(self, within: str | None) -> dict[str, list[Any]]:
        """For each URL, the elements that link to it, in the whole page or in the part selected."""
        found: dict[str, list[Any]] = {}
        for part in self._region(within) if within else [self._root]:
            for element in _LINKS(part):
                written = element.get("href") or element.get("src") or element.get("data")
                if written and (url := resolve(written, self._base, self._codec)):
                    found.setdefault(url, []).append(element)
        return found

    def refreshes(self) -> list[str]:
        """Where the page's META refresh sends a browser."""
        tags = (tag for tag in self._root.iter("meta") if tag.get("http-equiv", "").lower() == "refresh")
        values = (tag.get("content", "").encode().decode("latin-1") for tag in tags)
        return [
            link.url for link in header_links(self._base, Headers([("Refresh", each) for each in values]))
        ]

    def field(self, wanted: str) -> str:
        """The text that a selector picks from the page."""
        return _joined(selector(wanted).select(self._root))

    def _region(self, within: str) -> list[Any]:
        """A selector that ends in an attribute, such as `//a/@href`, means that attribute's element."""
        found = selector(within).select(self._root)
        parts = (each.getparent() if getattr(each, "is_attribute", False) else each for each in found)
        return [part for part in parts if etree.iselement(part)]


def link_text(element: Any) -> str:
    """What a link says. One that is only an icon says what its label does."""
    labels = element.xpath("@aria-label | @title | descendant-or-self::*/@alt")
    return _text_of(element) or _joined(labels[:1])


def field_near(link: Any, wanted: str) -> str:
    """XPath starts at the link. CSS is sought in the smallest element around the link that has a match."""
    chosen = selector(wanted)
    if not chosen.is_css:
        return _joined(chosen.select(link))
    for element in (link, *link.iterancestors()):
        if found := chosen.select(element):
            return _joined(found)
        # Beyond its own row or item lie the values of other links.
        if element.tag in ("tr", "li", "article"):
            break
    return ""


def _joined(found: list[Any]) -> str:
    return "; ".join(filter(None, map(_text_of, found)))[:LONGEST_TEXT]


def _text_of(found: Any) -> str:
    if not etree.iselement(found):
        text = str(found)
    elif found.tag == "meta":
        text = found.get("content", "")
    else:
        text = "".join(piece if isinstance(piece, str) else " " for piece in _TEXT(found))
    return " ".join(text.split())[:LONGEST_TEXT]
