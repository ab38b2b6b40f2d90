"""Turn matching versions into hits: one for each URL, and one for a text that several URLs share.

A URL is shown by its best version, unless another URL has one of its matching texts. Then it is shown by its
latest matching version, and the URLs that show the same text are one hit. So no two hits have one URL or one
text, and every matching URL is either a hit or a copy of one.
"""

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.counting import Tally
from indexer.attributes.selections import Listed
from indexer.attributes.table import Attributes
from indexer.attributes.values import ALWAYS, MONTH, YEAR, Facets, Window, from_moment


class HitSet:
    """What some ascending versions amount to, for one thread. Only their captures in the window count.

    Those are read from `log`, if that is given.
    """

    def __init__(
        self,
        attributes: Attributes,
        versions: "array[int]",
        window: Window = ALWAYS,
        *,
        fold: bool = True,
        priors: "array[float] | memoryview | None" = None,
        log: CaptureLog | None = None,
    ) -> None:
        self._attributes, self._priors = attributes, priors
        self._tally = Tally(attributes.columns, log or attributes.log, versions, *window.moments(), fold)
        self.total: int = self._tally.total
        self.urls: int = self._tally.url_total
        """How many URLs match, copies included."""

    @cached_property
    def allowed(self) -> Listed:
        """The versions to rank. Of copies, that with the highest prior, or else the first indexed."""
        return Listed(self._tally.choose(self._priors))

    def copies_of(self, version: int) -> list[int]:
        """The versions at other URLs that were folded into the hit that this version shows, ascending."""
        return self._tally.copies_of(version) if self.total < self.urls else []

    def by_date(self, limit: int, newest_first: bool = True) -> list[tuple[int, str]]:
        """The first hits as (version, timestamp): by their latest matching capture, or their earliest."""
        return [
            (version, from_moment(moment)) for version, moment in self._tally.by_date(limit, newest_first)
        ]

    def facets(self) -> Facets:
        columns, tally = self._attributes.columns, self._tally
        return Facets(
            sites=_named(tally.by_value(columns.sites, self._attributes.sites.covering), columns.site_names),
            years=self.histogram("year"),
            types=_named(tally.by_value(columns.types), columns.type_names),
            languages=_named(tally.by_value(columns.languages), columns.language_names),
        )

    def histogram(self, by: Literal["month", "year"] = "month") -> list[tuple[str, int]]:
        """The hits of each month (`202601`) or year that has any, in order."""
        span, digits = (MONTH, 6) if by == "month" else (YEAR, 4)
        return [(from_moment(period * span)[:digits], count) for period, count in self._tally.by_period(span)]


def _named(counts: list[tuple[int, int]], names: Sequence[str]) -> list[tuple[str, int]]:
    named = [(names[value], count) for value, count in counts if names[value]]
    return sorted(named, key=lambda pair: (-pair[1], pair[0]))
