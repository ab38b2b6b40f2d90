"""An open connection, and the pool in which idle ones wait."""

import select
import socket
import sys
import threading
import time
from collections.abc import Hashable
from contextlib import suppress

from heritrix_py.crawl.fetch.deadline import Deadline

# Below the size at which the C allocator maps fresh pages for every read.
_RECEIVE_SIZE = 96 * 1024
_SEND_SIZE = 64 * 1024
# Firewalls forget idle connections without a word, and using one then costs a whole timeout.
_MAX_IDLE_SECONDS = 60.0
_QUICK_ACK: int | None = getattr(socket, "TCP_QUICKACK", None)  # only Linux has it


class Connection:
    """A socket whose every call is bounded by a deadline. One thread uses it at a time."""

    __slots__ = ("_may_owe_ack", "idle_since", "ip", "socket")

    def __init__(self, sock: socket.socket, ip: str | None) -> None:
        self.socket = sock
        self.ip = ip
        self.idle_since = 0.0
        self._may_owe_ack = False

    def send(self, data: bytes, deadline: Deadline) -> None:
        sent = 0
        self._may_owe_ack = False
        while sent < len(data):
            deadline.arm(self.socket)
            sent += self.socket.send(data[sent : sent + _SEND_SIZE])

    def receive(self, deadline: Deadline) -> bytes:
        """The next bytes, or none when the server has closed."""
        deadline.arm(self.socket)
        # Many servers hold back a response's last piece until the one before is acknowledged (Nagle's
        # algorithm), and on a reused connection our system would put that off for 40 ms.
        if self._may_owe_ack and _QUICK_ACK:
            with suppress(OSError):
                self.socket.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)
        data = self.socket.recv(_RECEIVE_SIZE)
        self._may_owe_ack = len(data) < _RECEIVE_SIZE
        return data

    def is_quiet(self) -> bool:
        """False if the server has closed, or has sent bytes that answer no request."""
        pending = getattr(self.socket, "pending", None)
        if pending and pending():
            return False
        # Windows has only select, which elsewhere fails on descriptors above 1,023.
        if sys.platform == "win32":
            return not select.select([self.socket], [], [], 0)[0]
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        return not poller.poll(0)

    def close(self) -> None:
        self.socket.close()


class IdlePool:
    """At most `capacity` idle connections in all. The one unused for longest makes room."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._by_route: dict[Hashable, list[Connection]] = {}
        self._by_age: dict[Connection, Hashable] = {}

    def take(self, route: Hashable) -> Connection | None:
        """The route's most recently used connection that still looks sound."""
        while True:
            with self._lock:
                waiting = self._by_route.get(route)
                if not waiting:
                    return None
                connection = self._remove(waiting[-1])
            if time.monotonic() - connection.idle_since < _MAX_IDLE_SECONDS and connection.is_quiet():
                return connection
            connection.close()

    def put(self, route: Hashable, connection: Connection) -> None:
        connection.idle_since = time.monotonic()
        with self._lock:
            self._by_route.setdefault(route, []).append(connection)
            self._by_age[connection] = route
            self._shrink()

    def close(self) -> None:
        """Close the idle connections, and any that are returned later."""
        with self._lock:
            self._capacity = 0
            self._shrink()

    def _shrink(self) -> None:
        while len(self._by_age) > self._capacity:
            self._remove(next(iter(self._by_age))).close()

    def _remove(self, connection: Connection) -> Connection:
        route = self._by_age.pop(connection)
        waiting = self._by_route[route]
        waiting.remove(connection)
        if not waiting:
            del self._by_route[route]
        return connection
