"""Number the graph's nodes. They are in the order of their keys, however the index was built up."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

from heritrix_py.web.urls import host_of
from indexer.links.keys import host_key, page_key
from indexer.links.values import Kind

MOST_REDIRECTS = 20


class Nodes:
    """The pages, the URLs that they link to, and the redirects that lead to either."""

    def __init__(
        self, pages: Iterable[str], spellings: Sequence[str], redirects: Mapping[str, list[str]]
    ) -> None:
        self._keys_by_url: dict[str, str] = {}
        captured = self._plainest(pages)
        steps = self._steps(redirects, captured)
        ends = {key: _end_of(key, steps) for key in steps}
        named = self._plainest([*spellings, *redirects, *(target for _, target in redirects.values())])
        reached = captured.keys() | {ends.get(key, key) for key in map(self._key, spellings)}
        self.keys = sorted(reached | {key for key, end in ends.items() if end in reached})
        self._numbers = {key: number for number, key in enumerate(self.keys)}
        self.urls = [captured.get(key) or named[key] for key in self.keys]
        self.destinations = array("I", (self._numbers[ends.get(key, key)] for key in self.keys))
        self.kinds = bytearray(
            Kind.PAGE if key in captured else Kind.LINKED if key in reached else Kind.REDIRECT
            for key in self.keys
        )

    def number_of(self, url: str) -> int:
        """The node of one of the pages or spellings."""
        return self._numbers[self._key(url)]

    def hosts(self) -> tuple["array[int]", "array[int]"]:
        """Each node's host as a number, and each host's count of pages."""
        numbers: dict[str, int] = {}
        hosts = array("I", (numbers.setdefault(host_key(key), len(numbers)) for key in self.keys))
        pages = array("I", [0]) * len(numbers)
        for host, kind in zip(hosts, self.kinds, strict=True):
            pages[host] += kind == Kind.PAGE
        return hosts, pages

    def trusted(self, seeds: Iterable[str], outside_hosts: Iterable[str]) -> bytearray:
        """Mark the seeds, and the entry pages of outside archives' sites. With no seed, of all sites."""
        marks = bytearray(len(self.keys))
        for key in map(self._key, seeds):
            if (
                key in self._numbers
                and self.kinds[node := self.destinations[self._numbers[key]]] == Kind.PAGE
            ):
                marks[node] = 1
        has_seeds, outside = any(marks), set(outside_hosts)
        for node in self._entry_pages():
            if not has_seeds or host_of(self.urls[node]) in outside:
                marks[node] = 1
        return marks

    def _entry_pages(self) -> list[int]:
        """Each host's page that is nearest to its root."""
        best: dict[str, tuple[int, int, int]] = {}
        for node, key in enumerate(self.keys):
            if self.kinds[node] == Kind.PAGE:
                host, standing = host_key(key), (key.count("/"), len(key), node)
                best[host] = min(standing, best.get(host, standing))
        return [node for _, _, node in best.values()]

    def _key(self, url: str) -> str:
        if url not in self._keys_by_url:
            self._keys_by_url[url] = page_key(url)
        return self._keys_by_url[url]

    def _plainest(self, urls: Iterable[str]) -> dict[str, str]:
        """For each key, the shortest of its spellings."""
        chosen: dict[str, str] = {}
        for url in sorted(set(urls), key=lambda url: (len(url), url)):
            chosen.setdefault(self._key(url), url)
        return chosen

    def _steps(self, redirects: Mapping[str, list[str]], captured: Mapping[str, str]) -> dict[str, str]:
        """Where each key's latest redirect leads. A URL that was ever captured as a page keeps its links."""
        oldest_first = sorted(redirects, key=redirects.__getitem__)
        pairs = ((self._key(url), self._key(redirects[url][1])) for url in oldest_first)
        return {source: target for source, target in pairs if source != target and source not in captured}


def _end_of(start: str, steps: Mapping[str, str]) -> str:
    """Where redirects lead. A loop, or a chain that no browser would follow, leads nowhere else."""
    key = start
    for _ in range(MOST_REDIRECTS):
        key = steps[key]
        if key not in steps:
            return key
    return start
