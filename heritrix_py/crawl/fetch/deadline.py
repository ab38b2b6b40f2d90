"""The time allowed for one fetch, shared by all its steps."""

import contextlib
import socket
import time
from datetime import datetime

from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed


class Deadline:
    """A total time limit and a limit for each wait. Another thread may end both early."""

    __slots__ = ("cancelled", "idle", "released", "socket", "start", "total")

    def __init__(self, total: float, idle: float) -> None:
        self.start = time.monotonic()
        self.total = total
        self.idle = idle
        self.cancelled = False
        self.socket: socket.socket | None = None
        self.released: datetime | None = None
        """When a turnstile let the request go, if it had to pass one."""

    def next_wait(self) -> float:
        """How long the next blocking call may take. Raises `TimeoutError` when no time is left."""
        left = self.start + self.total - time.monotonic()
        if left <= 0 or self.cancelled:
            raise TimeoutError
        return left if left < self.idle else self.idle

    def arm(self, sock: socket.socket) -> None:
        """Bound the socket's next call, and make it the one that `cancel` interrupts."""
        self.socket = sock
        wait = self.next_wait()
        # Setting a timeout is a system call, and the value changes only near the end.
        if sock.gettimeout() != wait:
            sock.settimeout(wait)

    def cancel(self) -> None:
        self.cancelled = True
        if (sock := self.socket) is not None:
            with contextlib.suppress(OSError):
                # Not SSLSocket.shutdown, which would take the TLS state from under its reader.
                socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def failure(self, step: str) -> FetchFailed:
        """The failure for running out of time during `step`, naming the limit that was reached."""
        elapsed = time.monotonic() - self.start
        if self.total <= self.idle or elapsed >= self.total:
            seconds, setting = self.total, "fetch.deadline"
        else:
            seconds, setting = self.idle, "fetch.timeout"
        return FetchFailed(FailureKind.TIMEOUT, f"Gave up {step} after {seconds:g} s ({setting}).")
