"""Enters what came of a request: the URL's outcome, its retry, its redirect and its links."""

import time

from msgspec import structs

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.fetch.values import Truncation
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.urls import BROKE_OFF
from heritrix_py.crawl.hosts import Queue
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.politeness import back_off

_MOST_BOUNCES = 3


def settle(ledger: Ledger, admission: Admission, queue: Queue, outcome: Outcome, worker: int) -> None:
    """Enter the outcome of any request but one for robots.txt."""
    task = outcome.task
    if task.aside:
        _settle_aside(ledger, queue, outcome, worker)
        return
    settings = ledger.profile.for_host(queue.host.name).politeness
    will_retry = outcome.retryable and task.attempt <= settings.retries
    if outcome.send_again:
        ledger.urls.record(outcome, State.QUEUED)
        ledger.hosts.fill(queue)
    elif outcome.left_out:
        ledger.urls.record(outcome, State.REJECTED)
        ledger.urls.close(task.candidate.url, State.REJECTED, outcome.status, outcome.left_out)
        ledger.count(State.QUEUED, State.REJECTED)
    elif will_retry:
        # A pause that the server names parks the whole host.
        wait = 0.0 if outcome.retry_after else back_off(settings, task.attempt)
        ledger.urls.record(outcome, State.WAITING, time.time() + wait)
    else:
        state = State.CAPTURED if outcome.stored and not outcome.interstitial else State.FAILED
        is_cut = outcome.truncated == Truncation.DISCONNECT
        ledger.urls.record(structs.replace(outcome, problem=BROKE_OFF) if is_cut else outcome, state)
        ledger.count(State.QUEUED, state)
    ledger.log.attempt(outcome, worker, will_retry or outcome.send_again)
    ledger.budgets.spend(queue.host.name, outcome.is_page and not will_retry, outcome.size)

    parent = admission.best_path(task.candidate)
    if outcome.redirect:
        admission.offer(parent.child(outcome.redirect, Hop.REDIRECT, "location"))
        _bounce(ledger, admission, outcome.redirect, task.candidate.url)
    admission.offer_links(parent, outcome.outlinks, outcome.nofollow)
    if outcome.modified:
        ledger.urls.set_modified(outcome.modified)
    admission.offer_leads()
    if ledger.focus and not (will_retry or outcome.send_again or outcome.interstitial):
        ledger.focus.learn(outcome)


def _settle_aside(ledger: Ledger, queue: Queue, outcome: Outcome, worker: int) -> None:
    """Log and count a request that has no row in the frontier. A resume may bring it a second time."""
    if outcome.stored:
        name = f"aside {outcome.stored.record_id}"
        if ledger.frontier.fact(name):
            return
        ledger.frontier.set_fact(name, True)
    ledger.log.attempt(outcome, worker)
    ledger.budgets.spend(queue.host.name, 0, outcome.size)


def _bounce(ledger: Ledger, admission: Admission, target: str, source: str) -> None:
    """Fetch a URL again if its redirects led back to it and set a cookie on the way."""
    chain = ledger.urls.follow_redirects(target)
    is_cycle = bool(chain) and chain[-1].candidate.url == source
    if not is_cycle or not any(entry.sets_cookie for entry in chain):
        return
    first = chain[0]
    if (
        first.state is State.CAPTURED
        and first.attempts < _MOST_BOUNCES
        and admission.is_in_scope(first.candidate)
    ):
        ledger.urls.move(target, State.QUEUED)
        ledger.count(State.CAPTURED, State.QUEUED)
        ledger.hosts.fill(ledger.hosts.queue_of(target))
