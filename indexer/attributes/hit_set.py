"""Turn matching versions into hits: one for each URL, and one for a text that several URLs share.

A URL is shown by its best version, unless another URL has one of its matching texts. Then it is shown by its
latest matching version, and the URLs that show the same text are one hit. So no two hits have one URL or one
text, and every matching URL is either a hit or a copy of one.
"""

from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING

from indexer.attributes.counting import Tally
from indexer.attributes.values import MONTH, YEAR, Facets, Window, from_moment

if TYPE_CHECKING:
    from indexer.attributes.table import Attributes


class HitSet:
    """The hits of one search, for one thread.

    To rank them, search again with `allowed=hit_set.allowed`. Unless `is_folded`, that changes nothing.
    """

    def __init__(
        self,
        attributes: "Attributes",
        versions: "array[int]",
        window: Window,
        fold: bool,
        priors: "array[float] | memoryview | None",
    ) -> None:
        self._attributes = attributes
        self._tally = Tally(attributes.columns, attributes.log, versions, *window.moments(), fold)
        self.allowed: bytes = self._tally.choose(priors)
        """The versions that may show a hit. Of copies, that with the highest prior, or the first indexed."""
        self.total: int = self._tally.total
        self.urls: int = self._tally.url_total
        """How many URLs match, copies included."""
        self.is_folded = self.allowed.count(1) != len(versions)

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
            sites=_named(tally.by_value(columns.sites, *self._attributes.site_covers), columns.site_names),
            years=[(period_name(year, YEAR), count) for year, count in tally.by_period(YEAR)],
            types=_named(tally.by_value(columns.types), columns.type_names),
            languages=_named(tally.by_value(columns.languages), columns.language_names),
        )

    def histogram(self) -> list[tuple[str, int]]:
        """The hits of each month (`202601`) that has any, in order."""
        return [(period_name(month, MONTH), count) for month, count in self._tally.by_period(MONTH)]


def period_name(period: int, span: int) -> str:
    """The leading digits of the timestamps in a month or a year."""
    return from_moment(period * span)[: 4 if span == YEAR else 6]


def _named(counts: list[tuple[int, int]], names: Sequence[str]) -> list[tuple[str, int]]:
    named = [(names[value], count) for value, count in counts if names[value]]
    return sorted(named, key=lambda pair: (-pair[1], pair[0]))
