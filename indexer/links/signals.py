"""What the link graph gives to ranking: each page's incoming words, and a small prior."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import compress
from statistics import median

from indexer.links.values import NO_NODE

MAX_PRIOR = 0.1
"""A small part of what one telling word scores, so that the prior only decides between near equals."""
MOST_ANCHORS = 64
MOST_CHARACTERS = 4_000
MOST_REPEATS = 6


def anchor_text(weighed: Iterable[tuple[str, int]]) -> str:
    """The text to index for a page, given its anchors with the weightiest first: a line each, repeated."""
    lines: list[str] = []
    room = MOST_CHARACTERS
    for text, weight in weighed:
        if len(text) <= room:
            room -= len(text)
            lines += [text] * min(weight, MOST_REPEATS)
    return "\n".join(lines)


def version_priors(
    version_nodes: Sequence[int], ranks: Sequence[float], outgoing: Sequence[int], is_page: bytes
) -> "array[float]":
    """For each version, a score below MAX_PRIOR. The median page gets half of that.

    Tables of contents have the highest PageRank and are seldom what a reader wants. So the prior levels off,
    and it shrinks for a page that has many more links than is usual.
    """
    if not any(is_page):
        return array("f", [0]) * len(version_nodes)
    usual_rank = median(compress(ranks, is_page))
    many_links = 2 * median(compress(outgoing, is_page)) + 10

    def prior(rank: float, links: int) -> float:
        return MAX_PRIOR * rank / (rank + usual_rank) * many_links / max(links, many_links)

    return array(
        "f", (0 if node == NO_NODE else prior(ranks[node], outgoing[node]) for node in version_nodes)
    )
