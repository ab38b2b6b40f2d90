from array import array
from collections.abc import Iterator
from typing import IO

from indexer.links.sorting import Sorter

class Outlinks:
    """The links of one sheet. Raises ValueError if the arrays don't fit together.

    Row r is a version of the node `sources[r]`, and has the links from `starts[r]` to `starts[r + 1]`.
    A link's name stands for a node, whose destination is where its redirects end: for most, the node itself.
    Self-links, and rows whose source is NO_NODE, are passed over. `starts` has the type "Q", the others "I".
    """

    def __init__(
        self,
        *,
        sources: array[int],
        starts: array[int],
        names: array[int],
        name_nodes: array[int],
        destinations: array[int],
    ) -> None: ...
    def rows_linking(self, wanted: bytes | bytearray) -> list[int]:
        """The rows with a link that names or ends at a node that is wanted."""

    def add_edges(self, sorter: Sorter) -> None:
        """Add (target, source, 0) for each link."""

    def add_texts(self, sorter: Sorter, texts: array[int], wanted: bytes | bytearray, by_text: bool) -> None:
        """Add (target, source, text) for each link that ends at a wanted node.

        With `by_text`, add (target, text, source), and only for links that have a text.
        """

def looked_up(table: array[int], places: array[int]) -> array[int]:
    """The table's value at each place. 0xFFFFFFFF, which stands for no node or no text, stays as it is."""

def sifted(nodes: array[int], mask: bytes, marked: bool) -> array[int]:
    """The nodes whose place in the mask is `marked`, and NO_NODE for the others. Past its end, none is."""

def marks_for(nodes: array[int], count: int) -> bytearray:
    """For each of `count` nodes, whether it is among these."""

def marks_at(marks: bytes | bytearray, nodes: array[int]) -> bytes:
    """For each of these nodes, whether it is marked. NO_NODE never is."""

def count_edges(edges: Sorter, nodes: int, file: IO[bytes] | None = None) -> tuple[array[int], array[int]]:
    """For each node, how many nodes link to it; and to how many it links. `file` gets each edge's source."""

def ranks(
    sources: memoryview,
    incoming: array[int],
    outgoing: array[int],
    restarts: bytes | bytearray,
    damping: float,
) -> array[float]:
    """PageRank, for a reader who starts, and starts again, at the nodes whose byte is set.

    The graph is what `count_edges` gave. Other threads run meanwhile.
    """

def weightiest_texts(
    links: Sorter, hosts: array[int], host_pages: array[int], most: int
) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """From (target, text, source): each target, and its `most` best (text, weight), the lower text on a tie.

    Each host adds 1 to 3, by how many of its pages use the text; but 1 if most do: that is navigation.
    A host's nodes must be neighbours.
    """
