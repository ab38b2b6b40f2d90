"""The link graph as people are shown it."""

import heapq
from array import array
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, compress, count, groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from heritrix_py.web.urls import host_of, resolve, split, without_www
from indexer.links.reader import Links
from indexer.links.scratch import Scratch, Strings
from indexer.links.values import Kind

Measure = Literal["pagerank", "trust"]

LEADERS = 100
"""The link file lists this many of the best pages and hosts. A longer list takes a pass over all nodes."""

_PAGES_AT_HAND = 1 << 14


class Page(NamedTuple):
    """A node. `inlinks` counts the pages that link to it, and `indexed` says that the index has its text."""

    url: str
    indexed: bool
    inlinks: int
    pagerank: float
    trust: float


class Host(NamedTuple):
    """The indexed pages of a host, with or without `www.`, and the sums of their ranks."""

    host: str
    pages: int
    pagerank: float
    trust: float


class Link(NamedTuple):
    """All the links from one page to another, and their different texts."""

    source: Page
    target: Page
    anchors: list[str]


class Graph:
    """A node that its `Links` hides appears in no answer."""

    def __init__(self, links: Links) -> None:
        self._links = links

    def page(self, url: str) -> Page | None:
        """The node that a URL leads to, through any redirects."""
        node = self._node_of(url)
        return None if node is None else self._page(node, self._links.stored.url(node))

    def links_to(self, url: str, limit: int | None = None) -> list[Link]:
        """A page's inlinks, those from the highest PageRank first."""
        if (node := self._node_of(url)) is None:
            return []
        stored = self._links.stored
        wanted = bytearray(len(stored.kinds))
        wanted[node] = 1
        found = self._links_to(wanted, stored.url)
        most = len(wanted) if limit is None else limit
        return heapq.nsmallest(most, found, key=lambda link: (-link.source.pagerank, link.source.url))

    def pages(self) -> Iterator[Page]:
        """Every node, in SURT order."""
        urls = chain.from_iterable(self._links.stored.url_blocks())
        return (self._page(node, url) for node, url in enumerate(urls) if self._shows(node))

    def links(self) -> Iterator[Link]:
        """Every edge, in the SURT order of its target and then of its source."""
        stored = self._links.stored
        with Scratch() as scratch:
            urls = Strings(scratch)
            for block in stored.url_blocks():
                urls.extend(block)
            yield from self._links_to(bytes(map(self._shows, range(urls.count))), urls.__getitem__)

    def top_pages(self, by: Measure, limit: int) -> list[Page]:
        """The best of the indexed pages."""
        if (rows := self._listed(f"top_pages/{by}", limit)) is not None:
            return list(map(Page._make, rows))
        ranks = self._ranks[by == "trust"]
        best = heapq.nlargest(limit, compress(count(), self._links.shown_pages), key=ranks.__getitem__)
        return [self._page(node, self._links.stored.url(node)) for node in best]

    def top_hosts(self, by: Measure, limit: int) -> list[Host]:
        """The best of the hosts that have indexed pages."""
        if (rows := self._listed(f"top_hosts/{by}", limit)) is not None:
            return list(map(Host._make, rows))
        return heapq.nlargest(limit, self._hosts, key=attrgetter(by))

    def leaders(self) -> dict[str, list[Page] | list[Host]]:
        """The sections from which `top_pages` and `top_hosts` answer."""
        sections: dict[str, list[Page] | list[Host]] = {}
        for by in get_args(Measure):
            sections[f"top_pages/{by}"] = self.top_pages(by, LEADERS)
            sections[f"top_hosts/{by}"] = self.top_hosts(by, LEADERS)
        return sections

    def _listed(self, section: str, limit: int) -> list[list[Any]] | None:
        """None if the file has no such list, or it doesn't serve."""
        sections = self._links.sections
        serves = self._links.is_whole and limit <= LEADERS and section in sections
        return sections.value(section)[:limit] if serves else None

    @cached_property
    def _hosts(self) -> list[Host]:
        hosts: dict[str, Host] = {}
        rows = compress(
            zip(chain.from_iterable(self._links.stored.url_blocks()), *self._ranks, strict=True),
            self._links.shown_pages,
        )
        # Nodes are in SURT order, so a host's name is worked out once for many pages.
        for start, neighbours in groupby(rows, lambda row: row[0].split("/", 3)[:3]):
            name = _site_of("/".join(start))
            _, pages, pagerank, trust = hosts.get(name) or Host(name, 0, 0, 0)
            for _, own_rank, own_trust in neighbours:
                pages, pagerank, trust = pages + 1, pagerank + own_rank, trust + own_trust
            hosts[name] = Host(name, pages, pagerank, trust)
        return list(hosts.values())

    def _node_of(self, url: str) -> int | None:
        node = self._links.node_of(url)
        return node if node is not None and self._shows(node) else None

    def _links_to(self, wanted: bytes | bytearray, url_of: Callable[[int], str]) -> Iterator[Link]:
        @lru_cache(_PAGES_AT_HAND)
        def shown(node: int) -> Page | None:
            return self._page(node, url_of(node)) if self._shows(node) else None

        for target, source, texts in self._links.inlinks(wanted):
            if (start := shown(source)) and (end := shown(target)):
                yield Link(start, end, sorted(set(map(str.strip, texts)) - {""}))

    def _shows(self, node: int) -> bool:
        kind = self._links.stored.kinds[node]
        is_in_graph = kind == Kind.PAGE or (kind == Kind.LINKED and self._incoming[node] > 0)
        return is_in_graph and not self._links.hides(node)

    def _page(self, node: int, url: str) -> Page:
        pagerank, trust = self._ranks
        indexed = self._links.stored.kinds[node] == Kind.PAGE
        return Page(url, indexed, self._incoming[node], pagerank[node], trust[node])

    @cached_property
    def _incoming(self) -> "array[int]":
        return self._links.incoming()

    @cached_property
    def _ranks(self) -> tuple["array[float]", "array[float]"]:
        return self._links.sections.numbers("pagerank", "d"), self._links.sections.numbers("trust", "d")


def _site_of(url: str) -> str:
    """The host and port. Old archives hold URLs that no browser would accept."""
    resolved = resolve(url)
    return without_www(split(resolved).authority if resolved else host_of(url))
