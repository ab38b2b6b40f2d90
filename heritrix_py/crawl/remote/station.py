"""A worker process's side of a crawl: one Worker and one series of WARCs, which outlive the tasks.

The three functions are the tasks. Only `open_station` makes a station and each batch is taken once, so a task
that Dask repeats, here or in another process, makes no request.
"""

import threading
import time
from dataclasses import replace

from msgspec import structs

from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.leases import LeaseResult
from heritrix_py.crawl.pool import ThreadPool
from heritrix_py.crawl.remote.messages import Batch, News, Report, StationGone, with_shared_links
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.crawl.work.worker import Assignment, Worker
from heritrix_py.web.urls import host_of

WATCH_SECONDS = 0.05
"""How soon after its time has run out a station cancels the requests in flight."""
_LONGEST_WAIT = 0.03
"""For results. New leases wait for the report, so it can't be long."""
_FIRST_BATCH_SECONDS = 3600.0
"""A large run takes long to resume, and until its first batch a station holds nothing but memory."""

_stations: dict[str, "_Station"] = {}


def open_station(assignment: Assignment) -> float:
    """Make the station named by the assignment's `file_token`. Returns the time on this machine."""
    if assignment.file_token not in _stations:
        _stations[assignment.file_token] = _Station(assignment)
    return time.time()


def run_batch(token: str, batch: Batch) -> Report:
    """Start a batch's leases, and report on whichever leases end in the next moments."""
    return _find(token).take(batch)


def close_station(token: str) -> None:
    """Finish the station's WARC."""
    _find(token).finish()


def _find(token: str) -> "_Station":
    if station := _stations.get(token):
        return station
    raise StationGone("it was restarted, or heard nothing for too long")


class _Station:
    def __init__(self, assignment: Assignment) -> None:
        self._token = assignment.file_token
        self._settings = assignment.profile.workers
        self._worker = Worker(assignment)
        self._pool = ThreadPool(self._worker.work, assignment.profile.politeness.total_connections)
        self._cookies = _CookieChanges(self._worker)
        self._batches = 0
        self._until = time.time() + _FIRST_BATCH_SECONDS
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def take(self, batch: Batch) -> Report:
        self._renew(batch)
        self._learn(batch.news)
        if batch.must_stop:
            self._worker.stop()
        if batch.must_cancel:
            self._worker.fetcher.close()
        for lease in batch.leases:
            self._pool.submit(structs.replace(lease, deadline=batch.until))
        results = self._gather()
        if results:
            # The coordinator commits whatever it is told, and lets other workers cite it.
            self._worker.sync()
        return Report(with_shared_links(results), self._cookies.made_by(results))

    def finish(self) -> None:
        with self._lock:
            self._require_time()
            self._closed.set()
        try:
            self._worker.close()
        finally:
            self._leave()

    def _renew(self, batch: Batch) -> None:
        with self._lock:
            self._require_time()
            if batch.number != self._batches + 1:
                raise StationGone("it was given the same task twice")
            # A clock that has fallen behind would let us go on after our hosts have been given to others.
            if batch.until - time.time() > self._settings.lease + self._settings.clock_skew:
                self._until = 0.0
                raise StationGone("its clock has fallen behind by more than workers.clock_skew")
            self._batches, self._until = batch.number, batch.until
            self._worker.expire_at(batch.until)

    def _require_time(self) -> None:
        if self._closed.is_set() or time.time() > self._until:
            raise StationGone("it heard nothing for too long")

    def _learn(self, news: News) -> None:
        self._worker.blocks.refresh()
        self._cookies.adopt(news.cookies)
        if news.seed_origins:
            self._worker.fetcher.add_seed_origins(news.seed_origins)
        for digest, stored in news.payloads:
            self._worker.originals.note(digest, stored)

    def _gather(self) -> list[LeaseResult]:
        """Wait for half of the leases, so that a report is worth its cost and the rest keep us busy."""
        results: list[LeaseResult] = []
        until = time.monotonic() + _LONGEST_WAIT
        while self._pool.busy > len(results) and (left := until - time.monotonic()) > 0:
            results += self._pool.results(left)
        return results

    def _watch(self) -> None:
        """When the time runs out, drop everything. The open WARC is then the coordinator's to seal."""
        while not self._closed.wait(WATCH_SECONDS):
            with self._lock:
                if time.time() <= self._until or self._closed.is_set():
                    continue
                self._closed.set()
            self._worker.abandon()
            self._leave()

    def _leave(self) -> None:
        self._pool.close()
        _stations.pop(self._token, None)


class _CookieChanges:
    """Only changes travel, so that workers on two hosts of one site don't undo each other's cookies."""

    def __init__(self, worker: Worker) -> None:
        self._fetcher = worker.fetcher
        self._shared: dict[str, dict[tuple[str, str, str], SavedCookie]] = {}

    def adopt(self, cookies: list[SavedCookie]) -> None:
        self._fetcher.restore_cookies(cookies)
        for cookie in cookies:
            self._of_site(cookie.domain)[_key(cookie)] = cookie

    def made_by(self, results: list[LeaseResult]) -> list[SavedCookie]:
        outcomes = (outcome for result in results for outcome in result.outcomes)
        changes: list[SavedCookie] = []
        for host in {host_of(outcome.task.candidate.url) for outcome in outcomes if outcome.sets_cookie}:
            shared = self._of_site(host)
            current = {_key(cookie): cookie for cookie in self._fetcher.saved_cookies(host)}
            changes += [cookie for key, cookie in current.items() if shared.get(key) != cookie]
            gone = [cookie for key, cookie in shared.items() if key not in current and cookie.expires != 1]
            changes += [replace(cookie, expires=1) for cookie in gone]
            shared.clear()
            shared.update(current)
        return changes

    def _of_site(self, host: str) -> dict[tuple[str, str, str], SavedCookie]:
        return self._shared.setdefault(registered_domain(host.strip(".")), {})


def _key(cookie: SavedCookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name
