"""Sets each host's next turn from the time that its last response took."""

import time

from heritrix_py.crawl.hosts import Queue
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.ledger import Ledger


def pace_host(ledger: Ledger, queue: Queue, outcome: Outcome, ended: float | None) -> None:
    """Hold a host after one of its requests, counting from when that `ended` if it is known."""
    host = queue.host
    host.duration = outcome.duration
    host.delay = host.pace.delay_after(outcome.duration)
    if host.delay > host.pace.floor:
        ledger.frontier.origins.hold(queue.id, time.time() + host.delay)
    host.hold((ended or time.monotonic()) + host.delay)
