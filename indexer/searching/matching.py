"""Find the captures that match a query.

A capture matches if its version has the query's words and attributes, and its own time has the query's dates.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from heritrix_py.errors import BadInput
from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.hit_set import HitSet
from indexer.attributes.selections import Listed, Marked, Selection
from indexer.attributes.table import Attributes
from indexer.attributes.values import ALWAYS, Window, from_moment
from indexer.matching.matcher import Matcher
from indexer.query.expansion import expand
from indexer.query.filters import type_matches
from indexer.query.tree import Among, And, Filter, FilterKind, Not, Query
from indexer.query.windows import date_window, date_windows, overlap, windows_in, without_dates
from indexer.searching.snapshots import Commit

MOST_STRETCHES = 32
_MOST_REMEMBERED = 50_000


@dataclass(frozen=True)
class Matching:
    """What matches one query in one commit. Iterating gives the version IDs."""

    query: Query
    """Expanded: what ranks these versions, and what their snippets show."""
    versions: "array[int]"
    """Ascending, because a manifest keeps its segments in order of version ID."""
    attributes: Attributes
    log: CaptureLog
    span: Window
    """A capture of one of the versions matches if `log` has it, within this span."""

    def __iter__(self) -> Iterator[int]:
        return iter(self.versions)

    def __contains__(self, version: int) -> bool:
        at = bisect_left(self.versions, version)
        return at < len(self.versions) and self.versions[at] == version

    def hits(
        self, span: Window | None = None, fold: bool = True, priors: "array[float] | None" = None
    ) -> HitSet:
        """What the matching captures amount to; or those of them in a part of the span."""
        return HitSet(
            self.attributes, self.versions, span or self.span, fold=fold, priors=priors, log=self.log
        )

    def timestamps_of(self, version: int) -> list[str]:
        """The times of a version's matching captures, earliest first."""
        return [from_moment(moment) for moment, _ in self._captures(version)]

    def timestamp_of(self, version: int, latest: bool) -> str:
        """The time of a matching version's latest or earliest matching capture."""
        return from_moment(self._captures(version)[-1 if latest else 0][0])

    def captures_of(self, version: int) -> list[int]:
        """The capture index's IDs of a version's matching captures."""
        return [capture for _, capture in self._captures(version)]

    def _captures(self, version: int) -> list[tuple[int, int]]:
        first, last = self._moments
        return [each for each in self.log.of(version) if first <= each[0] <= last] if version in self else []

    @cached_property
    def _moments(self) -> tuple[int, int]:
        return self.span.moments()


def find_matching(commit: Commit, parsed: Query, among: Selection | None = None) -> Matching:
    """Run a parsed query, over all versions or some. Raises BadInput if it asks for too much."""
    conditions = list(conditions_of(parsed))
    span = date_window(parsed)
    others = [condition for condition in conditions if not isinstance(condition, Window)]
    filters = [among] if among else []
    if windows := {window for condition in others for window in windows_in(condition)}:
        return _find_stretch_by_stretch(commit, parsed, windows | {span}, span, filters)
    if len(others) == len(conditions):
        query = expanded(commit, parsed)
    else:
        query = expanded(commit, others[0] if len(others) == 1 else And(tuple(others)))
        filters.append(commit.attributes.during(span))
    attributes = commit.attributes
    return Matching(query, _versions_matching(commit, query, filters), attributes, attributes.log, span)


def conditions_of(query: Query) -> Iterator[Query]:
    """The parts of a query that must all hold."""
    if isinstance(query, And):
        for child in query.children:
            yield from conditions_of(child)
    else:
        yield query


def expanded(commit: Commit, parsed: Query) -> Query:
    """A parsed query that has no dates, in the terms and filters of one commit."""
    languages = commit.attributes.languages
    return expand(
        parsed, commit.vocabulary, languages, partial(_selection, commit), partial(_holders, commit)
    )


def _holders(commit: Commit, word: str, forms: Query) -> int:
    if (count := commit.holders.get(word)) is None:
        if len(commit.holders) >= _MOST_REMEMBERED:
            commit.holders.clear()
        count = commit.holders[word] = len(_run(commit, commit.own_words, forms, []))
    return count


def _versions_matching(commit: Commit, query: Query, filters: list[Selection]) -> "array[int]":
    """Every version that an expanded query matches and that passes the filters."""
    found = _run(commit, commit.matcher, query, filters)
    if not (commit.hiding and (doubtful := Marked(commit.hiding.own_words_only).sift(found))):
        return found
    confirmed = _run(commit, commit.own_words, query, [Listed(doubtful)])
    return Listed(Listed(confirmed).sift(doubtful, held=False)).sift(found, held=False)


def _run(commit: Commit, matcher: Matcher, query: Query, filters: list[Selection]) -> "array[int]":
    narrowed = And((query, *map(Among, filters))) if filters else query
    found = matcher.search(narrowed, 0, exhaustive=True, allowed=Marked(commit.attributes.captured))
    return found.versions or array("I")


def _selection(commit: Commit, node: Filter) -> Selection:
    attributes = commit.attributes
    match node.kind:
        case FilterKind.SITE:
            return attributes.on_site(node.value)
        case FilterKind.TYPE:
            return attributes.of_type(
                *(name for name in attributes.media_types if type_matches(node.value, name))
            )
        case FilterKind.LANG:
            return attributes.in_language(*node.value.split())
        case FilterKind.LINKSTO:
            return Marked(commit.links.linking_to(node.value, 0) if commit.links else b"")


def _find_stretch_by_stretch(
    commit: Commit, parsed: Query, windows: set[Window], span: Window, filters: list[Selection]
) -> Matching:
    """For dates under OR or NOT: ask once for each stretch of time between two of them."""
    attributes = commit.attributes
    found: set[int] = set()
    kept: list[int] = []
    for stretch in _stretches(windows):
        first, last = stretch.moments()
        query = expanded(commit, without_dates(parsed, stretch.first))
        for version in _versions_matching(commit, query, [*filters, attributes.during(stretch)]):
            found.add(version)
            kept += (capture for moment, capture in attributes.log.of(version) if first <= moment <= last)
    versions = array("I", sorted(found))
    log = attributes.log.excerpt(versions, array("Q", sorted(kept)))
    return Matching(expanded(commit, without_dates(parsed, None)), versions, attributes, log, span)


def _stretches(windows: set[Window]) -> list[Window]:
    stretches = [ALWAYS]
    for window in windows:
        sides = (window, *date_windows(Not(window)))
        stretches = [part for stretch in stretches for side in sides for part in overlap((stretch,), (side,))]
        if len(stretches) > MOST_STRETCHES:
            raise BadInput(
                f"The query's dates cut time into more than {MOST_STRETCHES} parts. Use fewer dates."
            )
    return stretches
