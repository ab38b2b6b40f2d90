"""Makes leases for the hosts that are due, and takes them back."""

import time
from typing import NamedTuple

from msgspec import structs

from heritrix_py.crawl.blocking import BlockWatch
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.hosts import Host, Queue
from heritrix_py.crawl.leases import Lease, LeaseResult, RobotsOutcome, RobotsPointer, Task
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.robots_keeper import Governing, RobotsKeeper
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.servers import Servers
from heritrix_py.crawl.statuses import Status

_LEASE_SECONDS = 0.05
"""A lease holds about this much work: enough to make handing it over cheap, too little to hoard URLs."""
_MOST_TASKS = 32
_LEASE_DEADLINE = 5.0
_CLOSINGS_A_TURN = 500
_LONGEST_TURN = 0.01


class Obstacle(NamedTuple):
    """Why a URL ends without a request."""

    state: State
    status: int
    rule: str


class Dispatcher:
    """Nothing is requested but what is leased here, or cleared for the page of such a lease."""

    def __init__(self, ledger: Ledger, robots: RobotsKeeper, blocks: BlockWatch, scope: Scope) -> None:
        self._scope = scope
        self._blocks = blocks
        self._ledger = ledger
        self._robots = robots
        self._servers = Servers(ledger.profile, ledger.hosts)
        self.out: dict[int, Lease] = {}
        self.last_issued = 0
        self._urgent: set[int] = set()
        self._uses_browser = ledger.profile.uses_browser
        self._short_of_pages: set[Host] = set()

    def lease(self, host: Host) -> Lease | None:
        """Use a host's turn. It may pass without a lease, when all that came up was refused."""
        if not self._servers.admits(host):
            return None
        if host.given_up and host.given_up.until < time.monotonic():
            host.given_up = None
        if host.given_up and host.errands:
            self._robots.abandon(host.errands.popleft(), host.given_up)
            self._servers.pass_on(host)
            self._ledger.hosts.wake(host)
            return None
        lease = self._errand(host) if host.errands else self._from_queues(host)
        if lease:
            self.out[lease.id] = lease
            self._ledger.budgets.reserve(host.name, _possible_pages(lease))
            host.active += 1
            self._servers.occupy(host)
            # With several connections the pause also lies between the starts of requests.
            host.hold(time.monotonic() + host.delay)
        else:
            # It goes behind the others that are due, or a long run of refusals would keep them waiting.
            host.hold(time.monotonic())
            self._servers.pass_on(host)
        if host not in self._short_of_pages:
            self._ledger.hosts.wake(host)
        return lease

    def take_back(self, result: LeaseResult) -> None:
        """End a lease, and queue again what it did not get to."""
        ledger = self._ledger
        lease = self.out.pop(result.lease_id)
        queue = ledger.hosts.queue_of(lease.origin)
        queue.host.active -= 1
        if lease.id in self._urgent:
            self._urgent.remove(lease.id)
        else:
            self._servers.release(queue.host)
        ledger.budgets.reserve(queue.host.name, -_possible_pages(lease))
        for task in lease.tasks[len(result.outcomes) :]:
            if task.robots_for:
                ledger.hosts.add_errand(task)
            elif task.checks_login:
                queue.login_probe = task
            elif task.is_probe:
                queue.probe = task
            else:
                ledger.urls.move(task.candidate.url, State.QUEUED)
                queue.has_urls = True
        for host in (queue.host, *self._short_of_pages):
            ledger.hosts.wake(host)
        self._short_of_pages.clear()

    def urgent_errands(self, origins: set[str]) -> list[Lease]:
        """Leases for the robots.txt files that open pages await.

        They wait for their host's pause but not for a free connection, since those pages may hold them all.
        """
        leases = []
        for host in self._ledger.hosts.with_errands():
            if host.given_up or host.due > time.monotonic():
                continue
            if any(task.robots_for in origins for task in host.errands):
                lease = self._errand(host)
                self.out[lease.id] = lease
                self._urgent.add(lease.id)
                host.active += 1
                host.hold(time.monotonic() + host.delay)
                leases.append(lease)
        return leases

    def obstacle(self, queue: Queue, candidate: Candidate) -> Obstacle | None:
        """Whether a URL is blocked, acts on the account, or is given up, over budget or too far off topic."""
        if self._blocks.in_force and (rule := self._blocks.rule_against(candidate.url)):
            return Obstacle(State.REJECTED, Status.BLOCKED, rule)
        # It may have been queued, or tried by the run that is being patched, before there was a login.
        if self._scope.logins and (rule := self._scope.rule_against_action(candidate)):
            return Obstacle(State.REJECTED, Status.OUT_OF_SCOPE, rule)
        if given_up := queue.host.given_up or queue.given_up:
            return Obstacle(State.FAILED, given_up.status, given_up.reason)
        if setting := self._ledger.budgets.refusal(queue.host.name, candidate):
            return Obstacle(State.OVER_BUDGET, Status.OVER_BUDGET, setting)
        if self._ledger.focus and (rule := self._ledger.focus.rule_against(candidate)):
            return Obstacle(State.REJECTED, Status.OUT_OF_SCOPE, rule)
        return None

    def _errand(self, host: Host) -> Lease:
        task = host.errands.popleft()
        queue = self._ledger.hosts.queue_of(task.candidate.url)
        return self._new_lease(queue, [task], RobotsPointer(RobotsOutcome.EXEMPT))

    def _from_queues(self, host: Host) -> Lease | None:
        while not host.queues[0].is_ready:
            host.queues.rotate(-1)
        queue = host.queues[0]
        host.queues.rotate(-1)
        if queue.given_up and queue.given_up.until < time.monotonic():
            queue.given_up = None
        if probe := queue.login_probe or queue.probe:
            return self._probe(queue, probe)

        size = self._lease_size(host)
        upcoming = self._ledger.urls.peek(queue.id, size)
        if not upcoming:
            queue.has_urls = False
            return None
        if self._close_hopeless(queue, upcoming[0].candidate):
            for task in self._ledger.urls.peek(queue.id, _CLOSINGS_A_TURN):
                self._close_hopeless(queue, task.candidate)
            return None
        if self._ledger.focus and (wait := self._ledger.focus.wait_before(queue, upcoming[0].candidate)):
            host.hold(time.monotonic() + wait)
            return None
        governing = self._robots.governing(queue, upcoming[0].candidate)
        # Reading the rules may have brought a Crawl-delay.
        if governing is None or host.due > time.monotonic():
            return None
        tasks = self._choose(queue, upcoming[: self._lease_size(host)], governing)
        return self._new_lease(queue, tasks, governing.pointer) if tasks else None

    def _probe(self, queue: Queue, task: Task) -> Lease | None:
        governing = self._robots.governing(queue, task.candidate) if not queue.given_up else None
        if queue.awaits_robots:
            return None
        if task.checks_login:
            queue.login_probe = None
        else:
            queue.probe = None
        url = task.candidate.url
        if governing is None or not governing.rules.check(url).allowed:
            return None
        if self._blocks.in_force and self._blocks.rule_against(url):
            return None
        return self._new_lease(queue, [task], governing.pointer)

    def _lease_size(self, host: Host) -> int:
        """One URL, unless there is no pause to wait out and no byte to count between requests."""
        # With a login, each page may show that it is lost, or that the next URL acts on the account.
        if host.in_doubt or (self._scope.logins and self._scope.logins.covers(f"http://{host.name}/")):
            return 1
        # A browser may ask for a URL that comes later in its own lease.
        if self._uses_browser or host.pace.delay_after(1.0) or self._ledger.budgets.limits_bytes(host.name):
            return 1
        return max(1, min(_MOST_TASKS, int(_LEASE_SECONDS / max(host.duration, 1e-6))))

    def _choose(self, queue: Queue, upcoming: list[Task], governing: Governing) -> list[Task]:
        ledger = self._ledger
        settings = ledger.profile.for_host(queue.host.name).robots
        room = ledger.budgets.page_room(queue.host.name)
        tasks = []
        until = time.monotonic() + _LONGEST_TURN
        for task in upcoming:
            if task is not upcoming[0] and time.monotonic() > until:
                break
            candidate = task.candidate
            # In a focused crawl, what one page says decides which comes next.
            if ledger.focus and task is not upcoming[0] and not candidate.is_requisite:
                break
            if self._close_hopeless(queue, candidate):
                continue
            is_requisite = candidate.is_requisite
            ruling = governing.rules.check(candidate.url)
            if not ruling.allowed and not (is_requisite and settings.ignore_for_requisites):
                ledger.refuse(candidate, State.DISALLOWED, Status.ROBOTS_DISALLOWED, ruling.citation)
                continue
            if not is_requisite:
                if room <= 0:
                    self._short_of_pages.add(queue.host)
                    break
                room -= 1
            if candidate.hops.endswith("R"):
                task = structs.replace(task, link=self._link_behind(candidate))
            tasks.append(task if ruling.allowed else structs.replace(task, ignores_robots=True))
        ledger.urls.lease([task.candidate.url for task in tasks])
        return tasks

    def _link_behind(self, redirected: Candidate) -> Candidate | None:
        step: Candidate | None = redirected
        for _ in range(redirected.redirects):
            step = step and self._ledger.urls.path_to(step.via)
        return step

    def _close_hopeless(self, queue: Queue, candidate: Candidate) -> bool:
        """End a URL if there is an obstacle to it, and say if there was."""
        if obstacle := self.obstacle(queue, candidate):
            self._ledger.refuse(candidate, *obstacle)
        return obstacle is not None

    def _new_lease(self, queue: Queue, tasks: list[Task], robots: RobotsPointer) -> Lease:
        self.last_issued += 1
        host = queue.host
        deadline = time.time() + _LEASE_DEADLINE
        reviewer = self._ledger.focus.reviewer if self._ledger.focus else None
        return Lease(
            self.last_issued, queue.origin, tuple(tasks), robots, host.pace, host.delay, deadline, reviewer
        )


def _possible_pages(lease: Lease) -> int:
    return sum(not (task.candidate.is_requisite or task.robots_for or task.is_probe) for task in lease.tasks)
