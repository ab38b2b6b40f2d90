"""Index the words on each page's inlinks, as a segment."""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.links.edges import weightiest_texts
from indexer.links.nodes import Nodes
from indexer.links.scratch import Strings
from indexer.links.signals import MOST_ANCHORS, anchor_text
from indexer.links.sorting import Sorter
from indexer.links.values import NO_NODE
from indexer.segments.builder import SegmentBuilder
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment
from indexer.store.files import new_file_name

SUFFIX = ".anchors"


def anchor_texts(
    links: Sorter, texts: Strings, nodes: Nodes, version_nodes: "array[int]"
) -> Iterator[tuple[int, str]]:
    """Each version that has incoming words, and those words. `links` holds (target, text, source)."""
    # A node's versions form a chain.
    latest, earlier = array("I", [NO_NODE]) * len(nodes.kinds), array("I", version_nodes)
    for version, node in enumerate(version_nodes):
        if node != NO_NODE:
            earlier[version], latest[node] = latest[node], version
    for node, best in weightiest_texts(links, nodes.hosts, nodes.host_pages, MOST_ANCHORS):
        if text := anchor_text([(texts[number], weight) for number, weight in best]):
            version = latest[node]
            while version != NO_NODE:
                yield version, text
                version = earlier[version]


def write_anchors(folder: Path, texts: Iterable[tuple[int, str]], most_bytes: int) -> str | None:
    """Returns the segment's name, or None if there are no texts."""
    parts: list[Path] = []
    builder = SegmentBuilder()

    def write() -> None:
        parts.append(folder / new_file_name(SUFFIX))
        builder.write(parts[-1])

    for version, text in texts:
        if len(builder) and builder.memory >= most_bytes:
            write()
            builder = SegmentBuilder()
        builder.add(version, text)
    if not len(builder):
        return None
    write()
    if len(parts) == 1:
        return parts[0].name
    builder, name = SegmentBuilder(), new_file_name(SUFFIX)
    merge_segments(list(map(Segment, parts)), folder / name)
    for part in parts:
        part.unlink()
    return name
