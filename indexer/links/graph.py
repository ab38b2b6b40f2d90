"""The link graph as people are shown it."""

import heapq
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple

from heritrix_py.web.urls import host_of, resolve, split, without_www
from indexer.links.reader import Links
from indexer.links.values import Kind

Measure = Literal["pagerank", "trust"]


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
        return None if node is None else self._pages[node]

    def links_to(self, url: str) -> list[Link]:
        """A page's inlinks, those from the highest PageRank first."""
        node = self._node_of(url)
        found = [] if node is None else self._links_to(node)
        return sorted(found, key=lambda link: (-link.source.pagerank, link.source.url))

    def pages(self) -> Iterator[Page]:
        """Every node, in SURT order."""
        return iter(self._pages.values())

    def links(self) -> Iterator[Link]:
        """Every edge, in the SURT order of its target and then of its source."""
        for node in self._pages:
            yield from self._links_to(node)

    def top_pages(self, by: Measure, limit: int) -> list[Page]:
        """The best of the indexed pages."""
        return heapq.nlargest(limit, (page for page in self.pages() if page.indexed), key=attrgetter(by))

    def top_hosts(self, by: Measure, limit: int) -> list[Host]:
        """The best of the hosts that have indexed pages."""
        grouped: dict[str, list[Page]] = {}
        for page in self.pages():
            if page.indexed:
                grouped.setdefault(_site_of(page.url), []).append(page)
        hosts = (
            Host(name, len(pages), sum(page.pagerank for page in pages), sum(page.trust for page in pages))
            for name, pages in grouped.items()
        )
        return heapq.nlargest(limit, hosts, key=attrgetter(by))

    def _node_of(self, url: str) -> int | None:
        node = self._links.node_of(url)
        return node if node in self._pages else None

    def _links_to(self, node: int) -> Iterator[Link]:
        pages, texts = self._pages, self._links.texts
        for source, pairs in groupby(self._links.inlinks.of(node), key=itemgetter(0)):
            if source in pages:
                anchors = {texts[text].strip() for _, text in pairs} - {""}
                yield Link(pages[source], pages[node], sorted(anchors))

    @cached_property
    def _pages(self) -> dict[int, Page]:
        """The nodes that may be shown. Nothing else here reads their URLs."""
        sections = self._links.sections
        rows = zip(
            sections.value("urls"),
            sections.numbers("kinds", "B"),
            self._links.incoming(),
            sections.numbers("pagerank", "d"),
            sections.numbers("trust", "d"),
            strict=True,
        )
        return {
            node: Page(url, kind == Kind.PAGE, inlinks, pagerank, trust)
            for node, (url, kind, inlinks, pagerank, trust) in enumerate(rows)
            if (kind == Kind.PAGE or (kind == Kind.LINKED and inlinks)) and not self._links.hides(node)
        }


def _site_of(url: str) -> str:
    """The host and port. Old archives hold URLs that no browser would accept."""
    resolved = resolve(url)
    return without_www(split(resolved).authority if resolved else host_of(url))
