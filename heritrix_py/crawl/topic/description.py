"""A topic as the operator gave it: example files, keywords, a thesaurus and a window of dates."""

import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from heritrix_py.crawl.profile.settings import TopicSettings
from heritrix_py.crawl.textfiles import read_file, read_text_file, text_of
from heritrix_py.crawl.topic.pages import PageWords, page_words
from heritrix_py.crawl.topic.words import stems_of
from heritrix_py.errors import BadInput
from heritrix_py.extract.document import NoText
from heritrix_py.extract.documents import extract_document
from heritrix_py.web.media import SNIFF_BYTES, sniff_media_type
from heritrix_py.web.timestamps import pad_timestamp

MAX_EXAMPLE = 64_000_000
MAX_THESAURUS = 1_000_000
MOST_KEYWORDS = 2000
_RELATED_WEIGHT = 0.5
_BETWEEN_TERMS = re.compile(r"[,;:=|\t，、；：]")

Terms = dict[str, int]
"""Stems with their counts."""


@dataclass(frozen=True, slots=True)
class Description:
    """What is known of a topic before anything is fetched."""

    examples: tuple[Terms, ...] = ()
    keywords: tuple[tuple[tuple[str, ...], float], ...] = ()
    """The stems of each word or phrase, and its weight."""
    since: str = ""
    until: str = ""
    """Timestamps, or empty for a window that is open at that end."""
    labels: tuple[Terms, ...] = ()
    """For each example, `PageWords.labels`."""


def describe(settings: TopicSettings) -> Description:
    """Read the files that the settings name. Examples that are URLs are left to the crawl.

    Raises `BadInput` for a file or a keyword that has no words to go by.
    """
    since = settings.since and pad_timestamp(settings.since)
    until = settings.until and pad_timestamp(settings.until, end=True)
    if until and since > until:
        raise BadInput(f"topic.since ({settings.since}) is after topic.until ({settings.until}). Swap them.")
    keywords = dict(sorted(_thesaurus(Path(settings.thesaurus)))) if settings.thesaurus else {}
    for keyword in settings.keywords:
        phrases = [stems for phrase in _BETWEEN_TERMS.split(keyword) if (stems := stems_of(phrase))]
        if not phrases:
            raise BadInput(f'The keyword "{keyword}" is too short or too common to mark a topic. Remove it.')
        keywords |= dict.fromkeys(phrases, 1.0)
    if len(keywords) > MOST_KEYWORDS:
        raise BadInput(f"A topic may have {MOST_KEYWORDS:,} keywords and thesaurus terms. Give fewer.")
    files = [Path(each) for each in dict.fromkeys(settings.examples) if each not in settings.example_urls]
    pages = list(map(_example, files))
    terms, labels = tuple(page.terms for page in pages), tuple(page.labels() for page in pages)
    return Description(terms, tuple(keywords.items()), since, until, labels)


def _example(path: Path) -> PageWords:
    body = read_file(path, "example", MAX_EXAMPLE)
    media_type = sniff_media_type(body[:SNIFF_BYTES], mimetypes.guess_type(path.name)[0] or "")
    charset = None
    if media_type == "text/plain":
        body, charset = text_of(body, path, "example").encode(), "utf-8"
    document = extract_document(body, media_type, charset, "http://example.invalid/")
    if not isinstance(document, NoText) and (page := page_words(document)).terms:
        return page
    reason = document.reason if isinstance(document, NoText) else "it has no words to go by"
    raise BadInput(f"{path} cannot serve as an example: {reason}. Give a page or a document with text.")


def _thesaurus(path: Path) -> Iterator[tuple[tuple[str, ...], float]]:
    """A line's first term is a keyword, and the others are related to it."""
    lines = read_text_file(path, "thesaurus", MAX_THESAURUS).split("\n")
    is_empty = True
    for line in lines:
        if not line.lstrip(' \t"').startswith("#"):
            phrases = filter(None, map(stems_of, _BETWEEN_TERMS.split(line)))
            for place, stems in enumerate(phrases):
                is_empty = False
                yield stems, _RELATED_WEIGHT if place else 1.0
    if is_empty:
        raise BadInput(f'{path}: this thesaurus has no terms. Write lines such as "flood: deluge, levee".')
