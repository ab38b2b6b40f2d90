"""Shares leases out among worker processes, behind the same interface as the pool of threads."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from heritrix_py.crawl.control.precautions import secret_settings
from heritrix_py.crawl.fetch.fetcher import Fetcher
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Lease, LeaseResult
from heritrix_py.crawl.open_files import connections_allowed
from heritrix_py.crawl.remote.horizon import Horizon
from heritrix_py.crawl.remote.link import Link, Office
from heritrix_py.crawl.remote.messages import News, Report
from heritrix_py.crawl.remote.posts import DaskPosts, LocalPosts, Posts
from heritrix_py.crawl.work.originals import may_be_shared
from heritrix_py.crawl.work.worker import Assignment
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.web.urls import split

_ROLL_CALL_SECONDS = 0.5
_MOST_FUTILE_TRIES = 3
_PARTING_SECONDS = 3.0


@contextmanager
def open_posts(assignment: Assignment, warn: Callable[[str], None]) -> Iterator[Posts]:
    """The processes that the profile asks for. A cluster is reached and vetted here."""
    settings = assignment.profile.workers
    if settings.lease < max(1.0, 2 * settings.clock_skew):
        raise BadInput("workers.lease must be at least 1 s, and at least twice workers.clock_skew.")
    with ExitStack() as stack:
        if settings.cluster:
            from heritrix_py.cluster.connecting import connect

            shared = assignment.warcs_dir
            shared.mkdir(exist_ok=True)
            has_secrets = bool(secret_settings(assignment.profile))
            yield DaskPosts(stack.enter_context(connect(settings.cluster, shared, warn, has_secrets)))
        else:
            posts = LocalPosts(settings.processes)
            for name in posts.names():
                stack.callback(posts.dismiss, name)
            yield posts


class RemotePool:
    """Takes leases and gives back their results. All but `wake` is for the engine's thread only.

    `fetcher` is the coordinator's own. It fetches nothing, and holds the cookies of all the workers.
    """

    def __init__(
        self, run: Run, assignment: Assignment, posts: Posts, fetcher: Fetcher, warn: Callable[[str], None]
    ) -> None:
        self.busy = 0
        self.fault: str | None = None
        """Why no more work can be done."""
        self._profile = profile = assignment.profile
        self._shares_payloads = any(each.recrawl.across_urls for each in (profile, *profile.hosts.values()))
        self._fetcher = fetcher
        self._inbox: queue.SimpleQueue[tuple[Link | None, Report] | None] = queue.SimpleQueue()
        self._office = Office(assignment, posts, Horizon(run), lambda *item: self._inbox.put(item), warn)
        self._seed_origins: list[str] = []
        self._loads: dict[Link, int] = {}
        self._homes: dict[str, Link] = {}
        self._hosts: dict[int, str] = {}
        self._active = Counter[str]()
        self._links: dict[str, Link] = {}
        self._unsealed = self._is_finished = False
        self._most_busy = connections_allowed(assignment.profile.politeness.total_connections)
        self._futile = Counter[str]()
        self._roll_lock = threading.Lock()
        self._stopping = threading.Event()

    def start(self) -> None:
        """Open a station on each worker. Raises `HeritrixError` if one of them refuses."""
        self._call_roll()
        for link in self._links.values():
            while link.thread.is_alive() and not link.was_opened:
                time.sleep(0.005)
            if link.is_refused:
                raise HeritrixError(f"The worker {link.name} is refused: {link.problem}")
        threading.Thread(target=self._keep_roll, name="roll", daemon=True).start()

    @property
    def has_room(self) -> bool:
        has_workers = any(link.is_open for link in self._loads)
        return has_workers and self.busy < self._most_busy

    def submit(self, lease: Lease) -> None:
        self.busy += 1
        host = self._hosts[lease.id] = split(lease.origin).authority
        link = self._link_for(host)
        self._active[host] += 1
        if link and link.give(lease):
            self._homes[host] = link
            self._loads[link] += 1
        else:
            self._inbox.put((None, Report([LeaseResult(lease.id, 0, ())])))

    def results(self, timeout: float) -> list[LeaseResult]:
        """The results that are ready, after waiting up to `timeout` for the first."""
        for link in self._loads:
            link.flush()
        try:
            items = [self._inbox.get(timeout=max(timeout, 0))]
        except queue.Empty:
            return []
        items += [self._inbox.get() for _ in range(self._inbox.qsize())]
        return [result for item in items if item for result in self._receive(*item)]

    def wake(self) -> None:
        """End the wait in `results`. Safe in a signal handler."""
        self._inbox.put(None)

    def add_seed_origins(self, origins: Iterable[str]) -> None:
        news = News(seed_origins=list(origins))
        self._seed_origins += news.seed_origins
        self._spread(news, None)

    def stop(self, cancel: bool = False) -> None:
        """Have no further request started, and perhaps those in flight cancelled."""
        with self._roll_lock:
            self._stopping.set()
        for link in self._links.values():
            link.must_stop = True
            link.must_cancel |= cancel

    def finish(self, patiently: bool) -> bool:
        """Have the WARCs finished, and say if all are. A run that is over waits `patiently` for them."""
        self.stop(cancel=True)
        self._is_finished = True
        links = list(self._links.values())
        for link in links:
            link.must_close = True
            link.flush()
        until = time.monotonic() + _PARTING_SECONDS
        for link in links:
            if link.was_opened:
                link.thread.join(None if patiently else max(0.0, until - time.monotonic()))
        is_settled = all(link.is_settled for link in links) and not self._unsealed
        if is_settled and patiently:
            self._office.horizon.clear()
        elif is_settled:
            # On a full disk the note stays as it is, which costs the resume only a wait.
            with suppress(OSError):
                self._office.horizon.lapse()
        return is_settled

    def close(self) -> None:
        if not self._is_finished:
            self.finish(patiently=False)

    def _link_for(self, host: str) -> Link | None:
        """A host keeps its worker, which has its connections, spaces its requests and hears it push back.

        It moves only between leases, and only from a worker that has clearly more to do than another.
        """
        idlest = min(
            (link for link in self._loads if link.is_open), key=self._loads.__getitem__, default=None
        )
        home = self._homes.get(host)
        if idlest is None or home is None or not home.is_open:
            return idlest
        is_overworked = self._loads[home] > 2 * self._loads[idlest] + 1
        return idlest if is_overworked and not self._active[host] else home

    def _receive(self, link: Link | None, report: Report) -> list[LeaseResult]:
        if link and not report.results:
            self._loads = {other: load for other, load in self._loads.items() if other.is_open} | {link: 0}
            link.tell(News(self._fetcher.saved_cookies(), seed_origins=self._seed_origins))
        news = News(report.cookies)
        self._fetcher.restore_cookies(report.cookies)
        for result in report.results:
            host = self._hosts.pop(result.lease_id)
            self._active[host] -= 1
            if not self._active[host]:
                del self._active[host]
            for outcome in result.outcomes if self._shares_payloads else ():
                if outcome.stored and may_be_shared(outcome):
                    news.payloads.append((outcome.digest, outcome.stored))
        self.busy -= len(report.results)
        if link and link in self._loads:
            self._loads[link] -= len(report.results)
        if news.cookies or news.payloads:
            self._spread(news, link)
        return report.results

    def _spread(self, news: News, source: Link | None) -> None:
        for link in self._loads:
            if link is not source and link.is_open:
                link.tell(news)

    def _keep_roll(self) -> None:
        had_workers = True
        while not self._stopping.wait(_ROLL_CALL_SECONDS) and not self.fault:
            try:
                has_workers = self._call_roll()
            except HeritrixError:
                self.fault = f"the Dask scheduler at {self._profile.workers.cluster} has gone"
                return
            # Were this thread to end unnoticed, the crawl would wait for ever for workers.
            except Exception as error:
                self.fault = f"the workers could not be listed and tested ({error})"
                return
            if had_workers and not has_workers:
                self._office.warn("The cluster has no worker left. The crawl goes on when one joins.")
            had_workers = has_workers

    def _call_roll(self) -> bool:
        """Open a station wherever there is none, and say if there is any worker at all."""
        names = self._office.posts.names()
        with self._roll_lock:
            if self._stopping.is_set():
                return True
            for link in [link for link in self._links.values() if not link.thread.is_alive()]:
                self._bury(link)
            self._futile = Counter({name: self._futile[name] for name in names})
            usable = [name for name in names if self._futile[name] < _MOST_FUTILE_TRIES]
            for name in usable:
                self._links[name] = self._links.get(name) or Link(name, self._office)
            if names and not usable:
                self.fault = "every worker has failed again and again"
        return bool(names)

    def _bury(self, link: Link) -> None:
        del self._links[link.name]
        if link.was_useful:
            self._futile[link.name] = 0
        # A cluster's frozen worker may thaw at any time, and Dask drops one that never does.
        elif link.was_opened or not (link.was_silent and self._profile.workers.cluster):
            self._futile[link.name] += 1
        if link.is_refused:
            self._futile[link.name] = _MOST_FUTILE_TRIES
        if not link.was_opened:
            self._office.warn(f"The worker {link.name} is left out: {link.problem}")
        if not link.is_settled:
            self._unsealed = True
            self.fault = f"the WARC of the lost worker {link.name} could not be sealed"
