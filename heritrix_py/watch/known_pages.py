"""Asking again for the pages that nothing links to any more, since only their site can say they are gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.crawl.work.metadata import metadata_at
from heritrix_py.watch.memory import Memory

CONTEXT = "watch/known-page"
_ASKED_FOR = 7 * 86400
"""The seconds for which an unlinked page is still watched. Without an end, a job would only ever grow."""


@dataclass(frozen=True, slots=True)
class KnownPages:
    """Offers each page from where it was last found, so that scope and hop limits judge it as they did."""

    by_source: Mapping[str, list[str]]

    @classmethod
    def from_memory(cls, memory: Memory, now: float) -> "KnownPages":
        wanted: set[str] = set()
        # Under a budget, they would take the places of pages that are linked.
        for url, page in () if memory.was_over_budget else memory.pages.items():
            if page.is_there and now - (page.unlinked or now) < _ASKED_FOR:
                wanted.update(memory.way_to(url))
        by_source = defaultdict(list)
        for url in sorted(wanted):
            if not memory.pages[url].is_listing:
                by_source[memory.pages[url].via].append(url)
        return cls(dict(by_source))

    def choose_links(self, url: str, body: bytes, charset: str | None, found: Content) -> tuple[Outlink, ...]:
        linked = {target for target, _, _ in found.outlinks}
        dropped = (each for each in self.by_source.get(url, ()) if each not in linked)
        return (*found.outlinks, *((each, Hop.LINK.value, CONTEXT) for each in dropped))


def unlinked_pages(memory: Memory, run: Run, evidence: Evidence, fetched: set[str]) -> set[str]:
    """The URLs that a run fetched only because they were known."""
    recalled = evidence.outcomes.found_in(CONTEXT)
    if not recalled:
        return set()
    unlinked = {url for url in fetched if not recalled.isdisjoint(memory.way_to(url))}
    # The frontier keeps one path to each URL, so a link that has only moved is sought in the pages' records.
    linked = list(fetched - unlinked)
    while linked and unlinked:
        reached = unlinked.intersection(_links_of(linked.pop(), run, evidence))
        unlinked -= reached
        linked += reached
    return unlinked


def rehome_stranded(memory: Memory, fetched: set[str]) -> set[str]:
    """The pages that lay behind one that is now gone. The next visit offers them from further up."""

    def is_dead_end(url: str) -> bool:
        return url in fetched and bool(memory.pages[url].checked) and not memory.pages[url].is_there

    stranded = set()
    ways = {url: list(memory.way_to(url)) for url in memory.pages.keys() - fetched}
    for url, way in ways.items():
        page, reached = memory.pages[url], [each for each in way if each in fetched]
        home = next((each for each in reached if memory.pages[each].is_there), None)
        if home and is_dead_end(reached[0]):
            stranded.add(url)
            if page.via == reached[0]:
                page.via = home
    return stranded


def _links_of(url: str, run: Run, evidence: Evidence) -> Iterator[str]:
    if found := evidence.outcomes.of(url):
        redirect, filename, offset = found.redirect, found.filename, found.metadata_offset
        if redirect:
            yield redirect
        elif filename and offset and (run.warcs_dir / filename).exists():
            outlinks = metadata_at(url, run.warcs_dir / filename, offset).content.outlinks
            yield from (target for target, _, context in outlinks if context != CONTEXT)
