"""The entries on the bar's timeline. A long history is worked out once, until something in it may differ."""

from contextlib import suppress
from functools import lru_cache

from indexer import NotIndexed
from replay.history.versions import Entry, history_of, on_timeline
from replay.library import Library

_LONG = 100
# Each may hold tens of thousands of captures.
_MOST_KEPT = 6


def timeline_of(library: Library, url: str, query: str | None = None, any_word: bool = False) -> list[Entry]:
    """What the bar's steps go through, oldest first. Don't change the list. Raises QueryError."""
    captures = library.captures
    tally = captures.tally(url)
    if tally[0] < _LONG:
        return on_timeline(history_of(library, url, query, any_word))
    edition = ""
    with suppress(NotIndexed):
        edition = library.searcher.edition()
    return _kept(library, url, query, any_word, (captures.identity, tally, captures.blocks.blocks, edition))


@lru_cache(maxsize=_MOST_KEPT)
def _kept(library: Library, url: str, query: str | None, any_word: bool, _state: object) -> list[Entry]:
    """`_state` is all else that the answer depends on."""
    return on_timeline(history_of(library, url, query, any_word))
