"""Keeps apart the requests that several connections send to one host."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed
from heritrix_py.web.timestamps import now


class Turnstile:
    """Leases go out a pause apart, but one may be slow to arrive or connect, and the next catch it up."""

    def __init__(self) -> None:
        self.pause = 0.0
        self._lock = threading.Lock()
        self._passed_at = self._turned_back_at = -math.inf
        self._last: Deadline | None = None

    def turn_back(self) -> None:
        """Cancel the fetches that have begun and are still to pass."""
        self._turned_back_at = time.monotonic()

    @contextmanager
    def passing(self, deadline: Deadline, closed: threading.Event) -> Iterator[None]:
        """Send a request inside this. The wait counts neither towards its deadline nor its duration."""
        came = time.monotonic()
        with self._lock:
            # A request that met a dead connection goes again at once.
            if deadline is not self._last:
                closed.wait(self._passed_at + self.pause - time.monotonic())
            if deadline.start < self._turned_back_at:
                raise FetchFailed(FailureKind.CANCELLED, "The server has asked for a pause.")
            deadline.start += time.monotonic() - came
            deadline.released = now()
            try:
                yield
            finally:
                self._passed_at, self._last = time.monotonic(), deadline
