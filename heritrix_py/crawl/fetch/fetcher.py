"""The recording fetcher: one request in, the bytes that crossed the wire out."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

from heritrix_py.crawl.fetch.addresses import AddressPolicy
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dialer import Dialer, Route
from heritrix_py.crawl.fetch.dns import Resolver
from heritrix_py.crawl.fetch.outgoing import Additions, compose_request
from heritrix_py.crawl.fetch.proxies import parse_proxy
from heritrix_py.crawl.fetch.spacing import Turnstile
from heritrix_py.crawl.fetch.transport import Transport
from heritrix_py.crawl.fetch.values import (
    Exchange,
    Failure,
    FetchFailed,
    FetchSettings,
    Request,
    SavedCookie,
)
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import UrlParts, split

if TYPE_CHECKING:
    from heritrix_py.crawl.fetch.session import Session


class Fetcher:
    """Fetches over HTTP/1.1 for any number of threads. It never follows a redirect.

    Making one raises `BadInput` if the cookies file, the CA file or the proxy is unusable.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self._policy = AddressPolicy(settings.seed_hosts, settings.seed_hosts_only)
        self._resolver = Resolver()
        dialer = Dialer(self._resolver)
        dialer.check(settings)
        self._transport = Transport(dialer, settings.max_idle_connections, settings.spool_dir)
        self._sessions: dict[None, Session] = {}
        if settings.cookies_file:
            self.load_cookies(settings.cookies_file)

    def fetch(
        self,
        request: Request,
        settings: FetchSettings | None = None,
        wants_body: Callable[[ResponseHead], bool] | None = None,
        turnstile: Turnstile | None = None,
    ) -> Exchange | Failure:
        """Send one request, under `settings` if this host has its own.

        `wants_body` sees the response's head, and may decline the body to save downloading it.
        """
        settings = settings or self.settings
        parts = split(request.url)
        deadline = Deadline(settings.timeout, settings.idle_timeout)
        try:
            return self._exchange(request, parts, settings, deadline, wants_body, turnstile)
        except FetchFailed as failed:
            lookup = self._resolver.take_unreported(parts.host)
            return Failure(failed.kind, str(failed), time.monotonic() - deadline.start, lookup)

    def add_seed_hosts(self, hosts: Iterable[str]) -> None:
        """Extend `seed_hosts`, for seeds that the operator adds during a crawl."""
        self._policy.add_seed_hosts(hosts)

    def load_cookies(self, path: str) -> None:
        """Add the operator's cookies from a file. They are masked in the records."""
        self._session().cookies.load(path)

    def cookies_for(self, url: str) -> str:
        """The `Cookie` header that a URL would be sent."""
        cookie = self._session().cookies.field_for(split(url)) if self._sessions else None
        return cookie.value if cookie else ""

    def saved_cookies(self, host: str | None = None) -> list[SavedCookie]:
        """The cookies that servers have set, all or for one host's site. Never the operator's."""
        return self._session().cookies.saved(host) if self._sessions else []

    def restore_cookies(self, cookies: Iterable[SavedCookie]) -> None:
        """Take up the `saved_cookies` of an earlier fetcher."""
        for cookie in cookies:
            self._session().cookies.restore(cookie)

    def expire_at(self, moment: float) -> None:
        """Send no request after a time, in seconds since 1970. Later fetches give `CANCELLED`."""
        self._transport.expires = moment

    def close(self) -> None:
        """Close every connection, from any thread. Unfinished and later fetches give `CANCELLED`."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _exchange(
        self,
        request: Request,
        parts: UrlParts,
        settings: FetchSettings,
        deadline: Deadline,
        wants_body: Callable[[ResponseHead], bool] | None,
        turnstile: Turnstile | None,
    ) -> Exchange:
        started = datetime.now(UTC)
        self._policy.check_host(parts.host)
        route = Route(
            parts.scheme,
            parts.host,
            parts.port,
            settings.allow_private or self._policy.is_seed_host(parts.host),
            parse_proxy(settings.proxy) if settings.proxy else None,
            settings.verify_certificates,
            settings.allow_old_tls,
            settings.ca_file,
        )
        additions: Additions | None = None
        if settings.access or self._sessions or request.cookies:
            additions = self._session().prepare(request, parts, settings)
        outgoing = compose_request(request, parts, settings, route.proxy, additions)
        reply, ip = self._transport.send(route, outgoing, deadline, settings.max_size, wants_body, turnstile)

        if "set-cookie" in reply.head.headers:
            self._session().cookies.accept(parts, reply.head.headers.get_all("set-cookie"))
        send_again = bool(settings.access) and self._session().logins.learn(
            parts, settings, reply.head, bool(additions and additions.logged_in)
        )
        return Exchange(
            url=request.url,
            method=request.method,
            request=outgoing.recorded,
            masked=outgoing.recorded != outgoing.wire,
            response=reply.message,
            size=reply.size,
            head=reply.head,
            raw_head=reply.raw_head,
            interim=reply.interim,
            payload_digest=reply.payload_digest,
            payload_size=reply.payload_size,
            truncated=reply.truncated,
            ip=ip,
            started=deadline.released or started,
            duration=time.monotonic() - deadline.start,
            lookup=self._resolver.take_unreported(parts.host),
            send_again=send_again,
        )

    def _session(self) -> "Session":
        """Made on first need: importing requests takes longer than fetching a thousand local pages."""
        if not self._sessions:
            from heritrix_py.crawl.fetch.session import Session

            # Of two threads that arrive together, both get the first one's session.
            self._sessions.setdefault(None, Session())
        return self._sessions[None]
