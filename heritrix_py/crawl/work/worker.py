"""Carries out leases."""

import threading
import time
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from heritrix_py.crawl.fetch.fetcher import Fetcher
from heritrix_py.crawl.fetch.values import Exchange, Failure, FailureKind, Request
from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome, RobotsOutcome, RobotsPointer, Task
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.work.fetch_settings import fetch_settings
from heritrix_py.crawl.work.identity import warcinfo
from heritrix_py.crawl.work.metadata import write_metadata
from heritrix_py.crawl.work.reading import MAX_ROBOTS, Content, read_content, read_signals
from heritrix_py.crawl.work.recorder import Recorder
from heritrix_py.warc.writer import WarcWriter
from heritrix_py.web.urls import split


@dataclass(frozen=True, slots=True)
class Assignment:
    """All that a worker needs to know about a run. It can be pickled."""

    profile: Profile
    seed_hosts: frozenset[str]
    job: str
    run: str
    warcs_dir: Path
    spool_dir: Path


class Worker:
    """One process's fetcher and WARC file, shared by the threads that call `work`."""

    def __init__(self, assignment: Assignment) -> None:
        self._profile = profile = assignment.profile
        self._settings_for = lru_cache(maxsize=1024)(
            partial(fetch_settings, profile, seed_hosts=assignment.seed_hosts, spool=assignment.spool_dir)
        )
        self.fetcher = Fetcher(self._settings_for(""))
        self._writer = WarcWriter(
            assignment.warcs_dir,
            f"{profile.warc.prefix or assignment.job}-{assignment.run}",
            warcinfo(profile, assignment.job, assignment.run),
            profile.warc.max_size,
        )
        self._recorder = Recorder(self._writer, profile.warc.compression, assignment.spool_dir)
        self._stopping = threading.Event()
        self._quiet_until: dict[str, float] = {}

    def work(self, lease: Lease, number: int) -> LeaseResult:
        """Make a lease's requests in order, for as long as it is polite to go on."""
        began = time.monotonic()
        host = split(lease.origin).authority
        outcomes: list[Outcome] = []
        delay = lease.delay
        for task in lease.tasks:
            if outcomes and (delay := lease.pace.delay_after(outcomes[-1].duration)):
                self._stopping.wait(delay)
            # A server that pushes back on one connection means all of them.
            is_pushed_back = began < self._quiet_until.get(lease.origin, 0)
            if is_pushed_back or self._stopping.is_set() or time.time() > lease.deadline:
                break
            try:
                outcome = self._attempt(task, lease, host, delay)
            except OSError as error:
                return LeaseResult(lease.id, number, tuple(outcomes), error.strerror or str(error))
            if outcome is None:
                break
            outcomes.append(outcome)
        return LeaseResult(lease.id, number, tuple(outcomes))

    def stop(self) -> None:
        """Start no further request."""
        self._stopping.set()

    def sync(self) -> None:
        """Put every record written so far on the disk."""
        if self._profile.warc.sync:
            self._writer.sync()

    def close(self) -> None:
        """Cancel the requests in flight, and finish the WARC file."""
        self.stop()
        self.fetcher.close()
        self._recorder.close()

    def _attempt(self, task: Task, lease: Lease, host: str, delay: float) -> Outcome | None:
        """Make one request. None if it was cancelled."""
        settings = self._settings_for(host)
        if task.robots_for and settings.max_size is not None:
            settings = replace(settings, max_size=max(settings.max_size, MAX_ROBOTS))
        started = time.time()
        result = self.fetcher.fetch(Request(task.candidate.url), settings)
        if result.lookup:
            self._recorder.record_lookup(result.lookup)
        if isinstance(result, Failure):
            return _failed(task, result, started)
        try:
            return self._capture(task, result, lease, self._profile.for_host(host), delay)
        finally:
            result.close()

    def _capture(
        self, task: Task, exchange: Exchange, lease: Lease, profile: Profile, delay: float
    ) -> Outcome:
        truncated = exchange.truncated or ""
        signals = read_signals(exchange.url, exchange.head, truncated)
        if exchange.status in (429, 503):
            self._quiet_until[lease.origin] = time.monotonic() + signals.retry_after
        try:
            content = read_content(task, exchange, profile.robots)
        except Exception as error:
            # Whatever a page does to the link finder, it costs neither the capture nor the crawl.
            content = Content("", problem=f"its links could not be read ({type(error).__name__})")
        metadata = write_metadata(task, exchange, content, profile.robots, delay)
        robots = replace(lease.robots, outcome=RobotsOutcome.IGNORED) if task.ignores_robots else lease.robots
        if task.robots_for:
            robots = RobotsPointer(RobotsOutcome.EXEMPT)
        return Outcome(
            task,
            exchange.status,
            exchange.started.timestamp(),
            exchange.duration,
            self._recorder.record(exchange, robots, metadata),
            size=exchange.size,
            digest=exchange.payload_digest,
            truncated=truncated,
            send_again=exchange.send_again,
            **signals._asdict(),
            **content._asdict(),
        )


def _failed(task: Task, failure: Failure, started: float) -> Outcome | None:
    if failure.kind is FailureKind.CANCELLED:
        return None
    if failure.kind is FailureKind.LOCAL:
        raise OSError(failure.message)
    return Outcome(
        task, failure.status, started, failure.duration, problem=failure.message, retryable=failure.retryable
    )
