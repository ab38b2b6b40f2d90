"""Whose turn it is: each host's queues, and the time from which it may be asked again."""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from heritrix_py.crawl.leases import Task
from heritrix_py.crawl.politeness import Pace
from heritrix_py.web.urls import split

_AWAY_CHECK = 0.01


class GivenUp(NamedTuple):
    """The status and reason with which an origin's URLs are closed unasked, until a time."""

    status: int
    reason: str
    until: float


@dataclass(eq=False, slots=True)
class Host:
    """What politeness is owed to. http and https share one; another port is another host."""

    name: str
    pace: Pace
    due: float = 0.0
    """On the monotonic clock."""
    delay: float = 0.0
    """The pause that its last response earned it."""
    duration: float = math.inf
    """Of its last response."""
    active: int = 0
    """Leases that are out."""
    queues: deque["Queue"] = field(default_factory=deque)
    errands: deque[Task] = field(default_factory=deque)
    """Requests for robots.txt, which go before everything else."""
    is_scheduled: bool = False
    is_seed: bool = False
    """A seed names it, or redirects to it."""
    is_parked: bool = False
    in_doubt: bool = False
    """It may be in trouble, so it gets one request at a time."""
    given_up: GivenUp | None = None

    def hold(self, until: float) -> None:
        self.due = max(self.due, until)


@dataclass(eq=False, slots=True)
class Queue:
    """One origin's URLs. They lie in the frontier, so that memory doesn't grow with their number."""

    id: int
    origin: str
    host: Host
    has_urls: bool = False
    """False only when the queue is known to be empty."""
    awaits_robots: bool = False
    probe: Task | None = None
    """Goes before its URLs."""
    login_probe: Task | None = None
    """Goes before that."""
    given_up: GivenUp | None = None

    @property
    def is_ready(self) -> bool:
        return bool(self.has_urls or self.probe or self.login_probe) and not self.awaits_robots


class Hosts:
    """The hosts that have work, in the order in which they fall due."""

    def __init__(self, pace_for: Callable[[str], Pace], id_of: Callable[[str], int]) -> None:
        self._pace_for = pace_for
        self._id_of = id_of
        self._hosts: dict[str, Host] = {}
        self._queues: dict[str, Queue] = {}
        self._heap: list[tuple[float, str]] = []
        self._away = 0
        self._back: deque[Host] = deque()

    def queue_of(self, url: str) -> Queue:
        """The queue for a URL or an origin."""
        queue = self._queues.get(url[: url.find("/", 8)]) if "/" in url[8:] else None
        if queue is not None:
            return queue
        parts = split(url)
        if parts.origin not in self._queues:
            if parts.authority not in self._hosts:
                pace = self._pace_for(parts.authority)
                self._hosts[parts.authority] = Host(parts.authority, pace, delay=pace.floor)
            host = self._hosts[parts.authority]
            self._queues[parts.origin] = Queue(self._id_of(parts.origin), parts.origin, host)
            host.queues.append(self._queues[parts.origin])
        return self._queues[parts.origin]

    def fill(self, queue: Queue) -> None:
        """Note that a queue has gained a URL."""
        queue.has_urls = True
        self.wake(queue.host)

    def add_errand(self, task: Task) -> None:
        """Have robots.txt requested in its host's next turn."""
        host = self.queue_of(task.candidate.url).host
        host.errands.append(task)
        self.wake(host)

    def with_errands(self) -> list[Host]:
        return [host for host in self._hosts.values() if host.errands and not host.is_parked]

    def wake(self, host: Host) -> None:
        """Give a host a turn if it can use one. Call this whenever that may have become so."""
        if not host.is_scheduled and self._can_work(host):
            host.is_scheduled = True
            heapq.heappush(self._heap, (host.due, host.name))

    def send_away(self, host: Host) -> None:
        """Give a host that has just had its turn no other until `bring_back`."""
        host.is_scheduled = True
        self._away += 1

    def bring_back(self, host: Host) -> None:
        """End a host's absence. Unlike the other methods, this one may be called from any thread."""
        self._back.append(host)

    def next_due(self) -> float | None:
        """When to ask for the next turn, or None if no host awaits one."""
        while self._back:
            host = self._back.popleft()
            self._away -= 1
            host.is_scheduled = False
            self.wake(host)
        due = self._first_due()
        if self._away:
            return min(math.inf if due is None else due, time.monotonic() + _AWAY_CHECK)
        return due

    def _first_due(self) -> float | None:
        while self._heap:
            due, name = self._heap[0]
            host = self._hosts[name]
            if not self._can_work(host):
                heapq.heappop(self._heap)
                host.is_scheduled = False
            elif host.due > due:
                heapq.heapreplace(self._heap, (host.due, name))
            else:
                return due
        return None

    def take_turn(self, now: float) -> Host | None:
        """A host that is due. It gets no further turn until it is woken."""
        due = self.next_due()
        if due is None or due > now or not self._heap or self._heap[0][0] > now:
            return None
        host = self._hosts[heapq.heappop(self._heap)[1]]
        host.is_scheduled = False
        return host

    @staticmethod
    def _can_work(host: Host) -> bool:
        if host.is_parked or host.active >= (1 if host.in_doubt else host.pace.connections):
            return False
        return bool(host.errands) or any(queue.is_ready for queue in host.queues)
