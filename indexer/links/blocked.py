"""A commit's links while blocks are in force. Only the sheets that hold a hidden page are read for it."""

from array import array
from collections.abc import Iterator
from functools import cached_property

from heritrix_py.archive.access import AccessPolicy
from indexer.links.edges import count_edges, marks_at, marks_for, sifted
from indexer.links.reader import Links
from indexer.links.values import Kind


class VisibleLinks(Links):
    """Lacks the links of the versions that are not `captured`, and hides the nodes that are blocked."""

    def __init__(self, whole: Links, captured: bytes, policy: AccessPolicy) -> None:
        super().__init__(whole.sections, whole.anchors)
        self.stored = stored = whole.stored
        self._policy = policy
        self._version_nodes = sifted(stored.version_nodes, captured, True)
        self._shown = marks_for(self._version_nodes, len(stored.kinds))
        hidden_nodes = sifted(stored.version_nodes, captured, False)
        self._touched = marks_for(hidden_nodes, len(stored.kinds))
        """The pages that have a hidden version."""
        self._hidden_versions = marks_at(self._touched, hidden_nodes)

    @property
    def version_nodes(self) -> "array[int]":
        return self._version_nodes

    def node_of(self, url: str) -> int | None:
        own, node = self._own_node(url), super().node_of(url)
        return None if own is None or node is None or self.hides(own) or self.hides(node) else node

    def hides(self, node: int) -> bool:
        if self.stored.kinds[node] == Kind.PAGE:
            return not self._shown[node]
        return self._policy.covers(self.stored.url(node))

    def hidden_pages(self) -> Iterator[int]:
        node = -1
        while (node := self._touched.find(1, node + 1)) >= 0:
            if not self._shown[node]:
                yield node

    def incoming(self, node: int) -> int:
        before, after = self._incoming_from_touched
        return super().incoming(node) - before[node] + after[node]

    def named_by_hidden(self) -> bytes:
        """The mask of the versions whose incoming anchors may have words from a hidden version."""
        stored = self.stored
        named = bytearray(len(stored.kinds))
        for sheet in stored.sheets_of(self._hidden_versions):
            hidden = (
                row for row, version in enumerate(stored.versions(sheet)) if self._hidden_versions[version]
            )
            starts, names = stored.numbers("starts", sheet, "Q"), stored.numbers("link_names", sheet)
            nodes = stored.numbers("name_nodes", sheet)
            for name in {name for row in hidden for name in names[starts[row] : starts[row + 1]]}:
                named[stored.destinations[nodes[name]]] = 1
        return marks_at(named, stored.version_nodes)

    @cached_property
    def _incoming_from_touched(self) -> list["array[int]"]:
        """For each node, how many of the touched pages link to it: in any version, and in a shown one."""
        from indexer.links.scratch import Scratch

        stored, counts = self.stored, []
        versions = marks_at(self._touched, stored.version_nodes)
        for nodes in (stored.version_nodes, self._version_nodes):
            sources = sifted(nodes, versions, True)
            with Scratch() as scratch:
                edges = scratch.sorter()
                for sheet in stored.sheets_of(marks_at(self._touched, sources)):
                    stored.outlinks(sheet, sources).add_edges(edges)
                counts.append(count_edges(edges, len(stored.kinds))[0])
        return counts
