"""What the matcher is given and what it returns."""

from array import array
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Weights:
    """BM25F's parameters. A zone's weight is what one occurrence there counts for; one in the body is 1."""

    k1: float = 1.2
    title: float = 3.0
    heading: float = 2.0
    url: float = 1.0
    peripheral: float = 0.05
    anchors: float = 4.0
    """The most that all incoming anchors together count for."""


class Matches(NamedTuple):
    """The answer to a query. Only an exhaustive search knows `total` and `versions`."""

    hits: list[tuple[int, float]]
    """(version ID, score), best first, one for each group. Of equal scores the higher ID comes first."""
    total: int | None
    """How many groups match."""
    versions: "array[int] | None"
    """Every matching version ID, ascending within each segment."""
