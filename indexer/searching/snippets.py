"""Choose the passage of a document that best shows why it matched."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from indexer.query.tree import Query
from indexer.searching.blocks import BlockRanker
from indexer.searching.passages import PassageFinder
from indexer.searching.wanted import Wish, slots_of, wishes_of
from indexer.segments.reader import Segment
from indexer.store.packs import StoredText

LENGTH = 240
"""About how many characters a snippet has."""

_LEAD = 70
_BLOCKS_TO_COMPARE = 3
_MOST_BLOCKS = 1024
# Sums of the same weights in another order differ in their last digits.
_NEARLY = 0.999


class Snippet(NamedTuple):
    text: str
    highlights: tuple[tuple[int, int], ...]
    offset: int
    """Where in the text the passage that it shows begins."""


class _Passage(NamedTuple):
    score: float
    start: int
    end: int
    nearby: list[tuple[int, int]]


class Snippets:
    """Makes the snippets of one expanded query. For one thread."""

    def __init__(self, query: Query, segments: Sequence[Segment]) -> None:
        wishes = wishes_of(query)
        self._weights = [_rarity(wish, segments) for wish in wishes]
        self._blocks = BlockRanker(segments, wishes, self._weights)
        self._finder = PassageFinder(wishes, self._weights, LENGTH - _LEAD // 2)
        self._margin = 2 * LENGTH + 2 * max((len(" ".join(wish[0])) for wish in wishes), default=0)

    def of(self, version: int, text: StoredText) -> Snippet:
        """The best passage, or the start of the main content if only the title or the URL matches."""
        best = self._best_in(version, text) if self._weights else None
        if best is None:
            opening = _start_of_main_content(text)
            return _cut(text, _Passage(0.0, opening, opening, []))
        return self._filled_out(text, _cut(text, best))

    def _filled_out(self, text: StoredText, snippet: Snippet) -> Snippet:
        """A heading that a table of contents cuts off from its text goes on after the table."""
        if len(snippet.text) >= _LEAD or _is_peripheral(text, snippet.offset):
            return snippet
        following = bisect_right(text.peripheral, snippet.offset, key=itemgetter(0))
        if following == len(text.peripheral):
            return snippet
        start = _past_menus(text.peripheral[following:], text.peripheral[following][0])
        if start >= len(text) - 1:
            return snippet
        found = self._finder.best(text.read(start, start + 2 * LENGTH), start, text.peripheral, math.inf)
        rest = _cut(text, _Passage(0.0, start, start, found[3] if found else []))
        opening = snippet.text.removesuffix(" …") + " … "
        moved = ((left + len(opening), right + len(opening)) for left, right in rest.highlights)
        return Snippet(opening + rest.text, (*snippet.highlights, *moved), snippet.offset)

    def _best_in(self, version: int, text: StoredText) -> _Passage | None:
        blocks = [(sum(self._weights), 0)]
        if len(text.block_tokens) > 1:
            blocks = self._blocks.ranked(version, text.block_tokens)[:_MOST_BLOCKS]
        best = None
        for visited, (ceiling, block) in enumerate(blocks):
            # Go on past the first few blocks only while nothing good has been seen: words that are
            # all there need not make the phrase.
            if best and best.score >= ceiling * (0.5 if visited >= _BLOCKS_TO_COMPARE else _NEARLY):
                break
            passage = self._best_of_block(text, block, ceiling)
            if passage and (best is None or passage.score > best.score):
                best = passage
        return best

    def _best_of_block(self, text: StoredText, block: int, ceiling: float) -> _Passage | None:
        """A passage may lie across the end of a block, so its margins are read too."""
        start, end = text.block_starts[block : block + 2]
        start, end = max(0, start - _LEAD), end + self._margin
        words = text.read(start, end)
        # What touches the edge of a margin may be part of a longer word.
        if end < len(text) and (gap := words.rfind(" ", -_LEAD)) >= 0:
            words = words[:gap]
        cut = words.find(" ", 0, _LEAD) + 1 if start else 0
        found = self._finder.best(words[cut:], start + cut, text.peripheral, ceiling)
        return _Passage(*found) if found else None


def _rarity(wish: Wish, segments: Sequence[Segment]) -> float:
    """A phrase counts for all its words, and a word with inflections as the commonest of them."""
    versions = sum(map(len, segments))
    holding = (
        max(sum(segment.document_frequency(term) for segment in segments) for term in terms)
        for terms in slots_of(wish)
    )
    return sum(math.log(2 + versions / (1 + count)) for count in holding)


def _is_peripheral(text: StoredText, offset: int) -> bool:
    following = bisect_right(text.peripheral, offset, key=itemgetter(0))
    return following > 0 and offset < text.peripheral[following - 1][1]


def _start_of_main_content(text: StoredText) -> int:
    """The first stretch between menus that is more than a motto or a notice; failing that, the longest."""
    starts = [0, *(end for _, end in text.peripheral)]
    ends = [*(start for start, _ in text.peripheral), len(text)]
    start, end = max(zip(starts, ends, strict=True), key=lambda span: min(span[1] - span[0], _LEAD))
    return start if end - start > 1 else 0


def _past_menus(peripheral: Sequence[Sequence[int]], start: int) -> int:
    """Where the peripheral spans that follow each other from `start` end."""
    for span_start, span_end in peripheral:
        if span_start > start + 1:
            break
        start = span_end
    return start


def _cut(text: StoredText, passage: _Passage) -> Snippet:
    """Widen a passage to a snippet that starts and ends between words, and leaves menus out."""
    low, high = 0, len(text)
    if not _is_peripheral(text, passage.start):
        following = bisect_right(text.peripheral, passage.start, key=itemgetter(0))
        low = text.peripheral[following - 1][1] if following else low
        high = next((start for start, _ in text.peripheral[following:] if start >= passage.end), high)
    lead = min(_LEAD, max(0, LENGTH - (passage.end - passage.start)) // 2)
    start = max(low, passage.start - lead)
    before = text.read(start, passage.start)
    opening = max(before.rfind("\n") + 1, before.rfind(". ") + 2 if ". " in before else 0)
    starts_midway = not opening and start > low
    start += before.find(" ") + 1 if starts_midway else opening

    end = min(high, max(start + LENGTH, passage.end), start + 2 * LENGTH)
    ends_midway = end < high
    if ends_midway:
        after = text.read(passage.end, end + 1)
        gap = max(after.rfind(" "), after.rfind("\n"))
        end = passage.end + gap if gap >= 0 and len(after) - gap < 40 else end

    body = text.read(start, end).replace("\n", " ")
    start += len(body) - len(body.lstrip())
    body = body.strip()
    prefix = "… " if starts_midway else ""
    spans = _joined_spans(passage.nearby, start, start + len(body))
    return Snippet(
        prefix + body + (" …" if ends_midway else ""),
        tuple((left - start + len(prefix), right - start + len(prefix)) for left, right in spans),
        passage.start,
    )


def _joined_spans(found: list[tuple[int, int]], start: int, end: int) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for low, high in found:
        left, right = max(low, start), min(high, end)
        if left >= right:
            continue
        if spans and left <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans
