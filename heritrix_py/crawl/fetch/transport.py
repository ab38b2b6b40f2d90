"""The HTTP/1.1 adapter: sends composed requests over kept-alive connections."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext

from heritrix_py.crawl.fetch.connection import Connection, IdlePool
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dialer import Dialer, Route, proxy_login_failure
from heritrix_py.crawl.fetch.incoming import BodyReader, NoAnswer, Opening, Reply, read_head
from heritrix_py.crawl.fetch.outgoing import Outgoing
from heritrix_py.crawl.fetch.spacing import Turnstile
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed
from heritrix_py.web.messages import ResponseHead

# A reused connection may prove dead only after the request has gone. Only these may then be sent twice.
_REPEATABLE = {"GET", "HEAD", "OPTIONS"}
_REQUEST_TIMEOUT = 408


class Transport:
    """Safe for any number of threads."""

    def __init__(self, dialer: Dialer, max_idle: int, spool_dir: str | None) -> None:
        self._dialer = dialer
        self._pool = IdlePool(max_idle)
        self._spool_dir = spool_dir
        self._running: set[Deadline] = set()
        self._closed = threading.Event()
        self.expires = math.inf
        """No request is sent after this time, in seconds since 1970."""

    def send(
        self,
        route: Route,
        request: Outgoing,
        deadline: Deadline,
        max_size: int | None,
        wants_body: Callable[[ResponseHead], bool] | None,
        turnstile: Turnstile | None,
    ) -> tuple[Reply, str | None]:
        """The reply, and the address that it came from."""
        self._running.add(deadline)
        connection = reply = None
        try:
            if self._closed.is_set():
                deadline.cancel()
                raise FetchFailed(FailureKind.CANCELLED, "Cancelled.")
            connection, opening = self._ask_on_idle(route, request, deadline, turnstile) or self._ask_on_new(
                route, request, deadline, turnstile
            )
            if route.proxy and route.scheme == "http" and opening.head.status == 407:
                raise proxy_login_failure()
            if mask := request.mask_head:
                interim = tuple(map(mask, opening.interim))
                opening = opening._replace(raw_head=mask(opening.raw_head), interim=interim)
            reader = BodyReader(opening, request.method, self._spool_dir)
            reply = reader.read(connection, deadline, max_size, wants_body)
            return reply, connection.ip
        except FetchFailed:
            if deadline.cancelled:
                raise FetchFailed(FailureKind.CANCELLED, "The crawl was stopped during this fetch.") from None
            raise
        finally:
            self._running.discard(deadline)
            if connection and reply and reply.reusable:
                self._pool.put(route, connection)
            elif connection:
                connection.close()

    def close(self) -> None:
        self._closed.set()
        self._pool.close()
        for deadline in self._running.copy():
            deadline.cancel()

    def _ask_on_idle(
        self, route: Route, request: Outgoing, deadline: Deadline, turnstile: Turnstile | None
    ) -> tuple[Connection, Opening] | None:
        connection = self._pool.take(route) if request.method in _REPEATABLE else None
        if connection is None:
            return None
        try:
            opening = self._ask(connection, request, deadline, turnstile)
        except NoAnswer:
            return None
        # Some servers announce that they are dropping an idle connection. That is not this URL's response.
        if opening.head.status == _REQUEST_TIMEOUT:
            connection.close()
            return None
        return connection, opening

    def _ask_on_new(
        self, route: Route, request: Outgoing, deadline: Deadline, turnstile: Turnstile | None
    ) -> tuple[Connection, Opening]:
        connection = self._dialer.open(route, deadline)
        return connection, self._ask(connection, request, deadline, turnstile)

    def _ask(
        self, connection: Connection, request: Outgoing, deadline: Deadline, turnstile: Turnstile | None
    ) -> Opening:
        """Send the request and read the response's head, or close the connection and fail."""
        try:
            with turnstile.passing(deadline, self._closed) if turnstile else nullcontext():
                self._send(connection, request, deadline)
            return read_head(connection, deadline)
        except BaseException:
            connection.close()
            raise

    def _send(self, connection: Connection, request: Outgoing, deadline: Deadline) -> None:
        # Checked last of all, since connecting and the turnstile take time, and a process may be frozen.
        if self._closed.is_set():
            raise FetchFailed(FailureKind.CANCELLED, "Cancelled.")
        if time.time() > self.expires:
            raise FetchFailed(FailureKind.CANCELLED, "The lease has run out.")
        try:
            connection.send(request.wire, deadline)
        except TimeoutError:
            raise deadline.failure("sending the request") from None
        except OSError:
            pass  # A server that refuses a large body answers and closes early. Its answer may be waiting.
