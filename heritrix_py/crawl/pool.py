"""Runs leases on threads, which are started as they are needed."""

import queue
import threading
from collections.abc import Callable

from heritrix_py.crawl.leases import Lease, LeaseResult


class ThreadPool:
    """Takes leases and gives back their results. All but `wake` is for the engine's thread only."""

    def __init__(self, work: Callable[[Lease, int], LeaseResult], size: int) -> None:
        self._work = work
        self._size = size
        self._threads = 0
        self.busy = 0
        self._leases: queue.SimpleQueue[Lease | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[LeaseResult | BaseException | None] = queue.SimpleQueue()

    @property
    def has_room(self) -> bool:
        return self.busy < self._size

    def submit(self, lease: Lease) -> None:
        self.busy += 1
        self._leases.put(lease)
        if self.busy > self._threads:
            self._threads += 1
            # A daemon, because a DNS look-up cannot be cancelled and must not keep the process alive.
            threading.Thread(target=self._serve, args=(self._threads,), daemon=True).start()

    def results(self, timeout: float) -> list[LeaseResult]:
        """The results that are ready, after waiting up to `timeout` for the first."""
        try:
            items = [self._results.get(timeout=max(timeout, 0))]
        except queue.Empty:
            return []
        items += [self._results.get() for _ in range(self._results.qsize())]
        results = []
        for item in items:
            if isinstance(item, BaseException):
                raise item
            if item is not None:
                results.append(item)
        self.busy -= len(results)
        return results

    def wake(self) -> None:
        """End the wait in `results`. Safe in a signal handler."""
        self._results.put(None)

    def close(self) -> None:
        for _ in range(self._threads):
            self._leases.put(None)

    def _serve(self, number: int) -> None:
        while (lease := self._leases.get()) is not None:
            try:
                self._results.put(self._work(lease, number))
            except BaseException as error:
                self._results.put(error)
