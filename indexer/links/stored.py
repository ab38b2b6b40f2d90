"""The parts of a link file, read a sheet or a block at a time. Format 1 is one sheet and one block."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from indexer.errors import IndexDamaged
from indexer.links.columns import Column
from indexer.links.container import Frames
from indexer.links.edges import Outlinks, looked_up
from indexer.links.mentions import sheets_mentioning
from indexer.links.values import NODES_IN_A_BLOCK, Kind

_FORMAT_1_NAMES = {"link_names": "link_spellings", "name_nodes": "spelling_nodes"}


class StoredGraph:
    """Any thread may use it."""

    def __init__(self, sections: Frames) -> None:
        self._sections = sections
        self._is_whole = sections.format == 1
        self._block_size = 1 << 32 if self._is_whole else NODES_IN_A_BLOCK
        self._block = lru_cache(8)(sections.value)
        self.pagerank = Column[float](sections, "pagerank", "d")
        self.trust = Column[float](sections, "trust", "d")
        self.incoming = Column[int](sections, "incoming", "I")

    @cached_property
    def kinds(self) -> "array[int]":
        return self._sections.numbers("kinds", "B")

    @cached_property
    def is_page(self) -> bytes:
        """For each node, whether the index has its text."""
        return bytes(self.kinds).translate(bytes(kind == Kind.PAGE for kind in range(256)))

    @cached_property
    def destinations(self) -> "array[int]":
        return self._sections.numbers("destinations", "I")

    @cached_property
    def version_nodes(self) -> "array[int]":
        return self._sections.numbers("version_nodes", "I")

    @cached_property
    def sheets(self) -> range:
        return range(1 if self._is_whole else self._sections.value("sheets"))

    def sheets_for(self, wanted: bytes | bytearray) -> Sequence[int]:
        """The sheets that may link to a node whose byte is set. Before format 3, any may."""
        return sheets_mentioning(self._sections, wanted) if self._sections.format > 2 else self.sheets

    def sheets_of(self, versions: bytes) -> Iterator[int]:
        """The sheets that hold a version whose byte is 1. Each such version must have a node."""
        version = versions.find(1)
        while version >= 0:
            sheet = bisect_left(self.sheets, version, key=lambda sheet: self.versions(sheet)[-1])
            yield sheet
            version = versions.find(1, self.versions(sheet)[-1] + 1)

    def first_node_from(self, key: str) -> int:
        """The first node whose key is not below `key`, or else the number of nodes."""
        if not (blocks := bisect_right(self._first_keys, key)):
            return 0
        return (blocks - 1) * self._block_size + bisect_left(self._block(self._name("keys", blocks - 1)), key)

    def key(self, node: int) -> str:
        return self._string("keys", node)

    def url(self, node: int) -> str:
        return self._string("urls", node)

    def url_blocks(self) -> Iterator[list[str]]:
        return (self._block(self._name("urls", block)) for block in range(len(self._first_keys)))

    def versions(self, sheet: int) -> "array[int]":
        """The version ID of each of a sheet's rows."""
        return (
            array("I", range(len(self.version_nodes))) if self._is_whole else self.numbers("versions", sheet)
        )

    def numbers(self, part: str, sheet: int, kind: str = "I") -> "array[Any]":
        return self._sections.numbers(self._name(part, sheet), kind)

    def texts(self, sheet: int) -> list[str]:
        return list(self._sections.value(self._name("texts", sheet)))

    def outlinks(self, sheet: int, version_nodes: "array[int]") -> Outlinks:
        try:
            return Outlinks(
                sources=looked_up(version_nodes, self.versions(sheet)),
                starts=self.numbers("starts", sheet, "Q"),
                names=self.numbers("link_names", sheet),
                name_nodes=self.numbers("name_nodes", sheet),
                destinations=self.destinations,
            )
        except ValueError as error:
            raise IndexDamaged(f"{self._sections.path}: {error}") from None

    @cached_property
    def _first_keys(self) -> list[str]:
        return [""] if self._is_whole else list(self._sections.value("first_keys"))

    def _string(self, part: str, node: int) -> str:
        block, place = divmod(node, self._block_size)
        return str(self._block(self._name(part, block))[place])

    def _name(self, part: str, number: int) -> str:
        return _FORMAT_1_NAMES.get(part, part) if self._is_whole else f"{part}/{number}"
