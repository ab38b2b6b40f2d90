"""Find the captures that match a query.

A capture matches if its version has the query's words and attributes, and its own time has the query's dates.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from heritrix_py.errors import BadInput
from indexer.attributes.table import Attributes
from indexer.attributes.values import Window as Span
from indexer.attributes.values import from_moment
from indexer.matching.matcher import Matcher
from indexer.query.expansion import expand
from indexer.query.filters import type_matches
from indexer.query.tree import And, Filter, FilterKind, Not, Or, Query, Window
from indexer.query.windows import ALWAYS, date_window, date_windows, overlap
from indexer.searching.snapshots import Commit

MOST_STRETCHES = 32
_MOST_REMEMBERED = 50_000


@dataclass(frozen=True)
class Matching:
    """What matches one query in one commit. Iterating gives the version IDs."""

    query: Query
    """Expanded: what ranks these versions, and what their snippets show."""
    versions: Sequence[int]
    """Ascending, because a manifest keeps its segments in order of version ID."""
    attributes: Attributes
    span: Span
    """A capture of one of the versions matches if `attributes` has it, within this span."""

    def __iter__(self) -> Iterator[int]:
        return iter(self.versions)

    def __contains__(self, version: int) -> bool:
        at = bisect_left(self.versions, version)
        return at < len(self.versions) and self.versions[at] == version

    def timestamps_of(self, version: int) -> list[str]:
        """The times of a version's matching captures, earliest first."""
        return self.attributes.timestamps_of(version, self.span) if version in self else []

    def timestamp_of(self, version: int, latest: bool) -> str:
        """The time of a matching version's latest or earliest matching capture."""
        first, last = self._moments
        moments = [moment for moment, _ in self.attributes.log.of(version) if first <= moment <= last]
        return from_moment(moments[-1 if latest else 0])

    def captures_of(self, version: int) -> list[int]:
        """The capture index's IDs of a version's matching captures."""
        return _captures_in(self.attributes, version, self.span) if version in self else []

    @cached_property
    def _moments(self) -> tuple[int, int]:
        return self.span.moments()


def find_matching(commit: Commit, parsed: Query) -> Matching:
    """Run a parsed query. Raises BadInput if it asks for too much."""
    conditions = list(conditions_of(parsed))
    span = Span((window := date_window(parsed) or ALWAYS).first, window.last)
    others = [condition for condition in conditions if not isinstance(condition, Window)]
    if windows := {window for condition in others for window in _windows_in(condition)}:
        return _find_stretch_by_stretch(commit, parsed, windows | {window}, span)
    if len(others) == len(conditions):
        query, allowed = expanded(commit, parsed), commit.attributes.captured
    else:
        query = expanded(commit, others[0] if len(others) == 1 else And(tuple(others)))
        allowed = commit.attributes.date_mask(span)
    return Matching(query, versions_matching(commit, query, allowed), commit.attributes, span)


def conditions_of(query: Query) -> Iterator[Query]:
    """The parts of a query that must all hold."""
    if isinstance(query, And):
        for child in query.children:
            yield from conditions_of(child)
    else:
        yield query


def expanded(commit: Commit, parsed: Query) -> Query:
    """A parsed query in the terms and masks of one commit."""
    languages = commit.attributes.languages
    return expand(parsed, commit.vocabulary, languages, partial(_mask_of, commit), partial(_holders, commit))


def _holders(commit: Commit, word: str, forms: Query) -> int:
    if (count := commit.holders.get(word)) is None:
        if len(commit.holders) >= _MOST_REMEMBERED:
            commit.holders.clear()
        count = commit.holders[word] = len(_run(commit.own_words, forms, commit.attributes.captured))
    return count


def versions_matching(commit: Commit, query: Query, allowed: bytes) -> Sequence[int]:
    """Every allowed version that an expanded query matches."""
    found = _run(commit.matcher, query, allowed)
    if not (found and commit.hiding and 1 in commit.hiding.own_words_only):
        return found
    attributes = commit.attributes
    matched = attributes.version_mask(found)
    doubtful = attributes.both(matched, commit.hiding.own_words_only)
    confirmed = attributes.version_mask(_run(commit.own_words, query, doubtful))
    refuted = attributes.both(doubtful, attributes.all_but(confirmed))
    return attributes.versions_in(attributes.both(matched, attributes.all_but(refuted)))


def _run(matcher: Matcher, query: Query, allowed: bytes) -> Sequence[int]:
    return matcher.search(query, 0, exhaustive=True, allowed=allowed).versions or array("I")


def _mask_of(commit: Commit, node: Filter | Window) -> bytes:
    attributes = commit.attributes
    if isinstance(node, Window):
        return attributes.date_mask(Span(node.first, node.last))
    match node.kind:
        case FilterKind.SITE:
            return attributes.site_mask(node.value)
        case FilterKind.TYPE:
            return attributes.type_mask(
                *(name for name in attributes.media_types if type_matches(node.value, name))
            )
        case FilterKind.LANG:
            return attributes.language_mask(*node.value.split())
        case FilterKind.LINKSTO:
            count = len(attributes)
            return bytes(commit.links.linking_to(node.value, count) if commit.links else count)


def _find_stretch_by_stretch(commit: Commit, parsed: Query, windows: set[Window], span: Span) -> Matching:
    """For dates under OR or NOT: ask once for each stretch of time between two of them."""
    everything = commit.attributes
    versions: set[int] = set()
    kept: set[int] = set()
    for stretch in _stretches(windows):
        within = Span(stretch.first, stretch.last)
        query = expanded(commit, _without_dates(parsed, stretch.first))
        for version in versions_matching(commit, query, everything.date_mask(within)):
            versions.add(version)
            kept.update(_captures_in(everything, version, within))
    left_out = {capture for version in versions for capture in everything.captures_of(version)} - kept
    query = expanded(commit, _without_dates(parsed, None))
    return Matching(query, array("I", sorted(versions)), everything.without(left_out), span)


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


def _without_dates(query: Query, timestamp: str | None, negated: bool = False) -> Query:
    """The query with each date filter decided for one time; without a time, in the query's favour."""
    match query:
        case Window():
            holds = not negated if timestamp is None else timestamp in query
            return And(()) if holds else Or(())
        case And(children) | Or(children):
            return type(query)(tuple(_without_dates(child, timestamp, negated) for child in children))
        case Not(child):
            return Not(_without_dates(child, timestamp, not negated))
    return query


def _windows_in(query: Query) -> Iterator[Window]:
    match query:
        case Window():
            yield query
        case And(children) | Or(children):
            for child in children:
                yield from _windows_in(child)
        case Not(child):
            yield from _windows_in(child)


def _captures_in(attributes: Attributes, version: int, span: Span) -> list[int]:
    first, last = span.moments()
    return [capture for moment, capture in attributes.log.of(version) if first <= moment <= last]
