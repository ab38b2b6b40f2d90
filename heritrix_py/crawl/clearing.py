"""The engine's answers to browsers: each request of a page passes the same checks as a leased URL."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.dispatch import Dispatcher, Obstacle
from heritrix_py.crawl.enquiries import Clearance, Enquiry, Line
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.leases import Lease, LeaseResult, Task
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.robots_keeper import RobotsKeeper
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import Status

_PATIENCE = 20.0
"""How long a page waits for a robots.txt or for another worker. The URL then stays in its queue."""


class _NotYet(Exception):
    """The answer depends on a request that is still to be made or finished."""


class _Waiting(NamedTuple):
    enquiry: Enquiry
    answer: Future[Clearance | None]
    until: float


class Clearing:
    """Workers use its `line`. Everything else is for the engine's thread.

    A GET is claimed from the frontier, so that it is made once in a run. Any other request is made *aside*:
    it is checked, logged and counted against the budgets, but its URL may still be fetched in its own right.
    """

    def __init__(
        self,
        ledger: Ledger,
        scope: Scope,
        admission: Admission,
        robots: RobotsKeeper,
        dispatcher: Dispatcher,
        wake: Callable[[], None],
    ) -> None:
        self._ledger = ledger
        self._scope = scope
        self._admission = admission
        self._robots = robots
        self._dispatcher = dispatcher
        self._wake = wake
        self._enquiries: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._reports: queue.SimpleQueue[LeaseResult] = queue.SimpleQueue()
        self._waiting: list[_Waiting] = []
        self._claims: dict[str, int] = {}
        self._is_closed = False
        self.line = Line(self._ask, self._report)

    def take_reports(self) -> list[LeaseResult]:
        """The outcomes that have been handed in. The caller enters them."""
        reports = [self._reports.get() for _ in range(self._reports.qsize())]
        for task in (outcome.task for report in reports for outcome in report.outcomes):
            if not task.aside:
                self._claims.pop(task.candidate.url, None)
        return reports

    def answer(self) -> list[Lease]:
        """Answer what can be answered, and return the leases for the robots.txt files that the rest await."""
        waiting = self._waiting + [self._enquiries.get() for _ in range(self._enquiries.qsize())]
        self._waiting = []
        for each in waiting:
            try:
                each.answer.set_result(self._decide(each.enquiry))
            except _NotYet:
                if max(time.monotonic(), self._robots_turn(each.enquiry)) < each.until:
                    self._waiting.append(each)
                else:
                    self._give_up(each)
        origins = {self._ledger.hosts.queue_of(each.enquiry.candidate.url).origin for each in self._waiting}
        return self._dispatcher.urgent_errands(origins) if origins else []

    def end_lease(self, lease_id: int) -> None:
        """Queue again what a lease claimed and did not fetch."""
        for url in [url for url, holder in self._claims.items() if holder == lease_id]:
            del self._claims[url]
            self._ledger.urls.move(url, State.QUEUED)
            self._ledger.hosts.fill(self._ledger.hosts.queue_of(url))

    def close(self) -> None:
        """Refuse every enquiry from now on."""
        self._is_closed = True

    def _ask(self, enquiry: Enquiry) -> Clearance | None:
        answer: Future[Clearance | None] = Future()
        self._enquiries.put(_Waiting(enquiry, answer, time.monotonic() + _PATIENCE))
        self._wake()
        while not self._is_closed:
            with suppress(TimeoutError):
                return answer.result(0.5)
        return None

    def _report(self, result: LeaseResult) -> None:
        self._reports.put(result)
        self._wake()

    def _robots_turn(self, enquiry: Enquiry) -> float:
        waiting = self._ledger.hosts.queue_of(enquiry.candidate.url)
        return waiting.host.due if waiting.awaits_robots else 0.0

    def _give_up(self, waiting: _Waiting) -> None:
        if waiting.enquiry.method != "GET":
            obstacle = Obstacle(State.FAILED, Status.ROBOTS_UNREACHABLE, "robots.txt did not arrive in time")
            self._refuse(waiting.enquiry.candidate, obstacle, is_queued=False)
        waiting.answer.set_result(None)

    def _decide(self, enquiry: Enquiry) -> Clearance | None:
        candidate, urls = enquiry.candidate, self._ledger.urls
        if enquiry.method != "GET":
            return self._aside(enquiry)
        entry = urls.get(candidate.url)
        # As a requisite it would be fetched once and for all, and never be shown as the page that it is.
        if entry and entry.state is State.QUEUED and enquiry.may_be_page and not entry.candidate.is_requisite:
            return self._aside(enquiry)
        self._admission.offer(candidate)
        entry = urls.get(candidate.url)
        if entry is None:
            return None
        if entry.state is State.QUEUED:
            return self._claim(enquiry, entry)
        if entry.state is State.LEASED and self._is_soon_done(entry):
            raise _NotYet
        if entry.state is State.CAPTURED:
            return self._aside(enquiry, urls.place_of(candidate.url))
        if entry.state is State.LEASED or entry.rule.startswith("same-as:"):
            return self._aside(enquiry)
        return None

    def _is_soon_done(self, entry: Entry) -> bool:
        """A leased page may itself be waiting for the browser that asks."""
        candidate = entry.candidate
        return candidate.url in self._claims or (candidate.is_requisite and not candidate.is_guess)

    def _claim(self, enquiry: Enquiry, entry: Entry) -> Clearance | None:
        clearance = self._check(Task(enquiry.candidate, entry.attempts + 1), is_queued=True)
        if clearance:
            self._ledger.urls.move(enquiry.candidate.url, State.LEASED)
            self._claims[enquiry.candidate.url] = enquiry.lease_id
        return clearance

    def _aside(self, enquiry: Enquiry, stored_at: tuple[str, int] | None = None) -> Clearance | None:
        decision = self._scope.decide(enquiry.candidate)
        if not decision.accepted:
            obstacle = Obstacle(State.REJECTED, Status.OUT_OF_SCOPE, decision.rule)
            return self._refuse(enquiry.candidate, obstacle, is_queued=False)
        clearance = self._check(Task(enquiry.candidate, aside=enquiry.method), False, bool(stored_at))
        return clearance and Clearance(clearance.task, clearance.robots, stored_at)

    def _check(self, task: Task, is_queued: bool, is_stored: bool = False) -> Clearance | None:
        candidate = task.candidate
        origin = self._ledger.hosts.queue_of(candidate.url)
        if obstacle := self._dispatcher.obstacle(origin, candidate):
            return self._refuse(candidate, obstacle, is_queued)
        governing = None if origin.awaits_robots else self._robots.governing(origin, candidate)
        if governing is None:
            raise _NotYet
        ruling = governing.rules.check(candidate.url)
        settings = self._ledger.profile.for_host(origin.host.name).robots
        if not (ruling.allowed or settings.ignore_for_requisites):
            obstacle = Obstacle(State.DISALLOWED, Status.ROBOTS_DISALLOWED, ruling.citation)
            return self._refuse(candidate, obstacle, is_queued)
        # The usual pause lies between pages, but a longer one is the server's own wish.
        host = origin.host
        if not is_stored and (host.is_parked or host.due > time.monotonic() + host.delay + 0.5):
            raise _NotYet
        return Clearance(structs.replace(task, ignores_robots=not ruling.allowed), governing.pointer)

    def _refuse(self, candidate: Candidate, obstacle: Obstacle, is_queued: bool) -> Clearance | None:
        if is_queued:
            self._ledger.refuse(candidate, *obstacle)
        else:
            self._ledger.log.refusal(candidate, obstacle.status, obstacle.rule)
        return None
