"""What the link inverter is given, and what it returns."""

from enum import IntEnum
from typing import NamedTuple

from indexer.store.packs import TextLocation

NO_NODE = 0xFFFFFFFF
"""The node of a version ID that has no capture."""
NO_TEXT = 0xFFFFFFFF
"""The text of a link that has no words."""
NODES_IN_A_BLOCK = 1024
"""The nodes' keys and URLs are stored in blocks."""
NODES_IN_A_RUN = 16
"""For each run of neighbouring nodes, the file says which sheets name any of them."""


class Kind(IntEnum):
    """What a node of the graph is."""

    REDIRECT = 0
    """Only another name: links to it count for where it leads."""
    LINKED = 1
    """A URL that pages link to, and that has no text in the index."""
    PAGE = 2


class LinkSource(NamedTuple):
    """A version that has a capture."""

    version: int
    url: str
    text: TextLocation


class LinkFiles(NamedTuple):
    """The names of a commit's immutable link files, in the edition's folder."""

    graph: str
    anchors: str | None
    """A segment of each version's incoming anchors. None if no page has any."""
