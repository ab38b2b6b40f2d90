"""Learns during the crawl which links pay off."""

import math
from collections.abc import Sequence

from heritrix_py.crawl.topic.store import Notes

_RATE = 0.5
_MOST_FEATURES = 300_000


class LinkModel:
    """A linear model of how much better a link turns out than expected, trained one page at a time.

    A feature is a word of the link or a page that holds it. Its steps shrink as it is seen more often.
    """

    def __init__(self, weights: Notes) -> None:
        self._weights = weights

    def predict(self, features: Sequence[str]) -> float:
        known = [entry[0] for entry in map(self._weights.get, features) if entry]
        return float(sum(known) / math.sqrt(len(features))) if known else 0.0

    def train(self, features: Sequence[str], surprise: float) -> None:
        if not features:
            return
        step = _RATE * (surprise - self.predict(features)) / math.sqrt(len(features))
        for feature in features:
            weight, seen = self._weights.get(feature, (0.0, 0))
            if seen or len(self._weights) < _MOST_FEATURES:
                self._weights.put(feature, (weight + step / math.sqrt(seen + 1), seen + 1))
