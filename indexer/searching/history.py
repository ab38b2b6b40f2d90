"""Change over time: a query's trend, and the texts that one URL has had."""

from array import array
from collections.abc import Iterable

from heritrix_py.extract.document import Document
from heritrix_py.web.timestamps import pad_timestamp
from indexer.attributes.selections import Listed
from indexer.attributes.values import ALWAYS, Window
from indexer.query.tree import And, Filter, Not, Or, Query
from indexer.results import Period, Share, Sighting, Version, period_label
from indexer.searching.hits import entry_of
from indexer.searching.matching import Matching, conditions_of, find_matching
from indexer.searching.snapshots import Commit, Snapshot

_MOST_WHOLES = 256


def shares_of(commit: Commit, parsed: Query, by: Period) -> tuple[Share, ...]:
    """A query's share of each period. Its filters narrow the whole that the share is of."""
    matching = find_matching(commit, parsed)
    conditions = list(conditions_of(parsed))
    filters = tuple(filter(_only_filters, conditions))
    # Filters alone would always be all of themselves: `type:pdf` asks for the share of PDFs.
    if len(filters) == sum(1 for condition in conditions if not isinstance(condition, Window)):
        filters = ()
    counts = dict(matching.hits(fold=False).histogram(by))
    return tuple(
        Share(period_label(period), counts.get(period, 0), captured)
        for period, captured in _urls_captured(commit, filters, matching.span, by)
    )


def span_of(matching: Matching) -> tuple[str, str] | None:
    """The times of the earliest hit and of the latest."""
    hits = matching.hits(fold=False)
    return (hits.by_date(1, newest_first=False)[0][1], hits.by_date(1)[0][1]) if hits.total else None


def totals_in(matching: Matching, periods: Iterable[str]) -> dict[str, int]:
    """The hits that a search would have if it were narrowed to each period, a short timestamp."""
    totals = {}
    for period in periods:
        first = max(matching.span.first, pad_timestamp(period))
        last = min(matching.span.last, pad_timestamp(period, end=True))
        totals[period] = matching.hits(Window(first, last)).total
    return totals


def sightings_of(snapshot: Snapshot, url: str, parsed: Query | None) -> list[Sighting]:
    """A URL's captures that have text, earliest first."""
    captures = _captures_of(snapshot, url)
    versions = dict.fromkeys(version for _, version in captures)
    numbers = {version: number for number, version in enumerate(versions, 1)}
    matching = parsed and find_matching(snapshot.commit, parsed, Listed(array("I", sorted(versions))))
    matched = (
        {(time, version) for version in versions for time in matching.timestamps_of(version)}
        if matching
        else ()
    )
    return [Sighting(time, numbers[version], (time, version) in matched) for time, version in captures]


def version_at(snapshot: Snapshot, url: str, latest: str) -> Version | None:
    """The text of a URL's last capture up to a time."""
    earlier = [version for timestamp, version in _captures_of(snapshot, url) if timestamp <= latest]
    return stored_version(snapshot, earlier[-1]) if earlier else None


def document_at(snapshot: Snapshot, url: str, timestamp: str) -> Document | None:
    """The text of a URL's capture from exactly that second."""
    for time, version in _captures_of(snapshot, url):
        if time == timestamp:
            text = snapshot.packs.open(entry_of(snapshot, version).text)
            return Document(text.title, text.read(0, len(text)), pages=tuple(text.pages))
    return None


def stored_version(snapshot: Snapshot, version: int) -> Version:
    """A version that has a capture, with its whole text."""
    entry = entry_of(snapshot, version)
    text = snapshot.packs.open(entry.text)
    timestamps = snapshot.commit.attributes.timestamps_of(version)
    return Version(entry.url, tuple(timestamps), text.title, text.read(0, len(text)))


def _captures_of(snapshot: Snapshot, url: str) -> list[tuple[str, int]]:
    versions, attributes = snapshot.catalog.versions_at(url), snapshot.commit.attributes
    return sorted((time, version) for version in versions for time in attributes.timestamps_of(version))


def _urls_captured(
    commit: Commit, filters: tuple[Query, ...], span: Window, by: Period
) -> list[tuple[str, int]]:
    """Counting these takes as long as the filters are broad, so the commit keeps the answer."""
    if (counts := commit.wholes.get(key := (filters, span, by))) is None:
        if len(commit.wholes) >= _MOST_WHOLES:
            commit.wholes.clear()
        during = None if span == ALWAYS else commit.attributes.during(span)
        whole = find_matching(commit, And(filters), during)
        counts = commit.wholes[key] = whole.hits(span, fold=False).histogram(by)
    return counts


def _only_filters(query: Query) -> bool:
    match query:
        case And(children) | Or(children):
            return all(map(_only_filters, children))
        case Not(child):
            return _only_filters(child)
    return isinstance(query, Filter)
