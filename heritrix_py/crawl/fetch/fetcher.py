"""The recording fetcher: one request in, the bytes that crossed the wire out."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from heritrix_py.crawl.fetch.addresses import AddressPolicy
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dialer import Dialer, IssuerUnknown, Route
from heritrix_py.crawl.fetch.dns import Resolver
from heritrix_py.crawl.fetch.outgoing import compose_request
from heritrix_py.crawl.fetch.proxies import proxy_for
from heritrix_py.crawl.fetch.session import Session
from heritrix_py.crawl.fetch.spacing import Turnstile
from heritrix_py.crawl.fetch.transport import Transport
from heritrix_py.crawl.fetch.values import (
    Exchange,
    Failure,
    FailureKind,
    FetchFailed,
    FetchSettings,
    LoginUse,
    Request,
    SavedCookie,
)
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import UrlParts, resolve_header, split

_MOST_MISSING_ISSUERS = 4
_MOST_ISSUER_REDIRECTS = 3
_MAX_ISSUER_FILE = 64 * 1024


class Fetcher:
    """Fetches over HTTP/1.1 for any number of threads. It never follows a redirect.

    Making one raises `BadInput` if the cookies file, the CA file or the proxy is unusable.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self._policy = AddressPolicy(settings.seed_origins, settings.seed_hosts_only)
        self._resolver = Resolver()
        self._dialer = Dialer(self._resolver)
        self._dialer.check(settings)
        self._transport = Transport(self._dialer, settings.max_idle_connections, settings.spool_dir)
        self._session = Session(self._policy)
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

    def add_seed_origins(self, origins: Iterable[str]) -> None:
        """Extend `seed_origins`, for seeds that the operator adds during a crawl."""
        self._policy.add_seed_origins(origins)

    def load_cookies(self, path: str) -> None:
        """Add the operator's cookies from a file. They are masked in the records."""
        self._session.cookies.load(path)

    def cookies_for(self, url: str) -> str:
        """The `Cookie` header that a URL would be sent."""
        return self._session.cookies.header_for(split(url))

    def saved_cookies(self, host: str | None = None) -> list[SavedCookie]:
        """The cookies that servers have set, all or for one host's site. Never the operator's."""
        return self._session.cookies.saved(host)

    def restore_cookies(self, cookies: Iterable[SavedCookie]) -> None:
        """Take up the `saved_cookies` of an earlier fetcher."""
        for cookie in cookies:
            self._session.cookies.restore(cookie)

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
            proxy_for(parts, settings.proxy) if settings.proxy else None,
            settings.verify_certificates,
            settings.allow_old_tls,
            settings.ca_file,
        )
        additions = self._session.prepare(request, parts, settings)
        outgoing = compose_request(request, parts, settings, route.proxy, additions)
        for tries_left in range(_MOST_MISSING_ISSUERS, -1, -1):
            try:
                reply, ip = self._transport.send(
                    route, outgoing, deadline, settings.max_size, wants_body, turnstile
                )
                break
            except IssuerUnknown as unknown:
                if not (tries_left and self._fetch_issuer(route, unknown, settings, deadline)):
                    raise

        cleared: list[str] = []
        send_again = False
        # The answer to a request without the login may start a new session, which must not replace ours.
        if additions.login is not LoginUse.WITHHELD:
            if "set-cookie" in reply.head.headers:
                cleared = self._session.cookies.accept(parts, reply.head.headers)
            if settings.access:
                logins = self._session.logins
                send_again = logins.learn(parts, settings, reply.head, additions.has_authorization)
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
            login=additions.login,
            cleared_cookies=tuple(cleared),
        )

    def _fetch_issuer(
        self, route: Route, unknown: IssuerUnknown, settings: FetchSettings, deadline: Deadline
    ) -> bool:
        """Add the next missing certificate to a server's chain, and say whether there was one."""
        from heritrix_py.crawl.fetch.issuers import intermediates_in, issuer_urls

        # The server's own certificate is asked again last, since it may have been renewed.
        certificates = [*unknown.intermediates[-1:], self._dialer.peek_at_certificate(route, deadline)]
        failure = None
        for url in (url for certificate in certificates for url in issuer_urls(certificate)):
            try:
                found = intermediates_in(self._download_issuer(url, settings, deadline))
            except FetchFailed as failed:
                failure = failure or failed
                continue
            if chain := [each for each in found if each not in unknown.intermediates]:
                self._dialer.complete_chain(route, (*unknown.intermediates, *chain))
                return True
        if failure is None:
            return False
        # The authority's server may be back soon, and the site is then not lost.
        kind = FailureKind.TLS if failure.kind.retryable else FailureKind.CERTIFICATE
        raise FetchFailed(
            failure.kind if failure.kind in (FailureKind.CANCELLED, FailureKind.LOCAL) else kind,
            f"{route.host} omits an intermediate certificate, which could not be fetched. {failure} "
            "You can also give that certificate in fetch.ca_file.",
        )

    def _download_issuer(self, url: str, settings: FetchSettings, deadline: Deadline) -> bytes:
        """Under the address policy of the crawl as a whole, since any server can name any URL."""
        settings = replace(
            settings, max_size=_MAX_ISSUER_FILE, access=(), allow_private=self.settings.allow_private
        )
        for _ in range(1 + _MOST_ISSUER_REDIRECTS):
            request = Request(url, anonymous=True)
            exchange = self._exchange(request, split(url), settings, deadline, None, None)
            if exchange.status == 200:
                return exchange.payload()
            onward = resolve_header(exchange.head.headers.get("location", ""), url) or url
            if not 300 <= exchange.status < 400 or onward == url or not onward.startswith("http:"):
                break
            url = onward
        kind = FailureKind.TLS if exchange.status >= 500 else FailureKind.CERTIFICATE
        raise FetchFailed(kind, f"{split(url).host} answered {exchange.status}.")
