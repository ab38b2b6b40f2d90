"""Brings a run's frontier to the point from which crawling starts, or starts again."""

import time
from typing import TYPE_CHECKING

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.completeness import lacking_urls, unreached_seeds
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.lost_cookies import recover_cookies
from heritrix_py.crawl.lost_records import queue_lost_records
from heritrix_py.crawl.outages import Outages
from heritrix_py.crawl.recovery import seal_warcs, unaccounted_outcomes
from heritrix_py.crawl.rescoping import note_scope, rescope
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.settling import settle
from heritrix_py.crawl.work.originals import Originals

if TYPE_CHECKING:
    from heritrix_py.crawl.login.monitor import LoginMonitor


def take_up(
    run: Run,
    ledger: Ledger,
    admission: Admission,
    scope: Scope,
    outages: Outages,
    originals: Originals,
    logins: "LoginMonitor | None",
) -> list[str]:
    """Admit the seeds, recover what a kill left uncommitted, apply a new scope, and give the hosts turns.

    Returns warnings for the operator.
    """
    is_resumed = ledger.frontier.fact("seconds") is not None
    seeds = [*run.seeds(), *ledger.profile.topic.example_urls]
    for seed in seeds:
        _admit_seed(ledger, admission, seed)
    admission.offer_leads()

    warcs = seal_warcs(run)
    is_new_patch = run.patch_of is not None and not is_resumed
    warnings = queue_lost_records(run, ledger, originals, is_new_patch) if is_resumed or is_new_patch else []
    cookie_setters: list[Outcome] = []
    for outcome in unaccounted_outcomes(warcs, ledger.frontier.accounted()):
        was_lacking = _recover(ledger, admission, outcome)
        if was_lacking:
            outages.note_recovered(ledger.hosts.queue_of(outcome.task.candidate.url).host, outcome)
            if logins:
                logins.note_recovered(outcome)
        # Those after a lost one are taken again too, or its cookie would replace their newer one.
        if outcome.sets_cookie and (was_lacking or cookie_setters):
            cookie_setters.append(outcome)
    recover_cookies(run, cookie_setters)
    ledger.frontier.account({path.name: path.stat().st_size for path in warcs})

    if is_resumed:
        for entry in list(lacking_urls(run, ledger)):
            ledger.queue_again(entry, entry.rule)
        retry_unreached_seeds(run, ledger)
        warnings += rescope(ledger, admission, scope, seeds)
    if logins:
        logins.restore()
    outages.restore(is_new_patch)
    ledger.frontier.set_fact("incomplete", None)
    note_scope(ledger)
    if ledger.focus:
        ledger.focus.begin()
    for origin in ledger.urls.queued_origins():
        ledger.hosts.fill(ledger.queue(origin))
    if is_resumed or warcs or is_new_patch:
        # The last request to each host may have ended a moment ago.
        for origin, not_before in ledger.frontier.origins.holds():
            host, wait = ledger.queue(origin).host, not_before - time.time()
            if wait > max(host.pace.floor, host.pace.ceiling):
                outages.hold(host, wait)
            elif not is_new_patch or wait > 0:
                host.hold(time.monotonic() + max(host.pace.floor, wait))
    return warnings


def retry_unreached_seeds(run: Run, ledger: Ledger) -> None:
    """Give the seeds whose hosts did not answer at first another try."""
    for entry in unreached_seeds(run, ledger):
        ledger.hosts.queue_of(entry.candidate.url).given_up = None
        ledger.queue_again(entry, entry.rule)


def _admit_seed(ledger: Ledger, admission: Admission, seed: str) -> None:
    """Offer a seed, and again the redirects that it is known to make, since the scope follows them."""
    candidate = Candidate.from_seed(seed)
    admission.offer(candidate)
    for entry in ledger.urls.follow_redirects(seed):
        if entry.redirect:
            candidate = candidate.child(entry.redirect, Hop.REDIRECT, "location")
            admission.offer(candidate)


def _recover(ledger: Ledger, admission: Admission, outcome: Outcome) -> bool:
    """Enter an outcome if the frontier lacks it, and say whether it may have."""
    candidate = outcome.task.candidate
    queue = ledger.hosts.queue_of(candidate.url)
    wait = max(outcome.retry_after, queue.host.pace.delay_after(outcome.duration))
    ledger.frontier.origins.hold(queue.id, outcome.started + outcome.duration + wait)
    # A robots.txt is committed as soon as it arrives, so one that is missing was still in flight.
    if outcome.task.robots_for:
        return False
    if outcome.task.aside:
        settle(ledger, admission, queue, outcome, worker=0)
        return True
    entry = ledger.urls.get(candidate.url)
    if entry is None:
        ledger.urls.add(candidate, queue.id, State.QUEUED, ledger.priority(candidate), "recovered")
        ledger.count(None, State.QUEUED)
    # By time, because an outage sets a URL's attempts back.
    elif ledger.urls.fetched_at(candidate.url) >= outcome.started:
        return False
    elif entry.state > State.WAITING:
        ledger.urls.reroute(candidate, queue.id, State.QUEUED, ledger.priority(candidate), "recovered")
        ledger.count(entry.state, State.QUEUED)
    settle(ledger, admission, queue, outcome, worker=0)
    return True
