"""Choosing the text of a capture that is compared."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

import regex
from selectolax.lexbor import LexborHTMLParser, LexborNode

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.renderings import renderings_of
from heritrix_py.crawl.profile.settings import ChangeSettings
from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document, has_text
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.extract.documents.isolation import Extraction
from heritrix_py.extract.documents.main_text import extract_main
from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.media import is_html
from heritrix_py.workers import Workers

LARGEST_PAGE = 32 * 1024 * 1024
LARGEST_DOCUMENT = 256 * 1024 * 1024
MOST_TAGS_FOR_A_SELECTOR = 100_000
"""A selector needs the page's full tree, which can take quadratic time to build."""
_PATTERN_SECONDS = 5
_IMAGE = re.compile(r"""<(?:img|area)\s(?>"[^"]{0,4000}+"|'[^']{0,4000}+'|[^<>])*+>""", re.IGNORECASE)
_ALT = re.compile(r"""(?<=[\s"'])alt(?=\s*=)""", re.IGNORECASE)

DocumentReader = Callable[[Capture], Document | NoText]


class Chosen(NamedTuple):
    """The text to compare. Where the selector matched nothing, it is the whole page."""

    title: str
    text: str
    is_matched: bool = True
    menus: frozenset[str] = frozenset()
    """The lines that belong to the page's navigation and margins."""


class Texts:
    """Reads captures for comparing. `read_document`, if given, supplies the text of all but web pages.

    Without it, documents are read by a worker process, which ends with the `with` block.
    """

    def __init__(self, captures: CaptureIndex, read_document: DocumentReader | None = None) -> None:
        self.captures = captures
        self._read_document = read_document or lru_cache(maxsize=32)(self._extract)
        self._workers = Workers(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()

    def rendering(self, capture: Capture) -> Capture | None:
        """The page as a browser showed it when it was captured, if one did."""
        return renderings_of(self.captures, capture).document if is_html(capture.media_type) else None

    def chosen(self, capture: Capture, settings: ChangeSettings, rendered: bool = True) -> Chosen | NoText:
        """The text that the settings choose, less what they ignore. Documents have no parts to select.

        A page's text is that of its rendering, if it has one and `rendered` is set.
        """
        found: Chosen | NoText
        if is_html(capture.media_type):
            found = self._of_page((rendered and self.rendering(capture)) or capture, settings)
        else:
            document = self._read_document(capture)
            # A file's title is metadata, which exporting it again may change.
            found = document if isinstance(document, NoText) else Chosen(document.title, document.text)
        if isinstance(found, NoText):
            return found
        text = found.text
        for pattern in settings.ignore:
            try:
                text = regex.sub(pattern, "", text, flags=regex.MULTILINE, timeout=_PATTERN_SECONDS)
            except (TimeoutError, regex.error):
                return NoText(f"the ignore pattern '{pattern}' cannot finish on it, and must be simpler")
        return found._replace(text=text + "\n")

    def _of_page(self, capture: Capture, settings: ChangeSettings) -> Chosen | NoText:
        payload = self._payload(capture, LARGEST_PAGE)
        if isinstance(payload, NoText):
            return payload
        markup = decode_text(payload[0], sniff_charset(*payload, capture.media_type))
        # The extractor reads out images' descriptions, which are attributes that no reader sees.
        markup = _IMAGE.sub(lambda image: _ALT.sub("data-alt", image[0]), markup)
        body = markup.encode("utf-8", "replace")
        whole = extract_html(body, "utf-8", capture.url, capture.media_type != "text/html")
        if settings.selector:
            if markup.count("<") > MOST_TAGS_FOR_A_SELECTOR:
                return NoText(f"it has over {MOST_TAGS_FOR_A_SELECTOR:,} tags, too many for a selector")
            if parts := _selected(body, settings.selector):
                texts = (extract_html(part.encode(), "utf-8", capture.url) for part in parts)
                return Chosen(whole.title, "\n".join(part.text or part.title for part in texts))
        elif settings.text == "main" and (main := extract_main(body, "utf-8", capture.url)):
            return Chosen(whole.title, main.text)
        menus = frozenset(
            line for start, end in whole.peripheral for line in whole.text[start:end].split("\n")
        )
        return Chosen(whole.title, f"{whole.title}\n{whole.text}".lstrip(), not settings.selector, menus)

    def _extract(self, capture: Capture) -> Document | NoText:
        if not has_text(capture.media_type):
            return NoText(f"text is not extracted from {capture.media_type or 'a file of unknown type'}")
        payload = self._payload(capture, LARGEST_DOCUMENT)
        if isinstance(payload, NoText):
            return payload
        if not payload[0].strip():
            return Document("", "")
        arguments = payload[0], capture.media_type, payload[1], capture.url
        if capture.media_type.startswith("text/"):
            return extract_document(*arguments)
        return Extraction(*arguments).run_on(self._workers)

    def _payload(self, capture: Capture, limit: int) -> tuple[bytes, str | None] | NoText:
        try:
            content = load_content(self.captures, capture)
            body = content.read(limit)
        except UnreadableCapture:
            return NoText("its record cannot be read")
        # What is marked as cut short can still be looked at; an unmarked cut would pass for an edit.
        return (
            NoText(content.problem) if content.problem and not capture.truncated else (body, content.charset)
        )


def _selected(body: bytes, selector: str) -> list[str]:
    """The markup of each match that is not inside another."""
    matches = {node.mem_id: node for node in LexborHTMLParser(body).css(selector)}

    def is_inside_another(node: LexborNode) -> bool:
        parent = node.parent
        while parent is not None and parent.mem_id not in matches:
            parent = parent.parent
        return parent is not None

    return [node.html or "" for node in matches.values() if not is_inside_another(node)]
