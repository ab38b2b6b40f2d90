"""Choose the passage of a document that best shows why it matched."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from heritrix_py.text.tokens import find_terms
from indexer.matching.positional import PositionalIndex
from indexer.query.leaves import wanted_phrases
from indexer.query.tree import Query
from indexer.segments.reader import Segment
from indexer.store.packs import StoredText

LENGTH = 240
"""About how many characters a snippet has."""

_LEAD = 70
_PERIPHERAL_WEIGHT = 0.2
_BLOCKS_TO_COMPARE = 3
_MOST_BLOCKS = 1024
# Sums of the same weights in another order differ in their last digits.
_NEARLY = 0.999


class Snippet(NamedTuple):
    text: str
    highlights: tuple[tuple[int, int], ...]


class _Occurrence(NamedTuple):
    start: int
    end: int
    phrase: int
    weight: float


class _Passage(NamedTuple):
    score: float
    start: int
    end: int
    nearby: list[_Occurrence]


class Snippets:
    """Makes the snippets of one query. A single word counts as a phrase of one term."""

    def __init__(self, query: Query, segments: Sequence[Segment]) -> None:
        self._index = PositionalIndex(segments)
        self._phrases = list(dict.fromkeys(wanted_phrases(query)))
        versions = sum(map(len, segments))
        self._rarity = {
            term: math.log(2 + versions / (1 + sum(segment.document_frequency(term) for segment in segments)))
            for phrase in self._phrases
            for term in phrase
        }
        self._weights = [sum(self._rarity[term] for term in phrase) for phrase in self._phrases]
        self._starting_with: dict[str, list[int]] = {}
        for number, phrase in enumerate(self._phrases):
            self._starting_with.setdefault(phrase[0], []).append(number)

    def of(self, version: int, text: StoredText) -> Snippet:
        """The best passage, or the start of the main content if only the title or the URL matches."""
        opening = _start_of_main_content(text)
        best = _Passage(0.0, opening, opening, [])
        for visited, (ceiling, block) in enumerate(self._promising_blocks(version, text)[:_MOST_BLOCKS]):
            # Go on past the first few blocks only while nothing good has been seen: words that are
            # all there need not make the phrase.
            if best.score >= ceiling * (0.5 if visited >= _BLOCKS_TO_COMPARE else _NEARLY):
                break
            passage = _best_passage(self._occurrences(text, block), ceiling)
            if passage and passage.score > best.score:
                best = passage
        return _cut(text, best)

    def _promising_blocks(self, version: int, text: StoredText) -> list[tuple[float, int]]:
        """(The best score that it could give, block number), best first, from the postings alone."""
        starts = text.block_tokens
        if len(starts) == 1:
            return [(sum(self._weights), 0)]
        holding = {term: set(self._blocks_holding(term, version, starts)) for term in self._rarity}
        ceilings: dict[int, float] = {}
        for phrase, weight in zip(self._phrases, self._weights, strict=True):
            for block in holding[phrase[0]]:
                if all(block in holding[term] or block + 1 in holding[term] for term in phrase[1:]):
                    ceilings[block] = ceilings.get(block, 0.0) + weight
        return sorted(
            ((ceilings[block], block) for block in sorted(ceilings)), key=itemgetter(0), reverse=True
        )

    def _blocks_holding(self, term: str, version: int, starts: list[int]) -> Iterator[int]:
        place = self._index.next(term, (version, -1))
        while place and place.version == version:
            following = bisect_right(starts, place.offset)
            yield following - 1
            if following == len(starts):
                return
            place = self._index.next(term, (version, starts[following] - 1))

    def _occurrences(self, text: StoredText, block: int) -> Iterator[_Occurrence]:
        """The phrases in a block and its margins, in order."""
        offset = max(0, text.block_starts[block] - LENGTH)
        limit = text.block_starts[block + 1] + LENGTH
        tokens = find_terms(text.read(offset, limit), self._rarity)
        for at, token in enumerate(tokens):
            for phrase in self._starting_with.get(token[0], ()):
                terms = self._phrases[phrase]
                if len(terms) > 1 and not _spells(tokens, at, terms):
                    continue
                start, end = offset + token[1], offset + tokens[at + len(terms) - 1][2]
                # What touches the edge of a margin may be part of a longer word.
                if (start > offset or not offset) and (end < limit or limit == len(text)):
                    zone = _PERIPHERAL_WEIGHT if _is_peripheral(text, start) else 1.0
                    yield _Occurrence(start, end, phrase, self._weights[phrase] * zone)


def _spells(tokens: list[tuple[str, int, int, int]], at: int, terms: tuple[str, ...]) -> bool:
    last = at + len(terms) - 1
    side_by_side = last < len(tokens) and tokens[last][3] - tokens[at][3] == last - at
    return side_by_side and all(tokens[at + step][0] == term for step, term in enumerate(terms))


def _is_peripheral(text: StoredText, offset: int) -> bool:
    following = bisect_right(text.peripheral, offset, key=itemgetter(0))
    return following > 0 and offset < text.peripheral[following - 1][1]


def _start_of_main_content(text: StoredText) -> int:
    start = 0
    for span_start, span_end in text.peripheral:
        if span_start > start + 1:
            break
        start = span_end
    return start if start < len(text) - 1 else 0


def _best_passage(occurrences: Iterator[_Occurrence], ceiling: float) -> _Passage | None:
    """The earliest of the windows that show the most of the query. Each phrase counts once."""
    best = None
    seen: list[_Occurrence] = []
    for last in occurrences:
        seen.append(last)
        if best and best.score >= ceiling * _NEARLY:
            # Nothing can be better, but the rest of the snippet is still to be highlighted.
            if last.start > best.end + LENGTH:
                break
            continue
        weights, start = {last.phrase: last.weight}, last.start
        for other in reversed(seen):
            if last.end - other.start > LENGTH - _LEAD // 2:
                break
            if other.weight > weights.get(other.phrase, 0.0):
                weights[other.phrase], start = other.weight, other.start
        score = sum(weights.values())
        if best is None or score * _NEARLY > best.score:
            best = _Passage(score, start, last.end, seen)
    return best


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
    )


def _joined_spans(occurrences: list[_Occurrence], start: int, end: int) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for occurrence in occurrences:
        if occurrence.start >= end:
            break
        if occurrence.end <= start:
            continue
        left, right = max(occurrence.start, start), min(occurrence.end, end)
        if spans and left <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans
