"""Tell from the postings which blocks of a long text are worth reading for a snippet."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from indexer.matching.stepping import Stepper
from indexer.searching.wanted import Wish, slots_of
from indexer.segments.reader import Segment

_CLOSE = 25
"""Tokens this near each other usually fit in one snippet."""
_MOST_STEPS = 2000


class _Places:
    """Where any of some terms stands in one version."""

    def __init__(self, steppers: list[Stepper], version: int) -> None:
        self._version = version
        self._steppers = [
            stepper for stepper in steppers if (stepper.next(version, -1) or (-1,))[0] == version
        ]

    def first_from(self, offset: int) -> int | None:
        places = (stepper.next(self._version, offset - 1) for stepper in self._steppers)
        return min((place[1] for place in places if place and place[0] == self._version), default=None)

    def blocks(self, starts: list[int]) -> Iterator[int]:
        following = 0
        while following < len(starts) and (offset := self.first_from(starts[following])) is not None:
            following = bisect_right(starts, offset)
            yield following - 1


class BlockRanker:
    """Ranks blocks for one query. For one thread."""

    def __init__(self, segments: Sequence[Segment], wishes: list[Wish], weights: list[float]) -> None:
        self._segments = segments
        self._weights = weights
        # For each wish, the terms that may stand at each of its places.
        self._slots = [slots_of(wish) for wish in wishes]
        self._steppers: dict[tuple[str, ...], list[Stepper]] = {}

    def ranked(self, version: int, starts: list[int]) -> list[tuple[float, int]]:
        """(The best score that it could give, block number), the most promising first.

        `starts` holds the number of each block's first token.
        """
        ceilings: dict[int, float] = {}
        present: list[_Places] = []
        for slots, weight in zip(self._slots, self._weights, strict=True):
            places = [_Places(self._steppers_of(terms), version) for terms in slots]
            first, *others = (set(place.blocks(starts)) for place in places)
            blocks = [block for block in first if all(block in held or block + 1 in held for held in others)]
            for block in blocks:
                ceilings[block] = ceilings.get(block, 0.0) + weight
            present += places if blocks else []
        together = set(_blocks_with_all(present, starts)) if len(present) > 1 < len(ceilings) else set()
        # Words may lie together across a block's end, and a block is read with margins.
        ceilings |= dict.fromkeys(together, max(ceilings.values(), default=0.0))
        order = sorted(ceilings, key=lambda block: (block not in together, -ceilings[block], block))
        return [(ceilings[block], block) for block in order]

    def _steppers_of(self, terms: tuple[str, ...]) -> list[Stepper]:
        if terms not in self._steppers:
            self._steppers[terms] = [Stepper(segment, term) for term in terms for segment in self._segments]
        return self._steppers[terms]


def _blocks_with_all(wanted: list[_Places], starts: list[int]) -> Iterator[int]:
    """The blocks in which a short stretch starts that holds something of everything wanted."""
    offset = 0
    for _ in range(_MOST_STEPS // len(wanted)):
        found = [place for places in wanted if (place := places.first_from(offset)) is not None]
        if len(found) < len(wanted):
            return
        offset = max(found) - _CLOSE - len(wanted)
        if min(found) >= offset:
            following = bisect_right(starts, min(found))
            yield following - 1
            if following == len(starts):
                return
            offset = starts[following]
