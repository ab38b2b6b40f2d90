"""When to merge segments. Only neighbours merge, which keeps the segments in order of version ID."""

import math
from collections.abc import Sequence

from indexer.store.manifest import SegmentEntry

FAN_IN = 6
"""This many segments of one tier make one of the next, so a version is rewritten once for each tier."""

_FIRST_TIER_BYTES = 1 << 20
_LARGEST_MERGE_BYTES = 2 << 30


def due_merges(segments: Sequence[SegmentEntry]) -> list[tuple[SegmentEntry, ...]]:
    """The runs of segments that should each become one."""
    tiers = [_tier(segment) for segment in segments]
    merges = []
    start = 0
    while start < len(segments):
        # Small segments that lie before a larger one count as its tier, or nothing would ever take them.
        top = max(tiers[start:])
        end = len(tiers) - tiers[::-1].index(top)
        while start + FAN_IN <= end:
            run = tuple(segments[start : start + FAN_IN])
            if sum(segment.size for segment in run) <= _LARGEST_MERGE_BYTES:
                merges.append(run)
                start += FAN_IN
            else:
                start += 1
        start = end
    return merges


def _tier(segment: SegmentEntry) -> int:
    return math.ceil(math.log(max(segment.size / _FIRST_TIER_BYTES, 1), FAN_IN))
