"""Read a commit's link files."""

import re
from array import array
from bisect import bisect_left
from functools import cached_property
from pathlib import Path

from heritrix_py.web.urls import from_user, split
from indexer.errors import IndexDamaged
from indexer.links.container import Sections
from indexer.links.edges import Outlinks
from indexer.links.keys import host_key, page_key
from indexer.links.values import LinkFiles
from indexer.segments.reader import Segment

_BARE_HOST = re.compile(r"[^/?#]+")


class Links:
    """What a search needs of the link graph. Parts are read on first use. Any thread may use it."""

    def __init__(self, folder: Path, files: LinkFiles) -> None:
        self.sections = Sections(folder / files.graph)
        self.anchors = Segment(folder / files.anchors) if files.anchors else None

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
                wanted[first:end] = b"\1" * (end - first)
        elif (node := self.node_of(url)) is not None:
            wanted[node] = 1
        return self.outlinks.versions_linking(wanted).ljust(version_count, b"\0")

    def node_of(self, url: str) -> int | None:
        """The node that a URL leads to, through any redirects. None if the graph does not have it."""
        key = page_key(url)
        node = bisect_left(self._keys, key)
        return self._destinations[node] if self._keys[node : node + 1] == [key] else None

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
    def outlinks(self) -> Outlinks:
        numbers = self.sections.numbers
        try:
            return Outlinks(
                starts=numbers("starts", "Q"),
                spellings=numbers("link_spellings", "I"),
                texts=numbers("link_texts", "I"),
                version_nodes=numbers("version_nodes", "I"),
                spelling_nodes=numbers("spelling_nodes", "I"),
                destinations=self._destinations,
                text_count=len(self.texts),
            )
        except ValueError as error:
            raise IndexDamaged(f"{self.sections.path}: {error}") from None

    @cached_property
    def _keys(self) -> list[str]:
        return list(self.sections.value("keys"))

    @cached_property
    def _destinations(self) -> "array[int]":
        return self.sections.numbers("destinations", "I")
