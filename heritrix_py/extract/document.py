"""What a captured page or file says, in one shape for every format."""

from dataclasses import dataclass
from typing import NamedTuple

Span = tuple[int, int]
"""The characters ``text[start:end]``."""


class Anchor(NamedTuple):
    """An outgoing link: its absolute http(s) URL, without a fragment, and the words on it."""

    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    """The text of a page or file, with the structure that ranking and snippets use.

    Each tuple of spans is in order, and its spans are neither empty nor overlapping.
    A heading may lie inside peripheral text.
    """

    title: str
    """One line, empty if the document has none. It is not repeated in ``text``."""
    text: str
    """All visible text in reading order: one line a block, single spaces between words."""
    headings: tuple[Span, ...] = ()
    peripheral: tuple[Span, ...] = ()
    """Navigation, sidebars, banners and footers."""
    pages: tuple[int, ...] = ()
    """Where each page starts in ``text``, for formats that have pages."""
    anchors: tuple[Anchor, ...] = ()
    """Links to other URLs, in order of appearance. Each pair of URL and text is given once."""
    language: str | None = None
    """The language that the document declares, as a lower-case BCP 47 tag such as ``pt-br``."""
    omitted: str | None = None
    """What could not be read, such as scanned pages. It is for the report, and is not stored."""


@dataclass(frozen=True, slots=True)
class NoText:
    """Why a payload gave no document, in words for the person who reads the report."""

    reason: str
