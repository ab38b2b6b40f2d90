"""The terms of several segments, as one dictionary."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from indexer.segments.reader import Segment


def terms_with_prefix(segments: Sequence[Segment], prefix: str = "") -> Iterator[tuple[str, int]]:
    """The terms that start with `prefix`, sorted, each with the number of versions that hold it."""
    merged = heapq.merge(*(segment.terms(prefix) for segment in segments))
    for term, entries in groupby(merged, key=itemgetter(0)):
        yield term, sum(frequency for _, frequency in entries)
