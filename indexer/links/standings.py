"""The indexed pages and their hosts in order of rank. A file before format 4 lacks these, and is sorted."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, groupby
from operator import attrgetter
from typing import Literal, NamedTuple, get_args

from heritrix_py.web.urls import host_of, resolve, split, without_www
from indexer.links.columns import Column, block_names, write_column
from indexer.links.container import Frames, SectionWriter
from indexer.links.scratch import Scratch
from indexer.links.stored import StoredGraph
from indexer.links.values import NODES_IN_A_BLOCK

Measure = Literal["pagerank", "trust"]


class Host(NamedTuple):
    """The indexed pages of a host, with or without `www.`, and the sums of their ranks."""

    host: str
    pages: int
    pagerank: float
    trust: float

    def less(self, part: "Host") -> "Host":
        """Rounding must not take a sum below zero."""
        pagerank, trust = max(self.pagerank - part.pagerank, 0.0), max(self.trust - part.trust, 0.0)
        return Host(self.host, self.pages - part.pages, pagerank, trust)


def write_standings(file: SectionWriter, scratch: Scratch) -> None:
    """The file must have its ranks already."""
    stored = StoredGraph(file)
    hosts = _all_hosts(stored)
    for by in get_args(Measure):
        write_column(file, f"best_pages/{by}", "I", _sorted_pages(stored, by, scratch))
        best = sorted(hosts, key=attrgetter(by), reverse=True)
        for block, start in enumerate(range(0, len(best), NODES_IN_A_BLOCK)):
            file.add({f"best_hosts/{by}/{block}": best[start : start + NODES_IN_A_BLOCK]})


def best_pages(sections: Frames, by: Measure) -> Iterator[int]:
    """Their nodes. Of equal ranks, the first in SURT order leads."""
    if sections.has_rank_blocks:
        yield from Column[int](sections, f"best_pages/{by}", "I")
    else:
        with Scratch() as scratch:
            yield from _sorted_pages(StoredGraph(sections), by, scratch)


def best_hosts(sections: Frames, by: Measure) -> Iterable[Host]:
    if sections.has_rank_blocks:
        blocks = map(sections.value, block_names(sections, f"best_hosts/{by}"))
        return map(Host._make, chain.from_iterable(blocks))
    return sorted(_all_hosts(StoredGraph(sections)), key=attrgetter(by), reverse=True)


def hosts_of(pages: Iterable[tuple[str, float, float]]) -> dict[str, Host]:
    """Sum up (URL, PageRank, trust). In SURT order, a host's name is worked out once for many pages."""
    hosts: dict[str, Host] = {}
    for start, neighbours in groupby(pages, lambda page: page[0].split("/", 3)[:3]):
        name = _site_of("/".join(start))
        _, number, pagerank, trust = hosts.get(name) or Host(name, 0, 0, 0)
        for _, own_rank, own_trust in neighbours:
            number, pagerank, trust = number + 1, pagerank + own_rank, trust + own_trust
        hosts[name] = Host(name, number, pagerank, trust)
    return hosts


def _all_hosts(stored: StoredGraph) -> list[Host]:
    nodes = zip(chain.from_iterable(stored.url_blocks()), stored.pagerank, stored.trust, strict=True)
    return list(hosts_of(compress(nodes, stored.is_page)).values())


def _sorted_pages(stored: StoredGraph, by: Measure, scratch: Scratch) -> Iterator[int]:
    # Ranks are never negative, so they sort as their bits do.
    bits = memoryview(array("d", stored.trust if by == "trust" else stored.pagerank)).cast("B").cast("Q")
    sorter = scratch.sorter()
    for node in compress(count(), stored.is_page):
        sorter.add(*divmod((1 << 63) - bits[node], 1 << 32), node)
    return (node for _, _, node in sorter)


def _site_of(url: str) -> str:
    """The host and port. Old archives hold URLs that no browser would accept."""
    resolved = resolve(url)
    return without_www(split(resolved).authority if resolved else host_of(url))
