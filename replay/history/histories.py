"""A URL's history, arranged so that a view costs as much as it shows.

A long history is worked out once, and kept until something in it may differ.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.database import variant_of
from heritrix_py.archive.ranges import KeyRange
from indexer import NotIndexed
from replay.history.versions import Change, Entry, entries_of, is_showable
from replay.library import Library

_LONG = 100
_VERY_LONG = 300
# Each may hold tens of thousands of captures.
_MOST_KEPT = 6


class Series:
    """Some of a history's entries, oldest first. Moments are compared as text, so they may be short."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self.timestamps = [entry.capture.timestamp for entry in self.entries]

    def __len__(self) -> int:
        return len(self.entries)

    def places(self, first: str, last: str) -> range:
        """Where the entries from one moment to another are."""
        return range(bisect_left(self.timestamps, first), bisect_right(self.timestamps, last))

    def first_in(self, first: str, last: str) -> Entry | None:
        places = self.places(first, last)
        return self.entries[places[0]] if places else None

    def before(self, moment: str) -> Entry | None:
        place = bisect_left(self.timestamps, moment)
        return self.entries[place - 1] if place else None

    def until(self, moment: str) -> Entry | None:
        place = bisect_right(self.timestamps, moment)
        return self.entries[place - 1] if place else None

    def after(self, moment: str) -> Entry | None:
        place = bisect_right(self.timestamps, moment)
        return self.entries[place] if place < len(self) else None


class History:
    """Threads share it, so nothing in it may be changed."""

    def __init__(self, entries: list[Entry]) -> None:
        self.every = Series(entries)

    @cached_property
    def copies(self) -> Series:
        """The captures that hold the page."""
        return Series(entry for entry in self.every.entries if entry.change is not Change.ABSENT)

    @cached_property
    def changed_copies(self) -> Series:
        """Those that differ from the one before. Unlike `changes`, a second may have several."""
        return Series(entry for entry in self.every.entries if entry.is_change)

    @cached_property
    def steps(self) -> Series:
        """What the bar goes through: the captures that a reader can be shown, one for each second."""
        by_second: dict[str, Entry] = {}
        for entry in self.every.entries:
            capture = entry.capture
            leads_back = capture.redirect and variant_of(capture.redirect) == variant_of(capture.url)
            is_news = entry.is_change or capture.timestamp not in by_second
            if is_showable(capture) and not leads_back and is_news:
                by_second[capture.timestamp] = entry
        return Series(by_second.values())

    @cached_property
    def changes(self) -> Series:
        return Series(step for step in self.steps.entries if step.is_change)

    @cached_property
    def matches(self) -> Series:
        return Series(step for step in self.steps.entries if step.matches)

    @cached_property
    def changed_matches(self) -> Series:
        return Series(step for step in self.matches.entries if step.is_change)

    @cached_property
    def errors(self) -> int:
        return sum(step.capture.has_failed or step.capture.is_gone for step in self.steps.entries)

    def copy_near(self, capture: Capture) -> Capture | None:
        """The last capture up to this one that holds the page, or else the first after it."""
        copy = self.copies.until(capture.timestamp) or self.copies.after(capture.timestamp)
        return copy.capture if copy else None


def is_very_long(library: Library, capture: Capture) -> bool:
    """Whether a page should be shown without waiting for its history."""
    return library.captures.count_in(KeyRange(capture.key, capture.key), _VERY_LONG) >= _VERY_LONG


def history_of(library: Library, url: str, query: str | None = None, any_word: bool = False) -> History:
    """Raises QueryError."""
    captures = library.captures
    tally = captures.tally(url)
    if tally[0] < _LONG:
        return History(entries_of(library, url, query, any_word))
    edition = ""
    with suppress(NotIndexed):
        edition = library.searcher.edition()
    return _kept(library, url, query, any_word, (captures.identity, tally, captures.policy, edition))


@lru_cache(maxsize=_MOST_KEPT)
def _kept(library: Library, url: str, query: str | None, any_word: bool, _state: object) -> History:
    """`_state` is all else that the answer depends on."""
    return History(entries_of(library, url, query, any_word))
