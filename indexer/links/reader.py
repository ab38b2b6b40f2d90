"""Read a commit's link files."""

import re
from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from heritrix_py.web.urls import from_user, split
from indexer.links.container import Frames, Sections
from indexer.links.edges import looked_up
from indexer.links.keys import host_key, page_key
from indexer.links.stored import StoredGraph
from indexer.links.values import NO_TEXT, LinkFiles
from indexer.segments.reader import Segment

_BARE_HOST = re.compile(r"[^/?#]+")


def open_links(folder: Path, files: LinkFiles) -> "Links":
    return Links(Sections(folder / files.graph), Segment(folder / files.anchors) if files.anchors else None)


class Links:
    """What a search needs of the link graph. Parts are read on first use. Any thread may use it."""

    def __init__(self, sections: Frames, anchors: Segment | None) -> None:
        self.sections = sections
        self.anchors = anchors
        self.stored = StoredGraph(sections)

    def priors(self, version_count: int) -> "array[float]":
        """What to add to each version's score. Versions newer than the graph get nothing."""
        priors = self.sections.numbers("priors", "f")
        return priors + array("f", [0]) * (version_count - len(priors))

    def linking_to(self, target: str, version_count: int) -> bytearray:
        """For each version, whether it links to a URL; or, given a bare host, to that site or its subdomains.

        Raises BadInput if `target` is neither.
        """
        url, stored = from_user(target), self.stored
        wanted = bytearray(len(stored.kinds))
        if _BARE_HOST.fullmatch(target):
            site = host_key(page_key(url))
            has_port = split(url).authority != split(url).host
            for mark in ")" if has_port else "),:":
                first, end = (stored.first_node_from(site + edge) for edge in (mark, chr(ord(mark) + 1)))
                wanted[first:end] = bytes(not self.hides(node) for node in range(first, end))
        elif (node := self.node_of(url)) is not None:
            wanted[node] = 1
        found = bytearray(max(len(self.version_nodes), version_count))
        for sheet in stored.sheets_for(wanted) if 1 in wanted else ():
            versions = stored.versions(sheet)
            for row in stored.outlinks(sheet, self.version_nodes).rows_linking(wanted):
                found[versions[row]] = 1
        return found

    def inlinks(self, wanted: bytes | bytearray) -> Iterator[tuple[int, int, list[str]]]:
        """The edges to the nodes whose byte is set, as (target, source, texts), ascending."""
        from indexer.links.scratch import Scratch, Strings

        stored = self.stored
        with Scratch() as scratch:
            links, texts = scratch.sorter(), Strings(scratch)
            for sheet in stored.sheets_for(wanted):
                outlinks = stored.outlinks(sheet, self.version_nodes)
                if outlinks.rows_linking(wanted):
                    first = texts.count
                    texts.extend(stored.texts(sheet))
                    numbers = looked_up(
                        array("I", range(first, texts.count)), stored.numbers("link_texts", sheet)
                    )
                    outlinks.add_texts(links, numbers, wanted, by_text=False)
            for (target, source), same in groupby(links, itemgetter(0, 1)):
                yield target, source, [texts[text] for _, _, text in same if text != NO_TEXT]

    def node_of(self, url: str) -> int | None:
        """The node that a URL leads to, through any redirects. None if the graph does not have it."""
        node = self._own_node(url)
        return None if node is None else self.stored.destinations[node]

    def hides(self, node: int) -> bool:
        """Whether a node may not be shown."""
        return False

    def hidden_pages(self) -> Iterator[int]:
        """The nodes that it `hides` though the index has their text, ascending."""
        return iter(())

    def incoming(self, node: int) -> int:
        """How many pages link to a node."""
        return self.stored.incoming[node]

    def verify(self) -> None:
        """Check every checksum now, instead of when its part is first read."""
        self.sections.verify()
        if self.anchors:
            self.anchors.verify()

    @property
    def version_nodes(self) -> "array[int]":
        """The node of each version whose links count, and NO_NODE for the others."""
        return self.stored.version_nodes

    def _own_node(self, url: str) -> int | None:
        key = page_key(url)
        node = self.stored.first_node_from(key)
        return node if node < len(self.stored.kinds) and self.stored.key(node) == key else None
