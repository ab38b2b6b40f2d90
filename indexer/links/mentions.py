"""Which sheets name which nodes, so that a look-up of one page's inlinks reads few of them.

    mentions/N   pairs of numbers: a run of the nodes of block N, and a sheet that names one of them

A sheet that names a redirect also names the node where that ends.
"""

from array import array
from itertools import groupby
from typing import TYPE_CHECKING

from indexer.links.container import Frames, SectionWriter
from indexer.links.edges import looked_up
from indexer.links.values import NODES_IN_A_BLOCK, NODES_IN_A_RUN

if TYPE_CHECKING:
    from indexer.links.scratch import Scratch

_RUNS_IN_A_BLOCK = NODES_IN_A_BLOCK // NODES_IN_A_RUN


def write_mentions(file: SectionWriter, sheets: int, destinations: "array[int]", scratch: "Scratch") -> None:
    """The file must have each sheet's nodes already."""
    mentions = scratch.sorter()
    for sheet in range(sheets):
        nodes = file.numbers(f"name_nodes/{sheet}", "I")
        for run in {node // NODES_IN_A_RUN for node in {*nodes, *looked_up(destinations, nodes)}}:
            mentions.add(run // _RUNS_IN_A_BLOCK, run, sheet)
    for block, rows in groupby(mentions, lambda row: row[0]):
        file.add({f"mentions/{block}": array("I", (number for row in rows for number in row[1:]))})


def sheets_mentioning(sections: Frames, wanted: bytes | bytearray) -> list[int]:
    """The sheets that name a node whose byte is 1, or one of its neighbours. Ascending."""
    sheets: set[int] = set()
    node = wanted.find(1)
    while node >= 0:
        block = node // NODES_IN_A_BLOCK
        if f"mentions/{block}" in sections:
            pairs = sections.numbers(f"mentions/{block}", "I")
            for run, sheet in zip(pairs[::2], pairs[1::2], strict=True):
                if wanted.find(1, run * NODES_IN_A_RUN, (run + 1) * NODES_IN_A_RUN) >= 0:
                    sheets.add(sheet)
        node = wanted.find(1, (block + 1) * NODES_IN_A_BLOCK)
    return sorted(sheets)
