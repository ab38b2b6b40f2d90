"""Keeps each origin's robots.txt: asks for it first, follows its redirects, and renews it."""

import time
from dataclasses import dataclass, replace

from msgspec import structs

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.frontier.origins import StoredRobots
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.hosts import GivenUp, Queue
from heritrix_py.crawl.leases import Outcome, RobotsOutcome, RobotsPointer, Task
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.politeness import back_off
from heritrix_py.crawl.robots import RobotsRules, parse_robots
from heritrix_py.crawl.statuses import Status, is_unreachable
from heritrix_py.web.urls import resolve

MAX_REDIRECTS = 5
_RULES_IN_MEMORY = 2000
_STALE_RETRY = 3600.0
_LONG_SILENCE = 10.0


@dataclass(frozen=True, slots=True)
class Governing:
    """The rules in force for an origin, and the record that they came from."""

    rules: RobotsRules
    pointer: RobotsPointer
    expires: float


class RobotsKeeper:
    """Each request for robots.txt, a redirect's too, takes a turn of the host that it goes to."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._origins = ledger.frontier.origins
        self._loaded: dict[str, Governing] = {}
        self._first_tasks: dict[str, Task] = {}

    def governing(self, queue: Queue, wanted: Candidate) -> Governing | None:
        """The rules for a queue. Without current ones, it waits while they are fetched for `wanted`."""
        governing = self._loaded.pop(queue.origin, None) or self._load(queue)
        if governing is None or governing.expires < time.time():
            queue.awaits_robots = True
            candidate = wanted.child(f"{queue.origin}/robots.txt", Hop.PREREQUISITE)
            self._first_tasks[queue.origin] = task = Task(candidate, robots_for=queue.origin)
            self._ledger.hosts.add_errand(task)
            return None
        self._loaded[queue.origin] = governing
        if len(self._loaded) > _RULES_IN_MEMORY:
            del self._loaded[next(iter(self._loaded))]
        return governing

    def settle(self, outcome: Outcome, worker: int) -> None:
        """Act on the answer to a request for robots.txt."""
        task = outcome.task
        queue = self._ledger.hosts.queue_of(task.robots_for)
        self._enter(outcome, queue)
        self._ledger.log.attempt(outcome, worker)
        is_whole = outcome.truncated in ("", "length") and not outcome.problem
        if outcome.send_again:
            self._ledger.hosts.add_errand(task)
        elif outcome.redirect and self._redirects(task) < MAX_REDIRECTS:
            following = task.candidate.child(outcome.redirect, Hop.REDIRECT)
            self._ledger.hosts.add_errand(structs.replace(task, candidate=following))
        elif 200 <= outcome.status < 300 and is_whole:
            self._adopt(queue, self._copy(queue, outcome, RobotsOutcome.PARSED))
            self._note_sitemaps(queue, task.candidate)
        elif 400 <= outcome.status < 500 and outcome.status != 429:
            self._adopt(queue, self._copy(queue, outcome, RobotsOutcome.UNAVAILABLE))
        else:
            self._handle_unreachable(queue, outcome)

    def abandon(self, task: Task, given_up: GivenUp) -> None:
        """Do without a robots.txt that lies on a host which was given up."""
        queue = self._ledger.hosts.queue_of(task.robots_for)
        queue.given_up = given_up._replace(status=Status.ROBOTS_UNREACHABLE)
        self._release(queue)

    def _note_sitemaps(self, queue: Queue, source: Candidate) -> None:
        profile = self._ledger.profile.for_host(queue.host.name)
        # A crawl that follows no links could use nothing that a sitemap lists.
        if not profile.discovery.sitemaps or profile.scope.max_hops == 0:
            return
        # After redirects the file still speaks for the origin that was asked.
        robots = source._replace(url=f"{queue.origin}/robots.txt", hops=source.hops.rstrip("R"))
        for written in self._loaded[queue.origin].rules.sitemaps:
            if url := resolve(written, source.url):
                self._ledger.urls.add_lead(robots.child(url, Hop.INFERRED, "sitemap"))

    def _handle_unreachable(self, queue: Queue, outcome: Outcome) -> None:
        profile = self._ledger.profile.for_host(queue.host.name)
        asked = self._ledger.hosts.queue_of(outcome.task.candidate.url).host
        if earlier := self._origins.robots(queue.id):
            is_ignored = profile.robots.policy == "ignore"
            pointer = (
                earlier.pointer
                if is_ignored
                else structs.replace(earlier.pointer, outcome=RobotsOutcome.STALE)
            )
            checked_at = time.time() - max(0.0, profile.robots.refresh - _STALE_RETRY)
            self._adopt(queue, StoredRobots(pointer, earlier.body, checked_at))
        elif (outcome.retryable or outcome.interstitial) and asked.is_parked:
            # This request is the parked host's next try.
            self._ledger.hosts.add_errand(outcome.task)
        elif profile.robots.policy == "ignore" and not is_unreachable(outcome.status):
            self._adopt(queue, self._copy(queue, outcome, RobotsOutcome.IGNORED))
        elif self._may_retry(queue, outcome):
            queue.host.hold(time.monotonic() + back_off(profile.politeness, outcome.task.attempt))
            again = structs.replace(self._first_tasks[queue.origin], attempt=outcome.task.attempt + 1)
            self._ledger.hosts.add_errand(again)
        else:
            until = time.monotonic() + max(profile.politeness.max_wait, 60)
            queue.given_up = queue.given_up or GivenUp(Status.ROBOTS_UNREACHABLE, _reason(outcome), until)
            self._release(queue)

    def _may_retry(self, queue: Queue, outcome: Outcome) -> bool:
        retries = self._ledger.profile.for_host(queue.host.name).politeness.retries
        # A host that has never answered is far more often mistyped or gone than briefly down.
        if is_unreachable(outcome.status):
            retries = min(retries, 1)
        # With nothing to show yet, someone is waiting to hear whether the seed works at all.
        if outcome.stored is None and outcome.duration > _LONG_SILENCE:
            retries = min(retries, 1 if self._ledger.counts[State.CAPTURED] else 0)
        may_pass = outcome.retryable or outcome.status >= 500
        return may_pass and outcome.task.attempt <= retries and queue.given_up is None

    def _redirects(self, task: Task) -> int:
        return len(task.candidate.hops) - len(self._first_tasks[task.robots_for].candidate.hops)

    def _copy(self, queue: Queue, outcome: Outcome, kind: RobotsOutcome) -> StoredRobots:
        if self._ledger.profile.for_host(queue.host.name).robots.policy == "ignore":
            kind = RobotsOutcome.IGNORED
        pointer = RobotsPointer(kind)
        if stored := outcome.stored:
            url = outcome.task.candidate.url
            pointer = RobotsPointer(kind, stored.record_id, stored.filename, stored.offset, url, stored.date)
        return StoredRobots(pointer, outcome.robots_body, time.time())

    def _adopt(self, queue: Queue, robots: StoredRobots) -> None:
        self._origins.store_robots(queue.id, robots)
        # However short the refresh time, a fresh copy serves at least one lease.
        governing = self._parse(queue, robots)
        earliest = time.time() + max(queue.host.due - time.monotonic(), 0) + 1
        self._loaded[queue.origin] = replace(governing, expires=max(governing.expires, earliest))
        self._release(queue)

    def _release(self, queue: Queue) -> None:
        del self._first_tasks[queue.origin]
        queue.awaits_robots = False
        self._ledger.hosts.wake(queue.host)

    def _load(self, queue: Queue) -> Governing | None:
        robots = self._origins.robots(queue.id)
        if robots is None:
            return None
        # A run may be resumed under another policy, and the pointer must say which one applies.
        is_ignored = self._ledger.profile.for_host(queue.host.name).robots.policy == "ignore"
        if is_ignored:
            robots = robots._replace(pointer=structs.replace(robots.pointer, outcome=RobotsOutcome.IGNORED))
        elif robots.pointer.outcome == RobotsOutcome.IGNORED:
            self._origins.forget_robots(queue.id)
            return None
        return self._parse(queue, robots)

    def _parse(self, queue: Queue, robots: StoredRobots) -> Governing:
        """Read the rules, and slow the host to their Crawl-delay from this moment on."""
        host = queue.host
        profile = self._ledger.profile.for_host(host.name)
        rules = parse_robots(robots.body, profile.robots.agent, profile.robots.policy)
        asked = rules.crawl_delay or 0.0
        if asked > profile.politeness.max_wait:
            reason = f"robots.txt asks for {asked:g} s between requests, more than politeness.max_wait"
            queue.given_up = GivenUp(Status.HOST_GIVEN_UP, reason, float("inf"))
        elif (pace := host.pace.with_crawl_delay(asked)) != host.pace:
            host.pace = pace
            host.delay = max(host.delay, pace.floor)
            host.hold(time.monotonic() + pace.floor)
        return Governing(rules, robots.pointer, robots.checked_at + profile.robots.refresh)

    def _enter(self, outcome: Outcome, queue: Queue) -> None:
        """Account for robots.txt like any URL, so that a link to it does not fetch it again."""
        candidate = outcome.task.candidate
        if candidate.url != f"{queue.origin}/robots.txt":
            return
        urls = self._ledger.urls
        state = State.CAPTURED if outcome.stored else State.FAILED
        known = urls.get(candidate.url)
        if known is None:
            urls.add(candidate, queue.id, state, 0, "robots.txt")
        elif known.state is State.REJECTED:
            urls.reroute(candidate, queue.id, state, 0, "robots.txt")
        urls.record(outcome, state)
        self._ledger.count(known.state if known else None, state)
        self._ledger.budgets.spend(queue.host.name, 0, outcome.size)


def _reason(outcome: Outcome) -> str:
    """Why an origin's URLs were not fetched."""
    if outcome.redirect:
        return f"robots.txt redirects more than {MAX_REDIRECTS} times"
    if outcome.stored is None and outcome.task.candidate.hops.endswith(Hop.REDIRECT):
        return f"robots.txt redirects to {outcome.task.candidate.url}: {outcome.problem}"
    if outcome.stored is None:
        return outcome.problem or "robots.txt could not be fetched"
    if 200 <= outcome.status < 300:
        return "robots.txt arrives damaged or incomplete"
    return f"robots.txt answers with status {outcome.status}, so its rules are unknown"
