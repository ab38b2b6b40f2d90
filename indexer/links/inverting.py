"""Invert the links of a whole index, at the end of a build. Whatever grows with the links is on disk."""

from array import array
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import IO

from heritrix_py.archive.collection import Collection
from indexer.errors import IndexDamaged
from indexer.links.anchors import anchor_texts, write_anchors
from indexer.links.columns import write_column
from indexer.links.container import FORMAT, SUFFIX, Sections, SectionWriter
from indexer.links.edges import Outlinks, count_edges, looked_up, marks_for, ranks, sifted
from indexer.links.gathering import Gatherer, RunTasks, run_here
from indexer.links.mentions import write_mentions
from indexer.links.nodes import Nodes
from indexer.links.numbering import Numbering
from indexer.links.reader import open_links
from indexer.links.scratch import BUDGET, Scratch, Strings, mapped
from indexer.links.signals import version_priors
from indexer.links.standings import write_standings
from indexer.links.surroundings import Survey, seeds_of
from indexer.links.values import NO_NODE, Kind, LinkFiles, LinkSource
from indexer.segments.errors import DamagedSegment
from indexer.segments.reader import Segment
from indexer.store.files import new_file_name

DAMPING = 0.85

_ANCHOR_BYTES_FOR_A_LINK = 64
"""The anchors' segment is built in parts, of this many bytes for each link of the budget."""


def invert_links(
    collection: Collection,
    folder: Path,
    sources: Iterable[LinkSource],
    version_count: int,
    previous: LinkFiles | None = None,
    *,
    withheld: bytes = b"",
    run: RunTasks = run_here,
    side_by_side: bool = False,
    budget: int = BUDGET,
) -> LinkFiles:
    """Write the link files for the versions that have a capture. Their IDs ascend, below `version_count`.

    `previous` spares reading what it has read, and is returned if it is still right. If it is damaged or of
    format 1, the files are made anew from the packs. `side_by_side` allows the use of a second core.

    A version whose byte in `withheld` is set stays in the graph, but gives no rank and no anchor to any page.
    """
    old = _intact(folder, previous) if previous else None
    with Scratch(folder, budget) as scratch:
        gatherer = Gatherer(folder, sources, old, scratch, run)
        survey, seeds = Survey(collection, old, scratch), seeds_of(collection)
        inputs = version_count, [group.digest for group in gatherer.groups], survey.digest(), seeds
        fingerprint = sha256(ascii(inputs).encode() + (withheld if 1 in withheld else b"")).hexdigest()
        if previous and old and old.format == FORMAT and old.value("fingerprint") == fingerprint:
            return previous

        name = new_file_name(SUFFIX)
        file = SectionWriter(scratch.enter_context((folder / name).open("x+b")))
        sheets = gatherer.write(file)
        del gatherer, old
        survey.write(file)
        with Scratch(folder, budget) as for_nodes:
            nodes = Nodes(file, sheets, survey, seeds, for_nodes)
        file.add({"fingerprint": fingerprint, "kinds": nodes.kinds, "destinations": nodes.destinations})
        with Scratch(folder, budget) as for_mentions:
            write_mentions(file, sheets, nodes.destinations, for_mentions)
        anchors = _Inversion(folder, file, sheets, nodes, version_count, withheld, scratch).run(side_by_side)
        del nodes
        with Scratch(folder, budget) as for_standings:
            write_standings(file, for_standings)
        file.finish()
    return LinkFiles(name, anchors)


def is_usable(folder: Path, files: LinkFiles) -> bool:
    """Whether the files open, and have the present format. Their contents are not checked."""
    try:
        return open_links(folder, files).sections.format == FORMAT
    except (IndexDamaged, DamagedSegment):
        return False


def _intact(folder: Path, files: LinkFiles) -> Sections | None:
    try:
        sections = Sections(folder / files.graph)
        sections.verify()
        if files.anchors:
            Segment(folder / files.anchors).verify()
    except (IndexDamaged, DamagedSegment):
        return None
    return sections if sections.format > 1 else None


class _Inversion:
    """Sorts the links by target twice: with sources for the ranks, and with texts for the anchors."""

    def __init__(
        self,
        folder: Path,
        file: SectionWriter,
        sheets: int,
        nodes: Nodes,
        version_count: int,
        withheld: bytes,
        scratch: Scratch,
    ) -> None:
        self._folder, self._file, self._scratch = folder, file, scratch
        self._sheets, self._nodes = sheets, nodes
        self._version_nodes = array("I", [NO_NODE]) * version_count
        for sheet in range(sheets):
            for version, node in zip(
                file.numbers(f"versions/{sheet}", "I"), self._sources(sheet), strict=True
            ):
                self._version_nodes[version] = node
        self._has_withheld = 1 in withheld
        self._shown_nodes = sifted(self._version_nodes, withheld, False)
        self._is_page = bytes(marks_for(self._shown_nodes, len(nodes.kinds)))
        for node in (
            set(sifted(self._version_nodes, withheld, True)) - {NO_NODE} if self._has_withheld else ()
        ):
            if not self._is_page[node]:
                nodes.host_pages[nodes.hosts[node]] -= 1

    def run(self, side_by_side: bool) -> str | None:
        """Add the ranks to the file, and return the name of the anchors' segment."""
        sources = self._scratch.file()
        incoming, outgoing = self._count_edges(self._shown_nodes, sources)
        rank_from = partial(ranks, mapped(sources).cast("I"), incoming, outgoing, damping=DAMPING)
        restarts = self._nodes.kinds, self._nodes.trusted
        if self._has_withheld:
            # A withheld page is no more than a URL that others may link to.
            known = bytes(
                kind != Kind.REDIRECT and bool(page or links)
                for kind, page, links in zip(self._nodes.kinds, self._is_page, incoming, strict=True)
            )
            trusted = bytes(map(min, self._nodes.trusted, self._is_page))
            restarts = (
                bytearray(known if 1 in known else self._nodes.kinds),
                bytearray(trusted) if 1 in trusted else restarts[1],
            )
            # Readers take from these the links of whatever is withheld when they read.
            incoming = self._count_edges(self._version_nodes, None)[0]
        with ThreadPoolExecutor(1, thread_name_prefix="ranks") as beside:
            both = (beside.map if side_by_side else map)(rank_from, restarts)
            anchors = self._write_anchors()
            pagerank, trust = both
        self._file.add({"version_nodes": self._version_nodes})
        write_column(self._file, "incoming", "I", incoming)
        write_column(self._file, "pagerank", "d", pagerank)
        write_column(self._file, "trust", "d", trust)
        self._file.add({"priors": version_priors(self._shown_nodes, pagerank, outgoing, self._is_page)})
        return anchors

    def _count_edges(
        self, version_nodes: "array[int]", sources: IO[bytes] | None
    ) -> "tuple[array[int], array[int]]":
        with Scratch(self._folder, self._scratch.budget) as scratch:
            edges = scratch.sorter()
            for outlinks in self._outlinks(version_nodes):
                outlinks.add_edges(edges)
            return count_edges(edges, len(self._is_page), sources)

    def _write_anchors(self) -> str | None:
        numbering, texts, links = Numbering(self._scratch), Strings(self._scratch), self._scratch.sorter()
        for sheet in range(self._sheets):
            numbering.add(self._file.value(f"texts/{sheet}"))
        for strings, _ in numbering.parts():
            texts.extend(strings)
        for sheet, outlinks in enumerate(self._outlinks(self._shown_nodes)):
            numbers = looked_up(numbering.numbers(sheet), self._file.numbers(f"link_texts/{sheet}", "I"))
            outlinks.add_texts(links, numbers, self._is_page, by_text=True)
        by_version = anchor_texts(links, texts, self._nodes, self._shown_nodes)
        return write_anchors(self._folder, by_version, _ANCHOR_BYTES_FOR_A_LINK * self._scratch.budget)

    def _sources(self, sheet: int) -> "array[int]":
        return looked_up(
            self._file.numbers(f"name_nodes/{sheet}", "I"), self._file.numbers(f"own/{sheet}", "I")
        )

    def _outlinks(self, version_nodes: "array[int]") -> Iterator[Outlinks]:
        for sheet in range(self._sheets):
            yield Outlinks(
                sources=looked_up(version_nodes, self._file.numbers(f"versions/{sheet}", "I")),
                starts=self._file.numbers(f"starts/{sheet}", "Q"),
                names=self._file.numbers(f"link_names/{sheet}", "I"),
                name_nodes=self._file.numbers(f"name_nodes/{sheet}", "I"),
                destinations=self._nodes.destinations,
            )
