"""The link graph as people are shown it."""

import heapq
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, filterfalse, islice
from operator import attrgetter
from typing import NamedTuple

from indexer.links.reader import Links
from indexer.links.scratch import Scratch, Strings
from indexer.links.standings import Host, Measure, best_hosts, best_pages, hosts_of
from indexer.links.values import Kind

_PAGES_AT_HAND = 1 << 14


class Page(NamedTuple):
    """A node. `inlinks` counts the pages that link to it, and `indexed` says that the index has its text."""

    url: str
    indexed: bool
    inlinks: int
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
        links = self._links
        best = list(islice(filterfalse(links.hides, best_pages(links.sections, by)), min(limit, sys.maxsize)))
        # In the order of the nodes, each block of URLs is read once.
        urls = {node: links.stored.url(node) for node in sorted(best)}
        return [self._page(node, urls[node]) for node in best]

    def top_hosts(self, by: Measure, limit: int) -> list[Host]:
        """The best of the hosts that have indexed pages."""
        links, stored = self._links, self._links.stored
        hidden = hosts_of(
            (stored.url(node), stored.pagerank[node], stored.trust[node]) for node in links.hidden_pages()
        )
        # Only the hosts with hidden pages can fall, so no later one can rise into the list.
        best = islice(best_hosts(links.sections, by), min(limit + len(hidden), sys.maxsize))
        shown = (host.less(hidden[host.host]) if host.host in hidden else host for host in best)
        return heapq.nlargest(limit, (host for host in shown if host.pages), key=attrgetter(by))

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
        is_in_graph = kind == Kind.PAGE or (kind == Kind.LINKED and self._links.incoming(node) > 0)
        return is_in_graph and not self._links.hides(node)

    def _page(self, node: int, url: str) -> Page:
        stored = self._links.stored
        indexed = stored.kinds[node] == Kind.PAGE
        return Page(url, indexed, self._links.incoming(node), stored.pagerank[node], stored.trust[node])
