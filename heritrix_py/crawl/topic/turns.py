"""Best first across hosts. Under a budget, a host with only poor links lets the others spend it."""

import time

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.hosts import Queue
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.topic.ranking import Ranker

_MOST_CONTENDERS = 100
_PATIENCE = 30.0
"""When no leading URL has gone for this long, their hosts are stalled, and the others go ahead."""
_PATIENCE_WITH_SEEDS = 10.0
_BAR_LIFE = 0.2
_WAIT_FOR_EACH_HOST = 0.01
_LONGEST_WAIT = 5.0


class Turns:
    """A URL may go when it is among the best few anywhere, so that good hosts still work side by side."""

    def __init__(self, ledger: Ledger, ranker: Ranker, seeds: list[str]) -> None:
        self._ledger, self._ranker = ledger, ranker
        self._hosts: set[str] = set()
        self._unheard_seeds = seeds
        self._began = self._leader_went = time.monotonic()
        self._bar, self._bar_until = 1.0, 0.0

    def note_progress(self) -> None:
        self._bar_until = 0.0

    def wait_before(self, queue: Queue, candidate: Candidate) -> float:
        self._hosts.add(queue.host.name)
        budget, now = self._ledger.budgets.run, time.monotonic()
        # Where only time is short, an idle host would save nothing.
        has_budget = budget.max_pages is not None or budget.max_bytes is not None
        if not has_budget or len(self._hosts) < 2 or not candidate.link_hops:
            return 0.0
        wait = min(_WAIT_FOR_EACH_HOST * len(self._hosts), _LONGEST_WAIT)
        # A host cannot be compared with others until its seed is in.
        if now < self._began + _PATIENCE_WITH_SEEDS and self._awaits_seeds():
            return wait
        if now > self._bar_until:
            left = _MOST_CONTENDERS * 2 if budget.max_pages is None else budget.max_pages - budget.pages
            self._bar = self._priority_at(max(1, min(left // 2, _MOST_CONTENDERS)))
            self._bar_until = now + _BAR_LIFE
        if self._ranker.priority_of(candidate.url) <= self._bar:
            self._leader_went = now
            return 0.0
        return 0.0 if now > self._leader_went + _PATIENCE else wait

    def _awaits_seeds(self) -> bool:
        while self._unheard_seeds:
            chain = self._ledger.urls.follow_redirects(self._unheard_seeds[-1])
            if chain and chain[-1].state <= State.LEASED:
                return True
            self._unheard_seeds.pop()
        return False

    def _priority_at(self, rank: int) -> float:
        """The priority of the URL at a rank among all those waiting. If fewer wait, the worst one's."""
        ranker, bar = self._ranker, 1.0
        for url in ranker.leaders(rank):
            entry = self._ledger.urls.get(url)
            if entry and entry.state <= State.LEASED:
                bar = ranker.priority_of(url)
            elif entry and entry.state is not State.WAITING and not ranker.is_too_far(url):
                ranker.close(url)
        return bar
