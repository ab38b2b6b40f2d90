from array import array
from collections.abc import Iterator

class Outlinks:
    """Each version's links. Any thread may use it. Raises ValueError if the arrays don't fit together.

    Version v has the links from `starts[v]` to `starts[v + 1]`; each has a spelling of a URL and a text.
    A spelling names a node, whose destination is where its redirects end: for most, the node itself.
    `starts` has the type "Q", and the others "I".
    """

    def __init__(
        self,
        *,
        starts: array[int],
        spellings: array[int],
        texts: array[int],
        version_nodes: array[int],
        spelling_nodes: array[int],
        destinations: array[int],
        text_count: int,
    ) -> None: ...
    def versions_linking(self, wanted: bytes | bytearray) -> bytearray:
        """For each version, whether a link to another page names or ends at a node that is wanted."""

    def inverted(self) -> Inlinks: ...

class Inlinks:
    """Each node's incoming links, without repeats and self-links."""

    def degrees(self) -> tuple[array[int], array[int]]:
        """For each node, how many nodes link to it; and to how many it links."""

    def of(self, node: int) -> list[tuple[int, int]]:
        """(source node, text), ascending."""

    def ranks(self, restarts: bytes | bytearray, damping: float) -> array[float]:
        """PageRank, for a reader who starts, and starts again, at the nodes whose byte is set."""

    def weighed_anchors(self, hosts: array[int], host_pages: array[int]) -> Iterator[dict[int, int]]:
        """For each node in turn, the weight of each incoming text. A host's nodes must be neighbours.

        Each host adds 1 to 3, by how many of its pages use the text; but 1 if most do: that is navigation.
        """
