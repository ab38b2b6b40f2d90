"""The crawl's main loop: hand out leases, enter their results, and commit."""

import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.completeness import MOST_CONTINUATIONS, Incompleteness, assess
from heritrix_py.crawl.control.cookie_keeping import CookieKeeper
from heritrix_py.crawl.control.patching import queue_what_is_lacking
from heritrix_py.crawl.control.steering import SteeredScope, Steering
from heritrix_py.crawl.dispatch import Dispatcher
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import LeaseResult, Outcome
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.open_files import connections_allowed
from heritrix_py.crawl.outages import Outages, ParkedHost
from heritrix_py.crawl.pacing import pace_host
from heritrix_py.crawl.pool import ThreadPool
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.resuming import retry_unreached_seeds, take_up
from heritrix_py.crawl.robots_keeper import RobotsKeeper
from heritrix_py.crawl.settling import settle
from heritrix_py.crawl.statuses import Status
from heritrix_py.crawl.summary import Ending, Progress, Summary, progress_of, summarise
from heritrix_py.crawl.watermark import Watermark
from heritrix_py.crawl.work.worker import Worker
from heritrix_py.errors import HeritrixError
from heritrix_py.web.urls import host_of

if TYPE_CHECKING:
    from heritrix_py.crawl.clearing import Clearing
    from heritrix_py.crawl.login.monitor import LoginMonitor
    from heritrix_py.crawl.remote.pool import RemotePool
    from heritrix_py.crawl.topic.description import Description

_COMMIT_EVERY = 1.0
_COMMIT_AT_LEAST_EVERY = 5.0
_WORK_PER_COMMIT = 40
"""A commit rewrites several pages for each busy host, so the next waits this many times its CPU time."""
_TICK = 0.2
_GRACE = 5.0
"""How long requests in flight get to finish once the run is stopping."""
_CANCELLATION_WAIT = 1.0
_FIRST_SEED_RETRY = 60.0
"""A seed that did not answer at first is tried again after this long, if the run is still going."""


class Engine:
    """Crawls one run until it ends or is stopped. The caller holds the job's lock and closes the worker."""

    def __init__(
        self,
        run: Run,
        profile: Profile,
        scope: SteeredScope,
        worker: Worker,
        topic: "Description | None" = None,
        remote: "RemotePool | None" = None,
        continuations: int = MOST_CONTINUATIONS,
    ) -> None:
        """With a `remote` pool, other processes do the work, and `worker` only holds cookies and blocks."""
        self._run = run
        self._profile = profile
        self._scope = scope
        self._worker = worker
        self._remote = remote
        self._continuations = continuations
        self._pool = remote or ThreadPool(
            worker.work, connections_allowed(profile.politeness.total_connections)
        )
        self._ledger = ledger = Ledger(run, profile)
        if topic:
            from heritrix_py.crawl.topic.focus import Focus

            ledger.focus = Focus(ledger, scope, topic, run)
        self._admission = Admission(ledger, scope, run.warcs_dir)
        self._robots = RobotsKeeper(ledger)
        self._outages = Outages(ledger, scope, worker.mark)
        self._logins: LoginMonitor | None = None
        if scope.logins:
            from heritrix_py.crawl.login import monitor

            self._logins = monitor.LoginMonitor(ledger, scope, self._outages, worker.mark)
        self._dispatcher = Dispatcher(ledger, self._robots, worker.blocks, scope)
        add_seed_origins = (remote or worker.fetcher).add_seed_origins
        self._steering = Steering(run, ledger, scope, self._admission, add_seed_origins)
        self._clearing: Clearing | None = None
        if profile.uses_browser:
            from heritrix_py.crawl import clearing

            self._clearing = clearing.Clearing(
                ledger, scope, self._admission, self._robots, self._dispatcher, self._pool.wake
            )
            worker.line = self._clearing.line
        self._cookies = CookieKeeper(run.cookies_path)
        self._paused_at: float | None = None
        self._watermark = Watermark()
        self._began: float = time.monotonic() - ledger.frontier.fact("seconds", 0.0)
        self._next_commit = self._next_stocktaking = 0.0
        self._next_retry: float | None = None
        self._seed_retry_pause = _FIRST_SEED_RETRY
        self._next_seed_retry = time.monotonic() + _FIRST_SEED_RETRY
        self._waiting_since: float | None = None
        """Since when nothing has been left but parked hosts."""
        self.parked: list[ParkedHost] = []
        """As of a second ago."""
        self._stop_requests = 0
        self._fault: str | None = None
        self._warnings: list[str] = []

    def stop(self) -> None:
        """Stop after the requests in flight, or at the second call at once. Safe in a signal handler."""
        self._stop_requests += 1
        self._pool.wake()

    def crawl(self, show: Callable[[Progress], None]) -> Summary:
        """Run the crawl, calling `show` a few times a second."""
        with ExitStack() as stack:
            stack.callback(self._ledger.close)
            stack.callback(self._pool.close)
            stack.callback(self._steering.close)
            stack.callback(self._cookies.close)
            if self._clearing:
                stack.callback(self._clearing.close)
            self._warnings = take_up(
                self._run,
                self._ledger,
                self._admission,
                self._scope,
                self._outages,
                self._worker.originals,
                self._logins,
            )
            queue_what_is_lacking(self._run, self._ledger, self._scope)
            self._steering.sweep()
            self._worker.fetcher.restore_cookies(self._cookies.load())
            self._commit()
            ending = self._loop(show)
            self._drain()
            return self._conclude(ending)

    @property
    def warnings(self) -> list[str]:
        """What the operator should hear once the crawl has returned."""
        of_logins = list(self._logins.warnings()) if self._logins else []
        return self._warnings + of_logins + (self._ledger.focus.warnings if self._ledger.focus else [])

    @property
    def _seconds(self) -> float:
        """The time spent crawling. The clock stands still during a pause."""
        return (self._paused_at or time.monotonic()) - self._began

    def _loop(self, show: Callable[[Progress], None]) -> Ending:
        next_show = 0.0
        self._obey()
        while (ending := self._reason_to_stop()) is None:
            wait = _TICK
            if not self._steering.is_paused:
                next_release = self._outages.release(time.monotonic())
                self._release_retries()
                self._hand_out()
                due = self._ledger.hosts.next_due()
                if due is None and not self._pool.busy and self._next_retry is None:
                    # Leads are offered with the next outcome, and none comes if robots.txt refused the rest.
                    if self._admission.offer_leads() or (self._logins and self._logins.keep_run_going()):
                        continue
                    if not self._outages.keep_run_going():
                        return self._ending_when_idle()
                    self._waiting_since = self._waiting_since or time.monotonic()
                    due = self._ledger.hosts.next_due()
                wait = min(self._time_to_wait(due), next_release - time.monotonic())
            self._enter(self._pool.results(wait))
            now = time.monotonic()
            if now >= self._next_commit:
                self._commit()
            elif now >= self._next_stocktaking:
                self._take_stock()
            for lease in self._clearing.answer() if self._clearing else ():
                self._pool.submit(lease)
            if now >= next_show:
                next_show = now + _TICK
                self._obey()
                show(progress_of(self._ledger, self._seconds))
        return ending

    def _obey(self) -> None:
        self._steering.obey(self._commit)
        try:
            self._worker.blocks.refresh()
        except HeritrixError as error:
            self._fault = str(error)
        if self._steering.is_paused:
            self._paused_at = self._paused_at or time.monotonic()
        elif self._paused_at:
            self._began += time.monotonic() - self._paused_at
            self._paused_at = None

    def _reason_to_stop(self) -> Ending | None:
        max_time = self._profile.limits.max_time
        if self._ledger.focus:
            self._fault = self._fault or self._ledger.focus.fault
        if self._remote:
            self._fault = self._fault or self._remote.fault
        if self._fault:
            return Ending.FAULT
        if self._stop_requests or self._steering.must_stop:
            return Ending.INTERRUPTED
        if self._ledger.budgets.run.has_no_bytes_left:
            return Ending.MAX_BYTES
        return Ending.MAX_TIME if max_time is not None and self._seconds >= max_time else None

    def _ending_when_idle(self) -> Ending:
        counts = self._ledger.counts
        was_cut = (
            self._ledger.budgets.run.has_no_pages_left and counts[State.OVER_BUDGET] + counts[State.QUEUED]
        )
        return Ending.MAX_PAGES if was_cut else Ending.FINISHED

    def _time_to_wait(self, due: float | None) -> float:
        waits = [_TICK]
        if due is not None and self._pool.has_room:
            waits.append(due - time.monotonic())
        if self._next_retry is not None:
            waits.append(self._next_retry - time.time())
        return min(waits)

    def _release_retries(self) -> None:
        ledger = self._ledger
        if time.monotonic() >= self._next_seed_retry and not self._waiting_since:
            retry_unreached_seeds(self._run, ledger)
            self._seed_retry_pause *= 5
            self._next_seed_retry = time.monotonic() + self._seed_retry_pause
        self._next_retry = ledger.urls.next_retry()
        if self._next_retry is not None and self._next_retry <= time.time():
            for origin in ledger.urls.release_retries(time.time()):
                ledger.hosts.fill(ledger.queue(origin))
            self._next_retry = ledger.urls.next_retry()

    def _hand_out(self) -> None:
        """Give due hosts their turns, but not for so long that results wait."""
        until = time.monotonic() + _TICK
        while self._pool.has_room and (now := time.monotonic()) < until:
            host = self._ledger.hosts.take_turn(now)
            if host is None:
                return
            if lease := self._dispatcher.lease(host):
                self._pool.submit(lease)
                if not host.in_doubt:
                    self._waiting_since = None

    def _enter(self, results: list[LeaseResult]) -> None:
        # A page's resources were reported before its lease came back.
        reports = self._clearing.take_reports() if self._clearing else []
        self._enter_outcomes(reports + results)
        for result in results:
            if self._clearing:
                self._clearing.end_lease(result.lease_id)
            lease = self._dispatcher.out[result.lease_id]
            self._dispatcher.take_back(result)
            self._steering.sweep_lease(lease)
            self._fault = self._fault or result.fault or None

    def _enter_outcomes(self, results: list[LeaseResult]) -> None:
        self._keep_cookies(results)
        for result in results:
            for outcome in result.outcomes:
                self._enter_outcome(self._outages.recognise(outcome), result.worker)

    def _enter_outcome(self, outcome: Outcome, worker: int) -> None:
        ledger, task = self._ledger, outcome.task
        queue = ledger.hosts.queue_of(task.candidate.url)
        # Another machine's clock says nothing here.
        pace_host(ledger, queue, outcome, None if self._remote else outcome.ended)
        if outcome.stored:
            self._watermark.note(outcome.stored)
        if task.is_probe:
            ledger.log.attempt(outcome, worker)
        elif not task.robots_for:
            settle(ledger, self._admission, queue, outcome, worker)
        if self._logins:
            self._logins.note(outcome)
        self._outages.note(queue.host, outcome)
        if task.robots_for:
            self._robots.settle(outcome, worker)
            # The record of a robots.txt must be on disk before any lease cites it.
            self._next_commit = 0.0

    def _keep_cookies(self, results: list[LeaseResult]) -> None:
        """At once, and not at the next commit: a response that outlives a kill is not asked for again."""
        outcomes = (outcome for result in results for outcome in result.outcomes)
        for host in {host_of(outcome.task.candidate.url) for outcome in outcomes if outcome.sets_cookie}:
            self._cookies.keep(host, self._worker.fetcher.saved_cookies(host))

    def _commit(self) -> None:
        # Sync before the frontier commits: after a crash, a URL marked done must have its record on disk.
        self._worker.sync()
        frontier = self._ledger.frontier
        frontier.account(self._watermark.advance(self._dispatcher.out, self._dispatcher.last_issued))
        frontier.set_fact("seconds", self._seconds)
        self._outages.save()
        if self._logins:
            self._logins.save()
        began = time.thread_time()
        self._ledger.commit()
        pause = min(_WORK_PER_COMMIT * (time.thread_time() - began), _COMMIT_AT_LEAST_EVERY)
        self._next_commit = time.monotonic() + max(_COMMIT_EVERY, pause)
        self._take_stock()

    def _take_stock(self) -> None:
        self._next_stocktaking = time.monotonic() + _COMMIT_EVERY
        self.parked = self._outages.parked()
        self._steering.publish(progress_of(self._ledger, self._seconds), self._pool.busy, self.parked)
        floor = self._profile.limits.min_free_space
        if shutil.disk_usage(self._run.warcs_dir).free < floor:
            self._fault = f"the disk has less than {floor / 1e6:,.0f} MB free (limits.min_free_space)"

    def _drain(self) -> None:
        """Let the requests in flight finish, and cancel those that take too long."""
        self._worker.stop()
        if self._remote:
            self._remote.stop()
        if self._clearing:
            self._clearing.close()
        until = time.monotonic() + _GRACE
        while self._pool.busy and time.monotonic() < until and self._stop_requests < 2:
            self._enter(self._pool.results(_TICK))
        self._worker.fetcher.close()
        if self._remote:
            self._remote.stop(cancel=True)
        until = time.monotonic() + _CANCELLATION_WAIT
        while self._pool.busy and time.monotonic() < until:
            self._enter(self._pool.results(_TICK))

    def _conclude(self, ending: Ending) -> Summary:
        ledger = self._ledger
        if self._fault and ending is not Ending.FINISHED:
            ending = Ending.FAULT
        if self._remote:
            must_be_whole = ending not in (Ending.INTERRUPTED, Ending.FAULT)
            is_whole = self._remote.finish(patiently=must_be_whole)
            self._enter(self._pool.results(0))
            if must_be_whole and not is_whole:
                ending, self._fault = Ending.FAULT, self._fault or "a lost worker's WARC could not be sealed"
        is_over = ending not in (Ending.INTERRUPTED, Ending.FAULT)
        ledger.urls.release_leases()
        if incomplete := self._assess(ending):
            ending, is_over = Ending.INCOMPLETE, not incomplete.is_resumable
        if is_over:
            self._close_unfinished(ending)
        fault = self._fault if ending is Ending.FAULT else None
        # A finished run is never opened again, so its WARC must be finished first.
        self._worker.close()
        ledger.frontier.set_fact("finished", ending if is_over else None)
        self._commit()
        # A session that is dead must not replace the operator's cookies when the run goes on.
        for site in self._logins.lost if self._logins else ():
            self._cookies.keep(site, ())
        if is_over:
            self._cookies.discard()
        return summarise(
            ledger, self._run, ending, fault, self._seconds, self._admission.seed_warnings, incomplete
        )

    def _assess(self, ending: Ending) -> Incompleteness | None:
        """A limit excuses what a run lacks, unless the run spent it on waiting for a host."""
        if ending in (Ending.INTERRUPTED, Ending.FAULT, Ending.MAX_BYTES):
            return None
        stalls = self._outages.stalls()
        if ending is Ending.MAX_TIME and stalls and self._waiting_since:
            # The next sitting gets back the time in which nothing could be fetched.
            self._began += time.monotonic() - self._waiting_since
        elif ending is Ending.MAX_TIME or (ending is Ending.MAX_PAGES and not stalls):
            return None
        return assess(self._run, self._ledger, stalls, self._continuations)

    def _close_unfinished(self, ending: Ending) -> None:
        """A run that is over leaves no URL without an outcome."""
        ledger = self._ledger
        reasons = {each.host: f"the host {each.reason}" for each in self._outages.parked()}
        for candidate in (entry.candidate for entry in ledger.urls.unfinished()):
            host = ledger.hosts.queue_of(candidate.url).host.name
            is_cut = ending in (Ending.MAX_BYTES, Ending.MAX_TIME)
            if limit := f"limits.{ending}" if is_cut else ledger.budgets.refusal(host, candidate):
                ledger.refuse(candidate, State.OVER_BUDGET, Status.OVER_BUDGET, limit)
            else:
                reason = reasons.get(host, "its robots.txt lies on a host that is in trouble")
                ledger.refuse(candidate, State.FAILED, Status.HOST_GIVEN_UP, reason)
