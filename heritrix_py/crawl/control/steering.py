"""The engine's side of the desk: it carries out orders, and publishes the run's figures."""

import dataclasses
import re
import time
from collections import deque
from collections.abc import Callable, Iterable

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.control.desk import Action, Desk, Order
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Lease
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.outages import ParkedHost
from heritrix_py.crawl.scope import Decision, Scope
from heritrix_py.crawl.summary import Progress
from heritrix_py.web.urls import split

_RATE_SECONDS = 10.0
_MOST_PARKED = 10


class SteeredScope(Scope):
    """A scope in which the patterns that an operator excludes have the last word."""

    exclusions: tuple[re.Pattern[str], ...] = ()

    def exclude(self, patterns: Iterable[str]) -> None:
        """Replace the excluded patterns."""
        self.exclusions = tuple(map(re.compile, patterns))

    def decide(self, candidate: Candidate) -> Decision:
        decision = super().decide(candidate)
        if self.exclusions and decision.accepted and (rule := self.excluding_rule(candidate)):
            return Decision(False, rule)
        return decision

    def excluding_rule(self, candidate: Candidate) -> str | None:
        """The name of the order that rules a URL out. robots.txt is never ruled out."""
        if candidate.last_hop == Hop.PREREQUISITE:
            return None
        matching = (pattern for pattern in self.exclusions if pattern.search(candidate.url))
        return next((f"operator-exclude:{pattern.pattern}" for pattern in matching), None)


class Steering:
    """Carrying out an order twice does no harm, so a kill before its answer is written does none."""

    def __init__(
        self,
        run: Run,
        ledger: Ledger,
        scope: SteeredScope,
        admission: Admission,
        allow_hosts: Callable[[Iterable[str]], None],
    ) -> None:
        self._run = run
        self._ledger = ledger
        self._scope = scope
        self._admission = admission
        self._allow_hosts = allow_hosts
        self._desk = Desk(run.control_path)
        self._samples: deque[tuple[float, int]] = deque()
        self.is_paused = self._desk.is_paused()
        self.must_stop = False
        self._scope.exclude(self._desk.exclusions())

    def obey(self, commit: Callable[[], None]) -> None:
        """Carry out the new orders. Each is answered only after `commit` has made its effect last."""
        for order in self._desk.pending():
            answer = self._carry_out(order)
            commit()
            self._desk.answer(order.id, answer)

    def sweep(self) -> int:
        """Close the queued URLs that are excluded, and count them."""
        if not self._scope.exclusions:
            return 0
        return sum(self._close_if_excluded(entry.candidate) for entry in self._ledger.urls.unfinished())

    def sweep_lease(self, lease: Lease) -> None:
        """Close the excluded URLs that a lease gave back: they were out when the order came."""
        for task in lease.tasks if self._scope.exclusions else ():
            entry = self._scope.excluding_rule(task.candidate) and self._ledger.urls.get(task.candidate.url)
            if entry and entry.state in (State.QUEUED, State.WAITING):
                self._close_if_excluded(entry.candidate)

    def publish(self, progress: Progress, in_flight: int, parked: list[ParkedHost]) -> None:
        now = time.monotonic()
        self._samples.append((now, progress.captured))
        while len(self._samples) > 2 and self._samples[0][0] < now - _RATE_SECONDS:
            self._samples.popleft()
        since, captured = self._samples[0]
        rate = round(max(progress.captured - captured, 0) / max(now - since, 1.0), 2)
        totals = dataclasses.asdict(progress)
        figures = {"totals": totals, "rate": rate, "in_flight": in_flight, "paused": self.is_paused}
        self._desk.publish(figures | {"parked": [dataclasses.asdict(host) for host in parked[:_MOST_PARKED]]})

    def close(self) -> None:
        self._desk.close()

    def _carry_out(self, order: Order) -> str:
        match order.action:
            case Action.PAUSE:
                self.is_paused = True
                return "Paused. Requests in flight will finish."
            case Action.RESUME:
                was_paused, self.is_paused = self.is_paused, False
                return "The crawl goes on." if was_paused else "The crawl is going; it was not paused."
            case Action.STOP:
                self.must_stop = True
                return "Stopped. The same crawl command resumes the run."
            case Action.EXCLUDE:
                self._scope.exclude(self._desk.exclusions())
                return f"Excluded for the rest of this run. Queued URLs dropped: {self.sweep():,}."
            case Action.ADD:
                return self._add_seeds(order.arguments)

    def _add_seeds(self, seeds: list[str]) -> str:
        known = dict.fromkeys(self._run.seeds())
        new = [seed for seed in seeds if seed not in known]
        self._run.save_seeds([*known, *new])
        self._allow_hosts(split(seed).origin for seed in new)
        refusals = []
        for seed in new:
            self._scope.add_seed(seed)
        for candidate in map(Candidate.from_seed, new):
            self._admission.offer(candidate)
            if not (decision := self._scope.decide(candidate)).accepted:
                refusals.append(f" {candidate.url} will not be fetched ({decision.rule}).")
        repeats = f" Seeds that it had already: {len(seeds) - len(new):,}." if len(new) < len(seeds) else ""
        return f"Seeds added: {len(new):,}.{repeats}{''.join(refusals[:10])}"

    def _close_if_excluded(self, candidate: Candidate) -> bool:
        if rule := self._scope.excluding_rule(candidate):
            self._admission.withdraw(candidate, rule)
        return rule is not None
