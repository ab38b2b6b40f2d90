"""A commit's links while blocks are in force."""

from array import array
from functools import cached_property
from itertools import compress

from heritrix_py.archive.blocks import BlockList
from indexer.links.reader import LinkLists, Links
from indexer.links.values import NO_NODE, Kind


class VisibleLinks(Links):
    """Lacks the links of the versions that are not `captured`, and hides the nodes that are blocked."""

    def __init__(self, whole: Links, captured: bytes, blocks: BlockList) -> None:
        super().__init__(whole.sections, whole.anchors)
        self._whole = whole
        self._captured = captured
        self._blocks = blocks

    def node_of(self, url: str) -> int | None:
        own, node = self._own_node(url), super().node_of(url)
        return None if own is None or node is None or self.hides(own) or self.hides(node) else node

    def hides(self, node: int) -> bool:
        if self._kinds[node] == Kind.PAGE:
            return node not in self._shown_pages
        return self._blocks.covering_url(self._urls[node]) is not None

    def incoming(self) -> "array[int]":
        return self.inlinks.degrees()[0]

    @cached_property
    def named_by_hidden(self) -> bytes:
        """The mask of the versions whose incoming anchors may have words from a hidden version."""
        starts, spellings, _, version_nodes = self._whole.lists
        named: set[int] = set()
        for version in self._hidden_versions:
            named.update(spellings[starts[version] : starts[version + 1]])
        spelling_nodes = self.sections.numbers("spelling_nodes", "I")
        targets = {self._destinations[spelling_nodes[spelling]] for spelling in named}
        return bytes(map(targets.__contains__, version_nodes)).ljust(len(self._captured), b"\0")

    @cached_property
    def lists(self) -> LinkLists:
        whole = self._whole.lists
        kept = LinkLists(array("Q", [0]), array("I"), array("I"), array("I", whole.version_nodes))
        for version in self._hidden_versions:
            kept.version_nodes[version] = NO_NODE
        for version, node in enumerate(kept.version_nodes):
            if node != NO_NODE:
                own = slice(whole.starts[version], whole.starts[version + 1])
                kept.spellings.extend(whole.spellings[own])
                kept.texts.extend(whole.texts[own])
            kept.starts.append(len(kept.texts))
        return kept

    @cached_property
    def _hidden_versions(self) -> list[int]:
        shown = self._captured[: len(self._whole.lists.version_nodes)]
        return [version for version, is_shown in enumerate(shown) if not is_shown]

    @cached_property
    def _shown_pages(self) -> set[int]:
        return set(compress(self._whole.lists.version_nodes, self._captured))

    @cached_property
    def _kinds(self) -> "array[int]":
        return self.sections.numbers("kinds", "B")

    @cached_property
    def _urls(self) -> list[str]:
        return list(self.sections.value("urls"))
