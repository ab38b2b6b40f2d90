"""The attributes of one commit, and the filters that they make."""

from array import array
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.columns import Columns
from indexer.attributes.lists import VersionLists, lists_by_period, lists_by_value
from indexer.attributes.selections import During, Selection, WithValue
from indexer.attributes.sites import Sites
from indexer.attributes.values import DAY, Totals, Window, from_moment


class Attributes:
    """Immutable, so threads share it. Arrays and masks are indexed by version ID.

    A filter's first use lists the versions of each value, once. Whether a filter holds a version that has no
    capture is left open.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.groups = columns.urls
        """Each version's URL number."""
        self.log = CaptureLog(columns.starts, columns.log)
        self.captured: bytes = self.log.captured()
        """The mask of all versions."""
        self.sites = Sites(columns.site_names)

    def __len__(self) -> int:
        return len(self.captured)

    def without(self, captures: Iterable[int]) -> "Attributes":
        """These attributes as if the captures with these IDs had never been made. It costs a pass."""
        starts, log = self.log.rewritten(len(self), array("Q"), array("Q", sorted(captures)))
        return Attributes(replace(self.columns, starts=memoryview(starts).cast("Q"), log=memoryview(log)))

    def on_site(self, site: str) -> Selection:
        """The versions of a host and its subdomains, on any port unless one is given. `www.` is ignored."""
        return WithValue(self.columns.sites, self.sites.found_by(site), self._by_site)

    def of_type(self, *media_types: str) -> Selection:
        """The versions of any of these media types. `media_types` has those that exist."""
        return WithValue(self.columns.types, _places(self.columns.type_names, media_types), self._by_type)

    def in_language(self, *languages: str) -> Selection:
        """The versions in any of these languages."""
        values = _places(self.columns.language_names, languages)
        return WithValue(self.columns.languages, values, self._by_language)

    def during(self, window: Window) -> Selection:
        """The versions that have a capture in the window, be it a revisit."""
        first, last = window.moments()
        return During(self.log, first, last, self._by_day.between(first // DAY, last // DAY))

    @cached_property
    def languages(self) -> dict[str, int]:
        """The collection's languages with their numbers of versions, the commonest first."""
        return _tally(self._by_language, self.columns.language_names)

    @cached_property
    def media_types(self) -> dict[str, int]:
        """The collection's media types with their numbers of versions, the commonest first."""
        return _tally(self._by_type, self.columns.type_names)

    def totals(self) -> Totals:
        """It costs a pass, so each commit's manifest keeps the result."""
        urls, texts = (
            lists_by_value(column, len(self), self.captured).value_count()
            for column in (self.columns.urls, self.columns.texts)
        )
        return Totals(urls, self.captured.count(1), texts, self.log.size(), self.media_types, self.languages)

    def language_of(self, version: int) -> str | None:
        return self.columns.language_names[self.columns.languages[version]] or None

    def timestamps_of(self, version: int) -> list[str]:
        """When a version was captured, earliest first."""
        return [from_moment(moment) for moment, _ in self.log.of(version)]

    def captures_of(self, version: int) -> list[int]:
        """The capture index's IDs of a version's captures, earliest first."""
        return [capture for _, capture in self.log.of(version)]

    @cached_property
    def _by_site(self) -> VersionLists:
        return lists_by_value(self.columns.sites, len(self.columns.site_names), self.captured)

    @cached_property
    def _by_type(self) -> VersionLists:
        return lists_by_value(self.columns.types, len(self.columns.type_names), self.captured)

    @cached_property
    def _by_language(self) -> VersionLists:
        return lists_by_value(self.columns.languages, len(self.columns.language_names), self.captured)

    @cached_property
    def _by_day(self) -> VersionLists:
        return lists_by_period(self.log, DAY)


def _places(names: Sequence[str], wanted: Container[str]) -> "array[int]":
    return array("I", (place for place, name in enumerate(names) if name in wanted))


def _tally(lists: VersionLists, names: Sequence[str]) -> dict[str, int]:
    counts = ((name, lists.count(array("I", [value]))) for value, name in enumerate(names))
    return dict(sorted(((name, n) for name, n in counts if name and n), key=lambda pair: -pair[1]))
