"""What the link graph gives to ranking: each page's incoming words, and a small prior."""

from array import array
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import median

from indexer.links.values import Kind

MAX_PRIOR = 0.1
"""A small part of what one telling word scores, so that the prior only decides between near equals."""
MOST_ANCHORS = 64
MOST_CHARACTERS = 4_000
MOST_REPEATS = 6


def anchor_text(weights: Mapping[int, int], texts: Sequence[str]) -> str:
    """The text to index for a page: its weightiest anchors, a line each, repeated by their weight."""
    lines: list[str] = []
    room = MOST_CHARACTERS
    ranked = sorted([(-weight, texts[text]) for text, weight in weights.items() if texts[text].strip()])
    for weight, text in ranked[:MOST_ANCHORS]:
        if len(text) <= room:
            room -= len(text)
            lines += [text] * min(-weight, MOST_REPEATS)
    return "\n".join(lines)


def page_priors(ranks: Sequence[float], outgoing: Sequence[int], kinds: bytearray) -> "array[float]":
    """For each node, a score below MAX_PRIOR. The median page gets half of that.

    Tables of contents have the highest PageRank and are seldom what a reader wants. So the prior levels off,
    and it shrinks for a page that has many more links than is usual.
    """
    is_page = [kind == Kind.PAGE for kind in kinds]
    if not any(is_page):
        return array("f", [0]) * len(kinds)
    usual_rank = median(compress(ranks, is_page))
    many_links = 2 * median(compress(outgoing, is_page)) + 10
    return array(
        "f",
        (
            MAX_PRIOR * rank / (rank + usual_rank) * many_links / max(links, many_links)
            for rank, links in zip(ranks, outgoing, strict=True)
        ),
    )
