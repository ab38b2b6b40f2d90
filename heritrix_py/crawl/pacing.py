"""Sets each host's next turn from the way it answered, and gives up on hosts that stay down."""

import time

from heritrix_py.crawl.hosts import GivenUp, Queue
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.politeness import back_off
from heritrix_py.crawl.statuses import Status, is_unreachable

_EXTRA_CHANCES = 2
"""A host that can't be reached gets this many more requests than a single URL would."""
_MOST_PUSHBACKS = 20
"""A host that answers badly may have only a broken corner, so it gets many more."""


def pace_host(ledger: Ledger, queue: Queue, outcome: Outcome, ended: float | None) -> None:
    """Hold a host after one of its requests, counting from when that `ended` if it is known."""
    host = queue.host
    host.duration = outcome.duration
    host.delay = host.pace.delay_after(outcome.duration)
    wait = host.delay
    if outcome.is_pushback and not outcome.task.robots_for:
        wait = max(wait, _back_off(ledger, queue, outcome))
    elif outcome.stored or outcome.left_out:
        queue.failures = 0
    if queue.given_up is None or outcome.retry_after:
        hold_host(ledger, queue, max(wait, outcome.retry_after), ended)


def hold_host(ledger: Ledger, queue: Queue, wait: float, since: float | None = None) -> None:
    """Leave a host alone for a time, across a resume too. One that asks for too long is given up."""
    host = queue.host
    if wait > host.pace.floor:
        ledger.frontier.origins.hold(queue.id, time.time() + wait)
    if wait <= max(ledger.profile.for_host(host.name).politeness.max_wait, host.delay, host.pace.floor):
        host.hold((since or time.monotonic()) + wait)
        return
    reason = f"the server asks for a pause of {wait:.0f} s, more than politeness.max_wait"
    for each in host.queues:
        _give_up(ledger, each, reason, wait)


def _back_off(ledger: Ledger, queue: Queue, outcome: Outcome) -> float:
    settings = ledger.profile.for_host(queue.host.name).politeness
    is_down = is_unreachable(outcome.status)
    # Requests that failed side by side are one failure, and a URL that fails again says nothing new.
    if outcome.started >= queue.failed_at and (is_down or outcome.task.attempt == 1):
        queue.failures += 1
        queue.failed_at = time.time()
    elif outcome.status != 429:
        return 0.0
    if queue.failures > (settings.retries + _EXTRA_CHANCES if is_down else _MOST_PUSHBACKS):
        last = outcome.problem or f"status {outcome.status}"
        _give_up(
            ledger, queue, f"the host failed {queue.failures} times in a row ({last})", settings.max_wait
        )
    if outcome.retry_after:
        return 0.0
    if outcome.status == 429:
        return back_off(settings, queue.failures)
    return back_off(settings, queue.failures - 1) if queue.failures > 1 else 0.0


def _give_up(ledger: Ledger, queue: Queue, reason: str, seconds: float) -> None:
    queue.given_up = GivenUp(Status.HOST_GIVEN_UP, reason, time.monotonic() + max(seconds, 60))
    ledger.urls.release_waiting(queue.id)
    ledger.hosts.fill(queue)
