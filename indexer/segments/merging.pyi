from collections.abc import Container, Sequence
from pathlib import Path

from indexer.segments.reader import Segment

def merge_segments(segments: Sequence[Segment], path: Path, drop: Container[int] = ()) -> int:
    """Stream segments into a new one, without the versions in `drop`, and return how many it holds.

    A version that several segments hold is taken from the first.
    """
