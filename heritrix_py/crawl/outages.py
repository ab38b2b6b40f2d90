"""Parks a host that fails or asks us to wait, tries it again with growing pauses, and ends the wait."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.host_health import LARGEST_PROBE, Answer, HostHealth
from heritrix_py.crawl.hosts import GivenUp, Host
from heritrix_py.crawl.leases import Interstitial, Outcome, Stored, Task
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.reports.units import clock_text
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import Status, is_gone, is_unreachable

_SHORTEST_PAUSE = 0.05
_MOST_OUTAGES = 10
"""A URL that meets more may be what brings the server down, and from then on uses up its retries."""
_REPLACED = "one and the same page for every URL, such as a bot check or a maintenance notice"


@dataclass(frozen=True, slots=True)
class ParkedHost:
    """A host that the crawl is waiting for. Times are in seconds since 1970."""

    host: str
    reason: str
    """What the host does, such as "answers with status 503"."""
    since: float
    next_try: float | None
    """None if it refuses us, and is not asked again."""
    give_up_at: float
    """From then on it does not keep the run from ending."""

    def __str__(self) -> str:
        if self.next_try is None:
            return f"Not asking {self.host} again: it {self.reason}."
        until = f", giving up at {clock_text(self.give_up_at)}" if self.give_up_at > time.time() else ""
        return (
            f"Waiting for {self.host}, which {self.reason}. Next try at {clock_text(self.next_try)}{until}."
        )


class Stall(NamedTuple):
    """A parked host without which the run is incomplete, and how it fared in this sitting."""

    parked: ParkedHost
    has_answered: bool
    was_tried: bool
    """False if the sitting came before the time that the server had named."""


@dataclass(slots=True)
class _Outage:
    """Times are on the monotonic clock."""

    began: float
    reason: str = ""
    until: float = 0.0
    failures: int = 0
    is_requested: bool = False
    """The server named the time."""
    urls: set[str] = field(default_factory=set)


class Outages:
    """While a host is in trouble its URLs stay queued, with all their retries."""

    def __init__(self, ledger: Ledger, scope: Scope, mark: Callable[[str, Stored], None]) -> None:
        """`mark` records in the WARC that a URL's capture is a bot check."""
        self._ledger = ledger
        self._scope = scope
        self._mark = mark
        self._health: defaultdict[Host, HostHealth] = defaultdict(HostHealth)
        self._outages: dict[Host, _Outage] = {}
        self._in_doubt: set[Host] = set()
        self._shut_out: set[Host] = set()
        self._next_release = math.inf
        self._replacements: list[str] = ledger.frontier.fact("replacement_signatures", [])
        self._stalled_before = set(ledger.frontier.fact("stalled_hosts", {}))
        """Hosts that are not waited for long until they have answered: they may be gone for good."""

    def restore(self, is_new_patch: bool) -> None:
        """Learn from earlier sittings which URLs to probe, and queue those that failed at their very end."""
        ledger = self._ledger
        self._queue_again(ledger.frontier.fact("suspects", []))
        for health in self._health.values():
            self._queue_again(health.failures)
        self._health.clear()
        for candidate, is_page in ledger.urls.latest_good(LARGEST_PROBE):
            health = self._health[ledger.hosts.queue_of(candidate.url).host]
            if is_page or not health.knows_page:
                health.known_good, health.knows_page = Answer(candidate), is_page
        if is_new_patch:
            self._stalled_before = {host.name for host in self._health}

    def note_recovered(self, host: Host, outcome: Outcome) -> None:
        """Take note, before `restore`, of an outcome that was read back from a WARC."""
        if outcome.task.robots_for or outcome.task.aside:
            return
        if outcome.retryable or outcome.is_refusal:
            self._health[host].note_failure(outcome)
        else:
            self._health[host].note_answer(outcome)

    def save(self) -> None:
        urls = [each.task.candidate.url for host in self._in_doubt for each in self._health[host].suspects]
        self._ledger.frontier.set_fact("suspects", urls)

    def recognise(self, outcome: Outcome) -> Outcome:
        """An outcome, marked as a bot check if it is the page that was found to replace all others."""
        if outcome.signature not in self._replacements or outcome.task.robots_for:
            return outcome
        if outcome.stored:
            self._mark(outcome.task.candidate.url, outcome.stored)
        return structs.replace(
            outcome, interstitial=Interstitial.BOT_CHECK, problem=_REPLACED, outlinks=(), redirect=None
        )

    def note(self, host: Host, outcome: Outcome) -> None:
        """Act on an outcome. The frontier must have recorded it, unless it is a probe's or robots.txt's."""
        task, health = outcome.task, self._health[host]
        if not health.has_pages:
            wanted = task.candidate.hops.rstrip("R").removesuffix("P")
            health.has_pages = not Candidate("", hops=wanted).is_requisite
        if host in self._shut_out or (task.checks_login and not outcome.retryable):
            return
        if task.is_probe:
            self._note_probe(host, outcome)
        elif task.robots_for:
            if outcome.interstitial:
                self._refuse(host, _symptom(outcome))
            elif outcome.asks_to_wait or (outcome.retryable and self._has_served(host, task.robots_for)):
                self._park(host, outcome)
            elif not host.is_parked and not health.failures:
                self._end(host)
        elif task.aside:
            if outcome.retry_after:
                self._park(host, outcome)
        elif outcome.retryable or outcome.is_refusal:
            self._note_failure(host, outcome)
        elif outcome.status > 0 and outcome.status != 403:
            health.note_answer(outcome)
            if host.in_doubt and not (host.is_parked or health.suspects):
                self._end(host)
            if not health.failures:
                self._in_doubt.discard(host)
            self._probe(host, health.probe_for_identical() or health.probe_for_missing())

    def hold(self, host: Host, seconds: float) -> None:
        """Park a host for the rest of a pause that it asked for in an earlier sitting."""
        outage = self._outages.setdefault(host, _Outage(time.monotonic()))
        outage.reason, outage.is_requested = _request_to_wait(seconds), True
        self._park_until(host, outage, outage.began + seconds)

    def shut_out(self, host: Host, reason: str, has_answered: bool) -> None:
        """Ask no more of a host in this sitting, for a reason that only the operator can remove."""
        self._shut_out.add(host)
        self._in_doubt.discard(host)
        self._health[host].has_answered = has_answered
        self._park_until(host, outage := _Outage(time.monotonic(), reason, failures=1), math.inf)
        self._outages[host] = outage

    def release(self, now: float) -> float:
        """Give a turn to each parked host whose pause is over. Returns when the next pause ends."""
        if now < self._next_release:
            return self._next_release
        for host, outage in list(self._outages.items()):
            if host.is_parked and outage.until <= now:
                host.is_parked = False
                self._ledger.hosts.wake(host)
        untils = (outage.until for host, outage in self._outages.items() if host.is_parked)
        self._next_release = min(untils, default=math.inf)
        return self._next_release

    def keep_run_going(self) -> bool:
        """With nothing else to do: whether a host is still to be probed, awaited, or given up."""
        in_doubt, self._in_doubt = (
            self._in_doubt - self._outages.keys(),
            self._in_doubt & self._outages.keys(),
        )
        if sum(map(self._settle_doubt, in_doubt)):
            return True
        waiting = [(host, outage) for host, outage in self._outages.items() if self._has_work(host)]
        if any(outage.until <= self._deadline(host, outage) for host, outage in waiting):
            return True
        dispensable = [host for host, _ in waiting if not self.is_essential(host)]
        for host in dispensable:
            self._give_up(host)
        return bool(dispensable)

    def parked(self) -> list[ParkedHost]:
        """The hosts in trouble that still have URLs queued, those that matter most first."""
        hosts = sorted(filter(self._has_work, self._outages), key=lambda host: not self.is_essential(host))
        return list(map(self._describe, hosts))

    def stalls(self) -> list[Stall]:
        return [
            Stall(self._describe(host), self._health[host].has_answered, outage.failures > 0)
            for host, outage in self._outages.items()
            if self.is_essential(host) and self._has_work(host)
        ]

    def is_essential(self, host: Host) -> bool:
        """Whether it is a seed's host, or has pages in a scope that is narrower than the whole web."""
        if host in self._shut_out:
            return True
        return host.is_seed or (self._health[host].has_pages and self._ledger.profile.scope.kind != "any")

    def _has_served(self, host: Host, origin: str) -> bool:
        known = self._health[host].known_good
        return known is not None and known.candidate.url.startswith(f"{origin}/")

    def _note_failure(self, host: Host, outcome: Outcome) -> None:
        health = self._health[host]
        health.note_failure(outcome)
        if self.is_essential(host):
            self._in_doubt.add(host)
        if outcome.is_refusal and not host.is_parked:
            self._end(host)
        if is_unreachable(outcome.status):
            health.broken.discard(outcome.task.candidate.url)
        if host in self._outages or is_unreachable(outcome.status) or outcome.asks_to_wait:
            self._park(host, outcome)
        elif health.known_good:
            if health.is_suspicious(outcome, self._ledger.profile.for_host(host.name).politeness.retries):
                self._probe(host, health.known_good)
        elif health.is_conclusive(outcome):
            if not outcome.is_refusal:
                self._park(host, outcome)
            elif outcome.interstitial or self.is_essential(host):
                self._refuse(host, _symptom(outcome))

    def _note_probe(self, host: Host, probe: Outcome) -> None:
        health = self._health[host]
        is_replaced = health.is_replaced(probe)
        if is_replaced:
            self._replacements.append(probe.signature)
            self._ledger.frontier.set_fact("replacement_signatures", self._replacements)
            for candidate, _, stored in health.identical:
                if stored:
                    self._mark(candidate.url, stored)
            self._queue_again(answer.candidate.url for answer in health.identical)
        if is_replaced or probe.is_refusal:
            self._refuse(host, f"answers with {_REPLACED}" if is_replaced else _symptom(probe))
        elif is_gone(probe.status) and health.missing:
            self._queue_again(health.missing)
            health.missing.clear()
            self._refuse(host, f"{_symptom(probe)} even for a page that it has served")
        elif probe.retryable:
            health.broken.clear()
            self._park(host, probe)
        elif not host.is_parked:
            health.note_good_probe()
            self._end(host)

    def _settle_doubt(self, host: Host) -> bool:
        """Decide on a host's last failures, which were too few to call for it. True if that made work."""
        health = self._health[host]
        suspects = health.suspects
        if health.known_good:
            return len(suspects) > 1 and self._probe(host, health.known_good)
        if check := next((each for each in suspects if each.interstitial), None):
            self._refuse(host, _symptom(check))
        return check is not None

    def _probe(self, host: Host, answer: Answer | None) -> bool:
        if answer is None or not self._scope.decide(answer.candidate).accepted:
            return False
        self._ledger.hosts.queue_of(answer.candidate.url).probe = Task(answer.candidate, is_probe=True)
        host.in_doubt = True
        self._ledger.hosts.wake(host)
        return True

    def _park(self, host: Host, outcome: Outcome) -> None:
        now, health = time.monotonic(), self._health[host]
        outage = self._outages.setdefault(host, _Outage(now))
        self._excuse(host, outage)
        if outcome.retry_after:
            for queue in host.queues:
                self._ledger.frontier.origins.hold(queue.id, time.time() + outcome.retry_after)
        # Requests that failed side by side are one failure.
        if host.is_parked and now + outcome.retry_after <= outage.until:
            return
        outage.failures += not host.is_parked
        outage.reason, outage.is_requested = _symptom(outcome), bool(outcome.retry_after)
        settings = self._ledger.profile.for_host(host.name).politeness
        if now - outage.began > settings.max_outage and not self.is_essential(host):
            outage.until = now + outcome.retry_after
            self._give_up(host)
            return
        # The URL that is tried may itself be broken, and would then hide the end of the outage.
        may_be_broken = outage.failures % 3 == 2 and health.suspects and not is_unreachable(outcome.status)
        if may_be_broken and self._probe(host, health.known_good) and not outcome.retry_after:
            return
        until = now + max(
            min(settings.retry_delay + (now - outage.began) / 2, settings.max_wait), _SHORTEST_PAUSE
        )
        if now < (deadline := self._deadline(host, outage)):
            until = min(until, deadline)
        self._park_until(host, outage, max(until, now + outcome.retry_after))

    def _refuse(self, host: Host, symptom: str) -> None:
        """Ask no more of a host that shuts us out."""
        outage = self._outages[host] = _Outage(time.monotonic(), f"is refusing us, and {symptom}", failures=1)
        self._queue_again(self._health[host].failures, last=True)
        if self.is_essential(host):
            self._park_until(host, outage, math.inf)
        else:
            self._give_up(host)
        # What passed for robots.txt may have been the refusal too.
        for queue in host.queues:
            if not self._has_served(host, queue.origin):
                self._ledger.frontier.origins.forget_robots(queue.id)

    def _park_until(self, host: Host, outage: _Outage, until: float) -> None:
        host.is_parked = host.in_doubt = True
        outage.until = until
        self._next_release = min(self._next_release, until)

    def _end(self, host: Host) -> None:
        self._outages.pop(host, None)
        host.in_doubt = False

    def _give_up(self, host: Host) -> None:
        """Have a host's URLs closed without a request, for as long as it would have been parked at least."""
        outage = self._outages.pop(host)
        rest = self._ledger.profile.for_host(host.name).politeness.max_wait
        until = max(outage.until, time.monotonic() + rest)
        host.given_up = GivenUp(Status.HOST_GIVEN_UP, f"the host {outage.reason}", until)
        host.is_parked = host.in_doubt = False
        self._health[host].failures.clear()
        for queue in host.queues:
            queue.probe = None
        self._ledger.hosts.wake(host)

    def _excuse(self, host: Host, outage: _Outage) -> None:
        """Give the URLs that met an outage their retries back."""
        health = self._health[host]
        for url in [each.task.candidate.url for each in health.suspects]:
            if url not in outage.urls:
                outage.urls.add(url)
                health.outages_met[url] += 1
            if (met := health.outages_met[url]) <= _MOST_OUTAGES:
                # With nothing to probe, only other URLs can show that the host is well.
                self._queue_again([url], last=met > 1 or health.known_good is None)

    def _queue_again(self, urls: Iterable[str], last: bool = False) -> None:
        for entry in filter(None, map(self._ledger.urls.get, urls)):
            if entry.attempts and entry.state in (State.QUEUED, State.WAITING, State.CAPTURED, State.FAILED):
                self._ledger.queue_again(entry, entry.rule, time.time() if last else None)

    def _deadline(self, host: Host, outage: _Outage) -> float:
        """Until when a host may keep the run from ending."""
        health, settings = self._health[host], self._ledger.profile.for_host(host.name).politeness
        was_down = host.name in self._stalled_before and not (health.has_answered or outage.is_requested)
        if self.is_essential(host) and not was_down:
            patience = settings.max_outage
        elif health.has_pages or was_down:
            patience = settings.retry_delay * 2**settings.retries
        else:
            patience = settings.max_wait
        return outage.began + min(patience, settings.max_outage)

    def _has_work(self, host: Host) -> bool:
        ledger = self._ledger
        firsts = (task.candidate for queue in host.queues for task in ledger.urls.peek(queue.id, 1))
        return bool(host.errands) or any(not ledger.budgets.refusal(host.name, each) for each in firsts)

    def _describe(self, host: Host) -> ParkedHost:
        outage, offset = self._outages[host], time.time() - time.monotonic()
        next_try = round(outage.until + offset, 1) if outage.until < math.inf else None
        since, deadline = round(outage.began + offset, 1), round(self._deadline(host, outage) + offset, 1)
        return ParkedHost(host.name, outage.reason, since, next_try, deadline)


def _request_to_wait(seconds: float) -> str:
    return f"asks us to wait until {clock_text(time.time() + seconds)}"


def _symptom(outcome: Outcome) -> str:
    if outcome.interstitial:
        return f"answers with {outcome.problem}"
    if outcome.retry_after:
        return f"answers with status {outcome.status} and {_request_to_wait(outcome.retry_after)}"
    if outcome.status < 0:
        return f"does not answer ({(outcome.problem or '').rstrip('.')})"
    return f"answers with status {outcome.status}" if outcome.status >= 400 else "breaks off its answers"
