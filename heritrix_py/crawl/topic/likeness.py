"""How like some examples a bag of terms is: the cosine of TF-IDF vectors."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import itemgetter

_KEPT_TERMS = 1000
_COMMON_TERMS = 5000
_POWER = 0.8
"""Below 1, because the rarest terms of a few examples say more about those pages than about the topic."""
_AGREEMENT = 0.3


class Likeness:
    """`frequencies` says in how many of `pages` other pages each term occurs."""

    def __init__(
        self, examples: Sequence[Mapping[str, int]], frequencies: Mapping[str, int], pages: int
    ) -> None:
        common = heapq.nlargest(_COMMON_TERMS, frequencies.items(), key=itemgetter(1))
        self._rarity = {term: math.log((pages + 2) / (count + 1)) ** _POWER for term, count in common}
        self._rarest: float = math.log(pages + 2) ** _POWER
        self.centre = self._centre_of(examples)
        """The examples' mean, of length 1, in which the terms that several of them share count for more."""

    def of(self, terms: Mapping[str, int]) -> float:
        centre = self.centre
        if centre.keys().isdisjoint(terms):
            return 0.0
        vector = self._vector(terms)
        product = sum([weight * centre[term] for term, weight in vector.items() if term in centre])
        return min(product / math.hypot(*vector.values()), 1.0)

    def _vector(self, terms: Mapping[str, int]) -> dict[str, float]:
        rarity, rarest, log = self._rarity.get, self._rarest, math.log
        return {term: (1 + log(count)) * rarity(term, rarest) for term, count in terms.items()}

    def _centre_of(self, examples: Sequence[Mapping[str, int]]) -> dict[str, float]:
        sums: dict[str, float] = {}
        for vector in map(self._vector, examples):
            length = math.hypot(*vector.values())
            for term, weight in vector.items():
                sums[term] = sums.get(term, 0.0) + weight / length
        shared = Counter(term for example in examples for term in example)
        weights = ((term, weight * shared[term] ** _AGREEMENT) for term, weight in sums.items())
        kept = dict(heapq.nlargest(_KEPT_TERMS, weights, key=itemgetter(1)))
        length = math.hypot(*kept.values())
        return {term: weight / length for term, weight in kept.items()}
