"""The coordinator's line to one station, from its opening until its WARCs are finished or sealed."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass, replace
from itertools import takewhile
from uuid import uuid4

from msgspec import structs

from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome
from heritrix_py.crawl.recovery import unaccounted_outcomes
from heritrix_py.crawl.remote.horizon import Horizon
from heritrix_py.crawl.remote.messages import Batch, News, Report, StationGone
from heritrix_py.crawl.remote.posts import Posts
from heritrix_py.crawl.remote.salvage import seal_by_copy
from heritrix_py.crawl.remote.station import WATCH_SECONDS, close_station, open_station, run_batch
from heritrix_py.crawl.watermark import Watermark
from heritrix_py.crawl.work.worker import Assignment
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.records import OPEN_SUFFIX

_OPENING_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Office:
    """What all of a crawl's links share."""

    assignment: Assignment
    posts: Posts
    horizon: Horizon
    deliver: Callable[["Link", Report], None]
    """A link's first report is empty, and says that it is open."""
    warn: Callable[[str], None]


class Link:
    """Its thread has one batch under way at a time, so whatever gathers meanwhile travels together."""

    def __init__(self, name: str, office: Office) -> None:
        self.name = name
        self.is_open = False
        self.was_opened = False
        self.was_useful = False
        self.is_settled = True
        """False while the station may have a WARC open."""
        self.problem = ""
        """Why it ended before it was told to."""
        self.is_refused = self.was_silent = False
        self.must_stop = self.must_cancel = self.must_close = False
        self._office = office
        self._settings = office.assignment.profile.workers
        self._token = uuid4().hex[:8]
        self._lock = threading.Lock()
        self._called = threading.Event()
        self._waiting: list[Lease] = []
        self._news = News()
        self._out: dict[int, Lease] = {}
        self._quiet_at = 0.0
        self._watermark = Watermark()
        self._accounted: dict[str, int] = {}
        self.thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.thread.start()

    def give(self, lease: Lease) -> bool:
        """Put a lease into the next batch, unless the station has been lost."""
        with self._lock:
            if self.is_open:
                self._waiting.append(lease)
            return self.is_open

    def tell(self, news: News) -> None:
        with self._lock:
            self._news.add(news)

    def flush(self) -> None:
        """Send the next batch as soon as there is a reason to."""
        if self._waiting or self.must_close or not self._quiet_at:
            self._called.set()

    def _run(self) -> None:
        try:
            self._open()
            self._serve()
            self.is_settled = True
        # A lost process shows as any of the exceptions of Dask, of pickle and of the system.
        except BaseException as error:
            self.is_refused = isinstance(error, HeritrixError) and not self.was_opened
            self.was_silent = isinstance(error, TimeoutError)
            self.problem = _describe(error)
        with self._lock:
            self.is_open = False
        self._office.posts.dismiss(self.name)
        if not self.is_settled or self._waiting:
            self._salvage()

    def _open(self) -> None:
        office, skew = self._office, self._settings.clock_skew
        assignment = replace(office.assignment, file_token=self._token)
        office.posts.call(self.name, _OPENING_SECONDS, open_station, assignment)
        # The first call took long to import our code, and so says little about the clock.
        asked = time.time()
        clock = office.posts.call(self.name, _OPENING_SECONDS, open_station, assignment)
        if (off := max(asked - clock, clock - time.time())) > skew:
            office.posts.call(self.name, _OPENING_SECONDS, close_station, self._token)
            raise HeritrixError(
                f"its clock is {off:.1f} s off, more than workers.clock_skew. Set the clocks by NTP."
            )
        self.was_opened = self.is_open = True
        office.deliver(self, Report([]))

    def _serve(self) -> None:
        office, seconds = self._office, self._settings.lease
        number = last_lease = 0
        # Until its first batch a station has no file, and the run may not have its folder.
        self._called.wait()
        while not self.must_close:
            self._called.clear()
            until = time.time() + seconds
            quiet_at = until + self._settings.clock_skew + 2 * WATCH_SECONDS
            office.horizon.extend(quiet_at)
            self._quiet_at, self.is_settled = quiet_at, False
            with self._lock:
                leases, news, self._waiting, self._news = self._waiting, self._news, [], News()
            self._out.update((lease.id, lease) for lease in leases)
            number, last_lease = number + 1, leases[-1].id if leases else last_lease
            batch = Batch(number, until, leases, news, self.must_stop, self.must_cancel)
            self._pass_on(office.posts.call(self.name, seconds, run_batch, self._token, batch), last_lease)
            if not self._out and not self._waiting and not self.must_close:
                self._called.wait(seconds / 4)
        office.posts.call(self.name, seconds, close_station, self._token)

    def _pass_on(self, report: Report, last_lease: int) -> None:
        for result in report.results:
            del self._out[result.lease_id]
            for outcome in result.outcomes:
                self.was_useful = True
                if outcome.stored:
                    self._watermark.note(outcome.stored)
        if report.results:
            self._accounted.update(self._watermark.advance(self._out, last_lease))
            self._office.deliver(self, report)

    def _salvage(self) -> None:
        """Once the station can do nothing more, seal its WARC and end its leases with what that holds."""
        if not self.must_stop:
            self._office.warn(f"Lost the worker {self.name} ({self.problem}). Its leases go to the others.")
        time.sleep(max(0.0, self._quiet_at - time.time()))
        leases = [*self._out.values(), *self._waiting]
        found: dict[tuple[str, int], Outcome] = {}
        fault = ""
        try:
            folder, pattern = self._office.assignment.warcs_dir, f"[!.]*-{self._token}-*.warc.gz"
            for path in list(folder.glob(pattern + OPEN_SUFFIX)):
                seal_by_copy(path, self._office.assignment.collection_root)
            for outcome in unaccounted_outcomes(sorted(folder.glob(pattern)), self._accounted):
                found[outcome.task.candidate.url, outcome.task.attempt] = outcome
            self.is_settled = True
        except (OSError, HeritrixError) as error:
            fault = f"the WARC of the lost worker {self.name} could not be sealed ({error})"
        # A request may have ended at the last moment, so each host is owed its pause from then.
        for lease in sorted(leases, key=_pause):
            time.sleep(max(0.0, self._quiet_at + _pause(lease) - time.time()))
            self._office.deliver(self, Report([LeaseResult(lease.id, 0, _done_of(lease, found), fault)]))


def _pause(lease: Lease) -> float:
    return max(lease.delay, lease.pace.floor)


def _done_of(lease: Lease, found: dict[tuple[str, int], Outcome]) -> tuple[Outcome, ...]:
    """A lease's first outcomes, up to one whose robots rules or cookies were lost with the worker."""
    outcomes = (
        structs.replace(outcome, task=task)
        if (outcome := found.get((task.candidate.url, task.attempt)))
        else None
        for task in lease.tasks
    )
    return tuple(filter(None, takewhile(_is_usable, outcomes)))


def _is_usable(outcome: Outcome | None) -> bool:
    if outcome is None:
        return False
    # A server's call to slow down must be heard, whatever came with it.
    return outcome.asks_to_wait or not (outcome.task.robots_for or outcome.sets_cookie)


def _describe(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, HeritrixError | StationGone | OSError):
        return str(error)
    if isinstance(error, BrokenExecutor):
        return "its process ended"
    return "the scheduler dropped its task" if isinstance(error, CancelledError) else f"{error!r:.200}"
