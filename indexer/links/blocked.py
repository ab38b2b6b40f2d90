"""A commit's links while blocks are in force."""

from array import array
from functools import cached_property
from itertools import compress
from operator import add, ne, sub

from heritrix_py.archive.blocks import BlockList
from indexer.links.edges import count_edges, looked_up
from indexer.links.reader import Links
from indexer.links.values import NO_NODE, Kind


class VisibleLinks(Links):
    """Lacks the links of the versions that are not `captured`, and hides the nodes that are blocked."""

    is_whole = False

    def __init__(self, whole: Links, captured: bytes, blocks: BlockList) -> None:
        super().__init__(whole.sections, whole.anchors)
        self.stored = whole.stored
        self._captured = captured
        self._blocks = blocks

    def node_of(self, url: str) -> int | None:
        own, node = self._own_node(url), super().node_of(url)
        return None if own is None or node is None or self.hides(own) or self.hides(node) else node

    def hides(self, node: int) -> bool:
        if self.stored.kinds[node] == Kind.PAGE:
            return not self.shown_pages[node]
        return self._blocks.covering_url(self.stored.url(node)) is not None

    def incoming(self) -> "array[int]":
        """The stored counts, put right from the links of just the pages that have a hidden version."""
        counts, whole, visible = super().incoming(), self.stored.version_nodes, self.version_nodes
        if not (pages := set(compress(whole, map(ne, whole, visible)))):
            return counts
        kept = map(sub, counts, self._incoming_from(pages, whole))
        return array("I", map(add, kept, self._incoming_from(pages, visible)))

    @cached_property
    def named_by_hidden(self) -> bytes:
        """The mask of the versions whose incoming anchors may have words from a hidden version."""
        stored = self.stored
        named = bytearray(len(stored.kinds))
        for sheet in stored.sheets:
            versions = enumerate(stored.versions(sheet))
            if hidden := [row for row, version in versions if self.version_nodes[version] == NO_NODE]:
                starts, names = stored.numbers("starts", sheet, "Q"), stored.numbers("link_names", sheet)
                nodes = stored.numbers("name_nodes", sheet)
                for name in {name for row in hidden for name in names[starts[row] : starts[row + 1]]}:
                    named[stored.destinations[nodes[name]]] = 1
        mask = bytes(node != NO_NODE and named[node] for node in stored.version_nodes)
        return mask.ljust(len(self._captured), b"\0")

    @cached_property
    def version_nodes(self) -> "array[int]":
        nodes = array("I", self.stored.version_nodes)
        for version, is_shown in enumerate(self._captured[: len(nodes)]):
            if not is_shown:
                nodes[version] = NO_NODE
        return nodes

    @cached_property
    def shown_pages(self) -> bytearray:
        shown = bytearray(len(self.stored.kinds))
        for node in compress(self.stored.version_nodes, self._captured):
            if node != NO_NODE:
                shown[node] = 1
        return shown

    def _incoming_from(self, pages: set[int], version_nodes: "array[int]") -> "array[int]":
        """For each node, how many of `pages` link to it."""
        from indexer.links.scratch import Scratch

        sources = array("I", (node if node in pages else NO_NODE for node in version_nodes))
        with Scratch() as scratch:
            edges = scratch.sorter()
            for sheet in self.stored.sheets:
                if not pages.isdisjoint(looked_up(sources, self.stored.versions(sheet))):
                    self.stored.outlinks(sheet, sources).add_edges(edges)
            return count_edges(edges, len(self.stored.kinds))[0]
