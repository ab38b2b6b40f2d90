"""The state of a running crawl, which the parts of the engine share."""

from collections import Counter
from typing import TYPE_CHECKING

from heritrix_py.crawl.budgets import Budgets
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.crawl_log import CrawlLog
from heritrix_py.crawl.frontier.orders import breadth_first, depth_first
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import Frontier
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.hosts import Hosts, Queue
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import Profile

if TYPE_CHECKING:
    from heritrix_py.crawl.topic.focus import Focus


class Ledger:
    """The frontier and the log on disk, and what is kept in memory about them. For one thread only."""

    def __init__(self, run: Run, profile: Profile) -> None:
        self.profile = profile
        self.frontier = Frontier(run.frontier_path)
        self.urls = self.frontier.urls
        self.log = CrawlLog(run.log_path, self.frontier.fact("log_length", 0))
        self.hosts = Hosts(
            lambda host: Pace.of(profile.for_host(host).politeness), self.frontier.origins.id_of
        )
        self.budgets = Budgets(profile)
        self.focus: Focus | None = None
        """What steers a crawl that has a topic."""
        self.priority = depth_first if profile.frontier.order == "depth" else breadth_first
        """Gives a URL its place in its queue. A focus may put its own order here."""
        self.urls.release_leases()
        self.counts = Counter[State]()
        """URLs in each state, for progress reports. Leased and waiting ones count as queued."""
        for state, count in self.urls.count_by_state().items():
            self.counts[State.QUEUED if state is State.WAITING else state] += count
        for origin, pages, size in self.urls.spending():
            self.budgets.spend(self.queue(origin).host.name, pages, size)

    def queue(self, origin: int) -> Queue:
        return self.hosts.queue_of(self.frontier.origins.name_of(origin))

    def count(self, before: State | None, after: State) -> None:
        """Note that a URL is new, or has changed its state."""
        if before is not None:
            self.counts[State.QUEUED if before <= State.WAITING else before] -= 1
        self.counts[after] += 1

    def refuse(self, candidate: Candidate, state: State, status: int, rule: str) -> None:
        """End a queued URL without a request."""
        self.urls.close(candidate.url, state, int(status), rule)
        self.log.refusal(candidate, status, rule)
        self.count(State.QUEUED, state)

    def queue_again(self, entry: Entry, rule: str, priority: float | None = None) -> None:
        """Give a URL that has had its outcome a new turn, by its old path, as if it had never been tried."""
        candidate = entry.candidate
        queue = self.hosts.queue_of(candidate.url)
        pages, size = self.urls.forget_outcome(candidate.url)
        self.budgets.spend(queue.host.name, -pages, -size)
        priority = self.priority(candidate) if priority is None else priority
        self.urls.reroute(candidate, queue.id, State.QUEUED, priority, rule)
        self.count(entry.state, State.QUEUED)
        self.hosts.fill(queue)

    def commit(self) -> None:
        """Make everything so far last. The records that it speaks of must be on disk already."""
        if self.focus:
            self.focus.save()
        self.frontier.set_fact("log_length", self.log.flush())
        self.frontier.commit()

    def close(self) -> None:
        self.frontier.close()
        self.log.close()
