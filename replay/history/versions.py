"""A URL's captures in order, each with how it differs from the one before and whether it matches a query."""

from contextlib import suppress
from enum import StrEnum
from functools import lru_cache, partial
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.crawl.profile.settings import ChangeSettings
from heritrix_py.extract.document import NoText
from heritrix_py.extract.documents import has_text
from heritrix_py.text.differences import fingerprint
from heritrix_py.watch.changes.texts import Texts
from indexer.errors import NotIndexed
from indexer.results import Sighting
from replay.history.texts import whole_text
from replay.library import Library

# Reading texts is what takes time. These limits apply to the latest changes first.
_MOST_PAIRS_READ = 100
_MOST_BYTES_READ = 2_000_000
_MOST_SPELLINGS = 20


class Change(StrEnum):
    """How a capture compares with the last one before it that holds the page."""

    FIRST = "first"
    SAME = "same"
    SAME_TEXT = "same-text"
    TEXT = "text"
    CONTENT = "content"
    """The payload differs, and it has no text or the texts were not compared."""
    ABSENT = "absent"
    """An error, a redirect, a bot check or the like, which is no version of the page."""


class Entry(NamedTuple):
    """One capture in a URL's history. `before` is the capture that `change` refers to."""

    capture: Capture
    change: Change
    before: Capture | None
    matches: bool

    @property
    def is_change(self) -> bool:
        return self.change in (Change.TEXT, Change.CONTENT)


def texts_of(library: Library) -> Texts:
    """Chooses text as the `changes` command does, except that a document's comes from the index."""
    return Texts(library.captures, partial(whole_text, library))


def entries_of(library: Library, url: str, query: str | None = None, any_word: bool = False) -> list[Entry]:
    """Every capture of a URL, oldest first. Raises QueryError."""
    captures = library.captures.of_url(url)
    sightings = _sightings(library, captures, query, any_word) if query or len(captures) > 1 else {}
    entries, before = [], None
    for capture in captures:
        seen = sightings.get((capture.url, capture.timestamp))
        matches = bool(seen and seen.matches)
        if not _holds_page(capture):
            entries.append(Entry(capture, Change.ABSENT, None, matches))
            continue
        change = _by_index(before, capture, sightings) if before else Change.FIRST
        entries.append(Entry(capture, change, before, matches))
        before = capture
    _compare_texts(library, entries)
    return entries


def is_showable(capture: Capture) -> bool:
    """Whether a capture can answer a reader's GET."""
    has_payload = capture.kind != "revisit" or capture.original_id is not None
    return capture.method == "GET" and capture.status != 304 and has_payload


def _holds_page(capture: Capture) -> bool:
    return is_showable(capture) and 200 <= capture.status < 300 and not capture.interstitial


_Sightings = dict[tuple[str, str], Sighting]


def _sightings(library: Library, captures: list[Capture], query: str | None, any_word: bool) -> _Sightings:
    found: _Sightings = {}
    with suppress(NotIndexed):
        for url in list(dict.fromkeys(capture.url for capture in captures))[:_MOST_SPELLINGS]:
            found |= {(url, seen.timestamp): seen for seen in library.searcher.history(url, query, any_word)}
    return found


def _by_index(before: Capture, after: Capture, sightings: _Sightings) -> Change:
    if before.digest and before.digest == after.digest:
        return Change.SAME
    old, new = (sightings.get((capture.url, capture.timestamp)) for capture in (before, after))
    if old and new and before.url == after.url and before.timestamp != after.timestamp:
        return Change.SAME_TEXT if old.version == new.version else Change.TEXT
    return Change.CONTENT


def _compare_texts(library: Library, entries: list[Entry]) -> None:
    """To the index a curled quote is a new text. Here the comparison of meaning has the last word."""
    pairs = size = 0
    for index in reversed(range(len(entries))):
        entry = entries[index]
        if entry.before is None or entry.change is Change.SAME or not has_text(entry.capture.media_type):
            continue
        pairs, size = pairs + 1, size + entry.before.length + entry.capture.length
        if pairs > _MOST_PAIRS_READ or size > _MOST_BYTES_READ:
            return
        with suppress(LookupError):
            is_same = _meaning(library, entry.before) == _meaning(library, entry.capture)
            entries[index] = entry._replace(change=Change.SAME_TEXT if is_same else Change.TEXT)


@lru_cache(maxsize=8192)
def _meaning(library: Library, capture: Capture) -> str:
    """Raises LookupError if there is no text. That is not cached, as indexing may yet supply it."""
    chosen = texts_of(library).chosen(capture, ChangeSettings())
    if isinstance(chosen, NoText):
        raise LookupError(chosen.reason)
    return fingerprint(chosen.text)
