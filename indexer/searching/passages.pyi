from collections.abc import Sequence

from indexer.searching.wanted import Wish

class PassageFinder:
    """Finds passages of at most `width` characters, scored by the wishes met. For one thread."""

    def __init__(self, wishes: Sequence[Wish], weights: Sequence[float], width: int) -> None: ...
    def best(
        self, text: str, offset: int, peripheral: list[list[int]], ceiling: float
    ) -> tuple[float, int, int, list[tuple[int, int]]] | None:
        """The best passage as (score, start, end, the spans to highlight in and near it), or None.

        `text` starts at `offset` in its document. Words in the document's `peripheral` spans count for
        less. The scan ends early at a passage that scores `ceiling` and holds nothing else.
        """
