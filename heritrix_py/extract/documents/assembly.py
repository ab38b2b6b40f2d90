"""Put a document together from its blocks of text, within the limit on its length."""

import re
from collections.abc import Iterable

from heritrix_py.extract.document import Anchor, Document, Span
from heritrix_py.extract.documents.flow import tidy
from heritrix_py.extract.documents.html import MAX_ANCHOR_TEXT, MAX_TITLE, extract_html
from heritrix_py.web.urls import resolve

MAX_TEXT = 50_000_000
"""Characters: about 15,000 printed pages."""

_HTML = re.compile(r"</[a-zA-Z]\w{0,9}>|<(?:br|p|img)[\s/>]|&(?:#\w{1,7}|[a-zA-Z]{2,8});", re.IGNORECASE)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Refusal(Exception):
    """A document will not be read. The message is the reason that the report gives."""


def check_length(characters: int) -> None:
    if characters > MAX_TEXT:
        raise Refusal(f"its text is longer than the limit of {MAX_TEXT:,} characters")


def without_html(text: str, url: str) -> str:
    """The words of a value that may hold HTML, as those in feeds and JSON often do."""
    return extract_html(text.encode("utf-8", "replace"), "utf-8", url).text if _HTML.search(text) else text


class Assembly:
    """A document in the making."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._blocks: list[str] = []
        self._next = 0
        self._headings: list[Span] = []
        self._pages: list[int] = []
        self._anchors: dict[Anchor, None] = {}

    def add(self, text: str, heading: bool = False) -> None:
        if text := _clean(text):
            end = self._next + len(text)
            check_length(end)
            if heading:
                self._headings.append((self._next, end))
            self._blocks.append(text)
            self._next = end + 1

    def add_unseen(self, texts: Iterable[str]) -> None:
        """Add those of the texts that are not a block already."""
        seen = set(self._blocks)
        for text in texts:
            if _clean(text) not in seen:
                self.add(text)

    def start_page(self) -> None:
        self._pages.append(self._next)

    def link(self, reference: str, text: str) -> None:
        target = resolve(reference, self._url, "utf-8")
        if target is not None and target != self._url:
            self._anchors[Anchor(target, tidy(text[:MAX_ANCHOR_TEXT]))] = None

    def document(self, title: str = "", omitted: str | None = None) -> Document:
        text = "\n".join(self._blocks)
        return Document(
            title=tidy(_clean(title[:MAX_TITLE])),
            text=text,
            headings=tuple(self._headings),
            pages=tuple(min(start, len(text)) for start in self._pages),
            anchors=tuple(self._anchors),
            omitted=omitted,
        )


def _clean(text: str) -> str:
    return tidy(text if text.isascii() else _SURROGATE.sub("\ufffd", text), keep_lines=True)
