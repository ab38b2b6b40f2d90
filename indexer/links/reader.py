"""Read a commit's link files."""

import re
from array import array
from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from heritrix_py.web.urls import from_user, split
from indexer.errors import IndexDamaged
from indexer.links.container import Sections
from indexer.links.edges import Inlinks, Outlinks
from indexer.links.keys import host_key, page_key
from indexer.links.values import LinkFiles
from indexer.segments.reader import Segment

_BARE_HOST = re.compile(r"[^/?#]+")


class LinkLists(NamedTuple):
    """Version v is a page of its node, and has the links from `starts[v]` to `starts[v + 1]`."""

    starts: "array[int]"
    spellings: "array[int]"
    texts: "array[int]"
    version_nodes: "array[int]"


def open_links(folder: Path, files: LinkFiles) -> "Links":
    return Links(Sections(folder / files.graph), Segment(folder / files.anchors) if files.anchors else None)


class Links:
    """What a search needs of the link graph. Parts are read on first use. Any thread may use it."""

    def __init__(self, sections: Sections, anchors: Segment | None) -> None:
        self.sections = sections
        self.anchors = anchors

    def priors(self, version_count: int) -> "array[float]":
        """What to add to each version's score. Versions newer than the graph get nothing."""
        priors = self.sections.numbers("priors", "f")
        return priors + array("f", [0]) * (version_count - len(priors))

    def linking_to(self, target: str, version_count: int) -> bytearray:
        """For each version, whether it links to a URL; or, given a bare host, to that site or its subdomains.

        Raises BadInput if `target` is neither.
        """
        url = from_user(target)
        wanted = bytearray(len(self._keys))
        if _BARE_HOST.fullmatch(target):
            site = host_key(page_key(url))
            has_port = split(url).authority != split(url).host
            for mark in ")" if has_port else "),:":
                first, end = (bisect_left(self._keys, site + edge) for edge in (mark, chr(ord(mark) + 1)))
                wanted[first:end] = bytes(not self.hides(node) for node in range(first, end))
        elif (node := self.node_of(url)) is not None:
            wanted[node] = 1
        return self.outlinks.versions_linking(wanted).ljust(version_count, b"\0")

    def node_of(self, url: str) -> int | None:
        """The node that a URL leads to, through any redirects. None if the graph does not have it."""
        node = self._own_node(url)
        return None if node is None else self._destinations[node]

    def hides(self, node: int) -> bool:
        """Whether a node may not be shown."""
        return False

    def incoming(self) -> "array[int]":
        """For each node, how many pages link to it."""
        return self.sections.numbers("incoming", "I")

    def verify(self) -> None:
        """Check every checksum now, instead of when its part is first read."""
        self.sections.verify()
        if self.anchors:
            self.anchors.verify()

    @cached_property
    def texts(self) -> list[str]:
        """The anchors' texts, by their numbers."""
        return list(self.sections.value("texts"))

    @cached_property
    def lists(self) -> LinkLists:
        names = "link_spellings", "link_texts", "version_nodes"
        numbers = self.sections.numbers
        return LinkLists(numbers("starts", "Q"), *(numbers(name, "I") for name in names))

    @cached_property
    def outlinks(self) -> Outlinks:
        try:
            return Outlinks(
                **self.lists._asdict(),
                spelling_nodes=self.sections.numbers("spelling_nodes", "I"),
                destinations=self._destinations,
                text_count=len(self.texts),
            )
        except ValueError as error:
            raise IndexDamaged(f"{self.sections.path}: {error}") from None

    @cached_property
    def inlinks(self) -> Inlinks:
        return self.outlinks.inverted()

    def _own_node(self, url: str) -> int | None:
        key = page_key(url)
        node = bisect_left(self._keys, key)
        return node if self._keys[node : node + 1] == [key] else None

    @cached_property
    def _keys(self) -> list[str]:
        return list(self.sections.value("keys"))

    @cached_property
    def _destinations(self) -> "array[int]":
        return self.sections.numbers("destinations", "I")
