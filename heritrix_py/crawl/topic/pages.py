"""What a page says, and what it says about each of its links, as plain values."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from heritrix_py.crawl.topic.words import count_stems, stems_of
from heritrix_py.extract.document import Document
from heritrix_py.extract.documents.spans import outside

_MOST_TEXT = 200_000
_MOST_TERMS = 400
_MOST_LABELS = 300
_MOST_LINKS = 5000
_TITLE_WEIGHT = 3
_CONTEXT = 60
"""Characters on each side of a link."""
_LONGEST_LEAP = 20_000
_DATE_NAME = re.compile(
    rb"""(?i)["'](?:article:published_time|datePublished|pubdate|(?:dc\.|dcterms\.)?(?:date|issued))["']"""
)
_FIRST_TIME = re.compile(rb"(?i)<time\s[^<>]{0,200}?datetime\s*=\s*[\"']?(\d{4})-(\d\d)-(\d\d)")
_DAY = re.compile(rb"[^<>,]{0,80}?(\d{4})-(\d\d)-(\d\d)")
_DAY_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](0[1-9]|1[0-2])(?:[/-]([0-3]\d))?(?!\d)")


class LinkWords(NamedTuple):
    """The stems on a link and around it."""

    anchor: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    in_menu: bool = False


class PageWords(NamedTuple):
    """A page as a topic sees it."""

    terms: dict[str, int]
    """The most frequent stems outside its menus, with their counts."""
    links: dict[str, LinkWords]
    date: str = ""
    """When it says that it was published, as the first digits of a timestamp."""

    def labels(self) -> dict[str, int]:
        """The whole wordings of its links. The pages of one section of a site have many in common."""
        labels = dict.fromkeys([" ".join(words.anchor) for words in self.links.values() if words.anchor], 1)
        return dict(islice(labels.items(), _MOST_LABELS))


def page_words(document: Document, date: str = "") -> PageWords:
    language = (document.language or "en").partition("-")[0]
    counts = count_stems(_without_menus(document)[:_MOST_TEXT], language)
    for stem in stems_of(document.title, language):
        counts[stem] += _TITLE_WEIGHT
    links: dict[str, LinkWords] = {}
    for url, words in _links(document, language):
        if url not in links or (links[url].in_menu and not words.in_menu) or not links[url].anchor:
            links[url] = words
    return PageWords(dict(counts.most_common(_MOST_TERMS)), links, date)


def published(body: bytes) -> str:
    """The day that a page's markup gives for its publication, as eight digits, if it gives one."""
    for name in _DATE_NAME.finditer(body):
        tag_start = body.rfind(b"<", max(name.start() - 100, 0), name.start())
        if day := _DAY.match(body, name.end()) or (tag_start >= 0 and _DAY.match(body, tag_start + 1)):
            return b"".join(day.groups()).decode()
    day = _FIRST_TIME.search(body)
    return b"".join(day.groups()).decode() if day else ""


def date_in_url(url: str) -> str:
    """The month or day in a path such as /2026/03/14/, as the first digits of a timestamp."""
    found = _DAY_IN_URL.search(url)
    return "".join(found.groups("")) if found else ""


def _without_menus(document: Document) -> str:
    main = outside(document.text, document.peripheral)
    return main if main.strip() else document.text


def _links(document: Document, language: str) -> Iterator[tuple[str, LinkWords]]:
    """Anchors come in reading order, so each is sought from where the last one ended."""
    text, position = document.text, 0
    edges = [edge for span in document.peripheral for edge in span]
    seen_in_text: set[str] = set()
    for url, label in document.anchors[:_MOST_LINKS]:
        start = text.find(label, position, position + _LONGEST_LEAP)
        if start >= 0:
            position = start + len(label)
        if url in seen_in_text:
            continue
        anchor = stems_of(label, language)
        if start < 0:
            yield url, LinkWords(anchor)
        elif bisect_right(edges, start) % 2:
            yield url, LinkWords(anchor, in_menu=True)
        else:
            if anchor:
                seen_in_text.add(url)
            around = text[max(start - _CONTEXT, 0) : position + _CONTEXT]
            yield url, LinkWords(anchor, stems_of(around, language))
