"""Host name look-ups that are cached, shared between threads, and bounded in time."""

import socket
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime

from heritrix_py.crawl.fetch.addresses import fixed_addresses
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, Lookup

LIFETIME = 600
MAX_HOSTS = 50_000
_CANCEL_CHECK_INTERVAL = 0.2


def ask_system(host: str) -> tuple[str, ...]:
    """The system resolver's addresses for a host, in its order of preference."""
    # As bytes, because the name is already ASCII and Python's IDNA codec refuses some that exist.
    answers = socket.getaddrinfo(host.encode("ascii"), None, type=socket.SOCK_STREAM)
    return tuple(dict.fromkeys(str(answer[4][0]) for answer in answers))


class _Query:
    """One look-up, which any number of threads may wait for."""

    def __init__(self) -> None:
        self.finished = threading.Event()
        self.expires = float("inf")
        self.lookup: Lookup | None = None
        self.error = "no address"


class Resolver:
    """Remembers answers for `lifetime` seconds. Failures are not remembered, so a retry asks again."""

    def __init__(self, ask: Callable[[str], tuple[str, ...]] = ask_system, lifetime: int = LIFETIME) -> None:
        self._ask = ask
        self._lifetime = lifetime
        self._lock = threading.Lock()
        self._queries: OrderedDict[str, _Query] = OrderedDict()
        self._unreported: dict[str, Lookup] = {}

    def look_up(self, host: str, deadline: Deadline) -> Lookup:
        if addresses := fixed_addresses(host):
            return Lookup(host, addresses, datetime.now(UTC))
        query = self._query(host)
        try:
            give_up = time.monotonic() + deadline.next_wait()
            while not query.finished.wait(min(deadline.next_wait(), _CANCEL_CHECK_INTERVAL)):
                if time.monotonic() >= give_up:
                    raise TimeoutError
        except TimeoutError:
            raise deadline.failure(f"looking up {host}") from None
        if query.lookup is None:
            message = f"Can't find the host {host} ({query.error}). Check its spelling and your network."
            raise FetchFailed(FailureKind.DNS, message)
        return query.lookup

    def take_unreported(self, host: str) -> Lookup | None:
        """The host's latest look-up, to the first caller only."""
        return self._unreported.pop(host, None)

    def _query(self, host: str) -> _Query:
        with self._lock:
            query = self._queries.get(host)
            if query is None or query.expires <= time.monotonic():
                query = _Query()
                # The system's resolver can't be interrupted, so it runs on a thread that may be abandoned.
                threading.Thread(target=self._run, args=(host, query), name="dns", daemon=True).start()
                self._queries[host] = query
            self._queries.move_to_end(host)
            if len(self._queries) > MAX_HOSTS:
                self._unreported.pop(self._queries.popitem(last=False)[0], None)
            return query

    def _run(self, host: str, query: _Query) -> None:
        try:
            if addresses := self._ask(host):
                query.lookup = Lookup(host, addresses, datetime.now(UTC), self._lifetime)
                self._unreported[host] = query.lookup
        except OSError as error:
            query.error = error.strerror or query.error
        except ValueError:
            query.error = "not a valid name"
        finally:
            query.expires = time.monotonic() + (self._lifetime if query.lookup else 0)
            query.finished.set()
