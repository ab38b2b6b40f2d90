"""The attributes of one commit: masks to search within, and what a set of matches amounts to."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from indexer.attributes import capture_log, counting, masks
from indexer.attributes.columns import Columns
from indexer.attributes.hit_set import HitSet, period_name
from indexer.attributes.sites import covering_sites, site_filters, site_name
from indexer.attributes.values import ALWAYS, MONTH, YEAR, Mask, TrendPoint, Window, from_moment


class Attributes:
    """Immutable, so threads share it. Arrays and masks are indexed by version ID.

    Every mask leaves out the versions that have no capture.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.groups = columns.urls
        """Each version's URL number."""
        self.log = capture_log.CaptureLog(columns.starts, columns.log)
        self.captured: bytes = self.log.captured()
        """The mask of all versions."""
        self._urls_captured: dict[int, list[tuple[int, int]]] = {}

    def __len__(self) -> int:
        return len(self.captured)

    def without(self, captures: Iterable[int]) -> "Attributes":
        """These attributes as if the captures with these IDs had never been made. It costs a pass."""
        starts, log = self.log.rewritten(len(self), array("Q"), array("Q", sorted(captures)))
        return Attributes(replace(self.columns, starts=memoryview(starts).cast("Q"), log=memoryview(log)))

    def site_mask(self, site: str) -> bytes:
        """The versions of a host and its subdomains, on any port unless one is given. `www.` is ignored."""
        chosen = bytearray(len(self.columns.site_names))
        for number in self._sites_found_by.get(site_name(site), ()):
            chosen[number] = 1
        return masks.mask_of(self.columns.sites, bytes(chosen), self.captured)

    def type_mask(self, *media_types: str) -> bytes:
        """The versions of any of these media types. `media_types` has those that exist."""
        chosen = bytes(name in media_types for name in self.columns.type_names)
        return masks.mask_of(self.columns.types, chosen, self.captured)

    def language_mask(self, *languages: str) -> bytes:
        """The versions in any of these languages."""
        chosen = bytes(name in languages for name in self.columns.language_names)
        return masks.mask_of(self.columns.languages, chosen, self.captured)

    def date_mask(self, window: Window) -> bytes:
        """The versions that have a capture in the window, be it a revisit."""
        return self.log.within(*window.moments())

    def version_mask(self, versions: Iterable[int]) -> bytes:
        """These versions."""
        return masks.mask_from(as_array(versions), self.captured)

    def both(self, one: Mask, other: Mask) -> bytes:
        return self._as_mask(_as_number(one) & _as_number(other))

    def either(self, one: Mask, other: Mask) -> bytes:
        return self._as_mask(_as_number(one) | _as_number(other))

    def all_but(self, mask: Mask) -> bytes:
        return self._as_mask(_as_number(self.captured) & ~_as_number(mask))

    def versions_in(self, mask: Mask) -> "array[int]":
        """The IDs in a mask, ascending."""
        return masks.versions_in(mask)

    @cached_property
    def languages(self) -> dict[str, int]:
        """The collection's languages with their numbers of versions, the commonest first."""
        return self._tally(self.columns.languages, self.columns.language_names)

    @cached_property
    def media_types(self) -> dict[str, int]:
        """The collection's media types with their numbers of versions, the commonest first."""
        return self._tally(self.columns.types, self.columns.type_names)

    @cached_property
    def site_covers(self) -> "tuple[array[int], array[int]]":
        return covering_sites(self.columns.site_names)

    def distinct(self, column: memoryview) -> int:
        """How many different URLs or texts the versions have."""
        return len(self) - masks.count_values(column, len(self), self.captured).count(0)

    def language_of(self, version: int) -> str | None:
        return self.columns.language_names[self.columns.languages[version]] or None

    def timestamps_of(self, version: int, window: Window = ALWAYS) -> list[str]:
        """When a version was captured, earliest first."""
        first, last = window.moments()
        return [from_moment(moment) for moment, _ in self.log.of(version) if first <= moment <= last]

    def captures_of(self, version: int) -> list[int]:
        """The capture index's IDs of a version's captures, earliest first."""
        return [capture for _, capture in self.log.of(version)]

    def hits(
        self,
        versions: Sequence[int],
        window: Window = ALWAYS,
        *,
        fold: bool = True,
        priors: "array[float] | memoryview | None" = None,
    ) -> HitSet:
        """What matching versions (`Matches.versions`) amount to. Only captures in the window count."""
        return HitSet(self, as_array(versions), window, fold, priors)

    def trend(
        self,
        versions: Sequence[int],
        by: Literal["month", "year"] = "month",
        window: Window = ALWAYS,
        among: Mask | None = None,
    ) -> list[TrendPoint]:
        """The matching share of the URLs captured in each period that has any, within the mask `among`."""
        span = MONTH if by == "month" else YEAR
        if among is None and window == ALWAYS:
            if span not in self._urls_captured:
                self._urls_captured[span] = self._urls_by_period(
                    self.versions_in(self.captured), span, window
                )
            totals = self._urls_captured[span]
        else:
            among = self.captured if among is None else among
            totals = self._urls_by_period(self.versions_in(among), span, window)
            versions = self.versions_in(masks.mask_from(as_array(versions), among))
        matching = dict(self._urls_by_period(as_array(versions), span, window))
        return [
            TrendPoint(period_name(period, span), matching.get(period, 0), captured)
            for period, captured in totals
        ]

    @cached_property
    def _sites_found_by(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, site in enumerate(self.columns.site_names):
            for name in site_filters(site):
                numbers.setdefault(name, []).append(number)
        return numbers

    def _urls_by_period(self, versions: "array[int]", span: int, window: Window) -> list[tuple[int, int]]:
        return counting.Tally(self.columns, self.log, versions, *window.moments(), False).by_period(span)

    def _tally(self, column: memoryview, names: Sequence[str]) -> dict[str, int]:
        counts = zip(names, masks.count_values(column, len(names), self.captured), strict=True)
        return dict(sorted(((name, n) for name, n in counts if name and n), key=lambda pair: -pair[1]))

    def _as_mask(self, number: int) -> bytes:
        return number.to_bytes(len(self), "little")


def as_array(versions: Iterable[int]) -> "array[int]":
    """Version IDs as the kernels take them."""
    return versions if isinstance(versions, array) and versions.typecode == "I" else array("I", versions)


def _as_number(mask: Mask) -> int:
    return int.from_bytes(mask, "little")
