"""Sets of characters, held as ordered spans that don't overlap."""

from bisect import bisect_right
from collections.abc import Iterable

from heritrix_py.extract.document import Span


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same characters, in order and without overlaps."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def outside(text: str, merged: tuple[Span, ...]) -> str:
    """The parts of a text that are in none of the spans, with a line break for each span."""
    edges = [0, *(edge for span in merged for edge in span), len(text)]
    return "\n".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def covers(merged: tuple[Span, ...], start: int, end: int) -> bool:
    """Whether one of the spans holds all of this one."""
    index = bisect_right(merged, start, key=lambda span: span[0])
    return index > 0 and merged[index - 1][1] >= end


def holds_any(start: int, end: int, merged: tuple[Span, ...]) -> bool:
    """Whether this span holds the whole of one of the spans."""
    index = bisect_right(merged, start - 1, key=lambda span: span[0])
    return index < len(merged) and merged[index][1] <= end
