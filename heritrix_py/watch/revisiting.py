"""Which pages a run may leave to rest: the longer one has been the same, the less often it is fetched."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.scope.rules import Verdict
from heritrix_py.watch.changes.rounds import has_answered, site_of
from heritrix_py.watch.known_pages import rehome_stranded, unlinked_pages
from heritrix_py.watch.memory import Memory, Page
from heritrix_py.web.media import is_html, is_json, is_xml

RULE_NAME = "watch-resting"
_SETTLED_AFTER = 3600.0
"""No page rests before it has been the same for this long."""
_SHARE_OF_CALM = 0.1
"""A page rests for this share of the time for which it has been the same."""
_AT_ONCE = 120.0
"""Whoever runs a watch again so soon is looking for something, so nothing rests."""


@dataclass(frozen=True, slots=True)
class Resting:
    """A scope rule that leaves out the pages that are not due."""

    urls: frozenset[str]
    name: str = RULE_NAME

    def decide(self, candidate: Candidate) -> Verdict:
        is_needed = candidate.is_seed or candidate.is_seed_redirect or candidate.is_requisite
        return Verdict.REJECT if candidate.url in self.urls and not is_needed else Verdict.ABSTAIN


def resting_pages(memory: Memory, now: float, every: float | None, max_rest: float) -> frozenset[str]:
    """The URLs that can wait for the next run. Without `every`, runs are taken to keep their spacing."""
    gap = now - memory.last_visit
    next_run = now + (every or gap)
    # Only a full run finds what a resting page has begun to link to. Under a budget, a resting page's
    # place would go to one never seen, which would pass for new.
    needs_full_run = next_run >= memory.last_full_visit + max_rest or memory.was_over_budget
    if needs_full_run or gap < 0 or (every is None and gap < _AT_ONCE):
        return frozenset()
    needed: set[str] = set()
    for url, page in memory.pages.items():
        calm = page.checked - page.changed
        rest = min(calm * _SHARE_OF_CALM, max_rest) if calm >= _SETTLED_AFTER else 0
        if page.is_listing or next_run > page.checked + rest:
            needed.update(memory.way_to(url))
    return frozenset(memory.pages.keys() - needed)


@dataclass(frozen=True, slots=True)
class Coverage:
    """What a run reached. `found` counts each site's pages, with those that rested or lay behind them."""

    found: Counter[str]
    resting: int
    is_stale: bool
    """A sitemap or feed has a new date for a page that rested."""


def learn(memory: Memory, run: Run, changed: Collection[str], down: Collection[str], now: float) -> Coverage:
    """Enter a run into the memory."""
    with Evidence(run) as evidence:
        fetched = _enter_fetches(memory, evidence, changed, now)
        unlinked = unlinked_pages(memory, run, evidence, fetched)
        rested = evidence.outcomes.listed_dates(RULE_NAME)
        memory.was_over_budget = evidence.outcomes.count(State.OVER_BUDGET) > 0
    for url in fetched:
        page = memory.pages[url]
        page.unlinked = (page.unlinked or now) if url in unlinked else 0.0
    is_stale = False
    for url, listed in rested.items():
        if (known := memory.pages.get(url)) and listed is not None and listed != known.listed:
            known.checked, is_stale = 0.0, True
    behind = {
        url for url in memory.pages.keys() - fetched if not rested.keys().isdisjoint(memory.way_to(url))
    }
    pages = (memory.pages[url] for url in fetched | behind)
    found = Counter(page.site for page in pages if page.is_there and not page.unlinked)
    memory.last_visit = now
    if not rested:
        memory.last_full_visit = min((memory.pages[url].checked or now for url in fetched), default=now)
        kept = fetched | rehome_stranded(memory, fetched)
        memory.pages = {url: p for url, p in memory.pages.items() if url in kept or p.site in down}
    return Coverage(found, len(behind), is_stale)


def _enter_fetches(memory: Memory, evidence: Evidence, changed: Collection[str], now: float) -> set[str]:
    rows = evidence.outcomes.fetches()
    fetched = set()
    for url, via, seed, hop, status, media_type, fetched_at, listed in rows:
        is_data = not is_html(media_type) and (is_xml(media_type) or is_json(media_type))
        is_requisite = hop in (Hop.EMBED, Hop.GUESS)
        if is_requisite and not is_html(media_type) and not is_data:
            continue
        fetched.add(url)
        when, earlier = fetched_at or now, memory.pages.get(url)
        memory.pages[url] = Page(
            via,
            site_of(seed or url),
            changed=earlier.changed if earlier and url not in changed else when,
            checked=when if has_answered(status) else 0.0,
            listed=listed,
            is_listing=hop == Hop.INFERRED or (is_data and not is_requisite),
            is_there=200 <= status < 300 and hop != Hop.INFERRED and not is_requisite,
            unlinked=earlier.unlinked if earlier else 0.0,
        )
    return fetched
