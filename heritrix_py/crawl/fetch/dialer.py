"""Opens connections: look-up, address policy, TCP, a proxy's tunnel, TLS."""

import errno
import socket
from typing import TYPE_CHECKING, NamedTuple, cast

from heritrix_py.crawl.fetch.addresses import fixed_addresses, public_addresses
from heritrix_py.crawl.fetch.connection import Connection
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dns import Resolver
from heritrix_py.crawl.fetch.incoming import read_head
from heritrix_py.crawl.fetch.proxies import Proxy, check_proxy
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, FetchSettings

if TYPE_CHECKING:
    import ssl

_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
# While other addresses remain, one that does not answer (often IPv6) gets only this many seconds.
_WAIT_BEFORE_NEXT_ADDRESS = 5.0
_MOST_REMEMBERED = 50_000


class Route(NamedTuple):
    """Where a connection leads and on what terms. It is reused only for an equal route."""

    scheme: str
    host: str
    port: int
    allow_private: bool
    proxy: Proxy | None
    verify_certificates: bool
    allow_old_tls: bool
    ca_file: str | None


class IssuerUnknown(FetchFailed):
    """A certificate leads to no trusted root, even with these fetched `intermediates`."""

    def __init__(self, failure: FetchFailed, intermediates: tuple[bytes, ...]) -> None:
        super().__init__(failure.kind, str(failure))
        self.intermediates = intermediates


class Dialer:
    """The only place where the fetcher opens a socket, so that nothing can go round the address policy."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        # By host and port, and only for the few servers that need it.
        self._working_addresses: dict[tuple[str, int], str] = {}
        self._intermediates: dict[tuple[str, int], tuple[bytes, ...]] = {}

    def check(self, settings: FetchSettings) -> None:
        """Raise `BadInput` now, rather than in the middle of a crawl, for a bad proxy or CA file."""
        if settings.proxy:
            check_proxy(settings.proxy)
        if settings.ca_file:
            from heritrix_py.crawl.fetch.tls import client_context

            client_context(settings.verify_certificates, settings.allow_old_tls, settings.ca_file)

    def open(self, route: Route, deadline: Deadline) -> Connection:
        if route.proxy:
            connection = self._to_proxy(route, route.proxy, deadline)
        else:
            addresses = self._resolver.look_up(route.host, deadline).addresses
            if not route.allow_private:
                addresses = public_addresses(route.host, addresses)
            connection = Connection(*self._connect(route.host, addresses, route.port, deadline))
        try:
            if route.scheme == "https":
                if route.proxy:
                    _open_tunnel(connection, route, route.proxy, deadline)
                _start_tls(connection, route, self._intermediates.get((route.host, route.port), ()), deadline)
        except BaseException:
            connection.close()
            raise
        return connection

    def peek_at_certificate(self, route: Route, deadline: Deadline) -> bytes:
        """A server's certificate, unverified. A failed handshake does not reveal it. No request is sent."""
        connection = self.open(route._replace(verify_certificates=False), deadline)
        try:
            return cast("ssl.SSLSocket", connection.socket).getpeercert(binary_form=True) or b""
        finally:
            connection.close()

    def complete_chain(self, route: Route, intermediates: tuple[bytes, ...]) -> None:
        """From now on, add these certificates to those that a server sends."""
        if len(self._intermediates) >= _MOST_REMEMBERED:
            self._intermediates.clear()
        self._intermediates[route.host, route.port] = intermediates

    def _to_proxy(self, route: Route, proxy: Proxy, deadline: Deadline) -> Connection:
        # The proxy resolves names, so only hosts that spell out their address can be judged here.
        if not route.allow_private:
            public_addresses(route.host, fixed_addresses(route.host))
        try:
            addresses = self._resolver.look_up(proxy.host, deadline).addresses
            sock, _ = self._connect(proxy.host, addresses, proxy.port, deadline)
        except FetchFailed as failed:
            if failed.kind is FailureKind.LOCAL:
                raise
            raise FetchFailed(
                FailureKind.PROXY, f"The proxy in fetch.proxy is unreachable. {failed}"
            ) from None
        return Connection(sock, None)

    def _connect(
        self, host: str, addresses: tuple[str, ...], port: int, deadline: Deadline
    ) -> tuple[socket.socket, str]:
        """Try each address in turn, from the one that last worked. The first one's error is reported."""
        working = self._working_addresses.get((host, port))
        in_order = sorted(addresses, key=lambda address: address != working)
        errors: list[OSError] = []
        for address in in_order:
            try:
                sock = _connect_to(address, port, deadline, address == in_order[-1])
            except OSError as error:
                errors.append(error)
                continue
            if errors:
                if len(self._working_addresses) >= _MOST_REMEMBERED:
                    self._working_addresses.clear()
                self._working_addresses[host, port] = address
            return sock, address
        first, where = errors[0], f"{host} on port {port}"
        if isinstance(first, TimeoutError):
            raise deadline.failure(f"connecting to {where}")
        kind = FailureKind.LOCAL if first.errno in _OUT_OF_RESOURCES else FailureKind.CONNECT
        raise FetchFailed(kind, f"Can't connect to {where} ({first.strerror or first}).")


def _connect_to(address: str, port: int, deadline: Deadline, is_last: bool) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        deadline.arm(sock)
        if not is_last:
            sock.settimeout(min(deadline.next_wait() / 2, _WAIT_BEFORE_NEXT_ADDRESS))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.connect((address, port))
    except BaseException:
        sock.close()
        raise
    return sock


def _open_tunnel(connection: Connection, route: Route, proxy: Proxy, deadline: Deadline) -> None:
    target = f"{route.host}:{route.port}"
    login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
    try:
        connection.send(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode(), deadline)
        status = read_head(connection, deadline).head.status
    except (OSError, FetchFailed):
        message = f"The proxy did not answer when asked for {target}. Check fetch.proxy."
        raise FetchFailed(FailureKind.PROXY, message) from None
    if status == 407:
        raise proxy_login_failure()
    if not 200 <= status < 300:
        raise FetchFailed(FailureKind.PROXY, f"The proxy answered {status} when asked for {target}.")


def proxy_login_failure() -> FetchFailed:
    return FetchFailed(
        FailureKind.PROXY, "The proxy answered 407. Check the user and password in fetch.proxy."
    )


def _start_tls(
    connection: Connection, route: Route, intermediates: tuple[bytes, ...], deadline: Deadline
) -> None:
    from heritrix_py.crawl.fetch import tls

    intermediates = intermediates if route.verify_certificates else ()
    context = tls.client_context(route.verify_certificates, route.allow_old_tls, route.ca_file, intermediates)
    name = route.host.strip("[]").removesuffix(".")
    try:
        secure = context.wrap_socket(connection.socket, server_hostname=name, do_handshake_on_connect=False)
        connection.socket = secure
        deadline.arm(secure)
        secure.do_handshake()
    except TimeoutError:
        raise deadline.failure(f"on the TLS handshake with {route.host}") from None
    except OSError as error:
        failure = tls.handshake_failure(route.host, error, route.allow_old_tls)
        raise IssuerUnknown(failure, intermediates) if tls.lacks_issuer(error) else failure from None
    except ValueError:
        raise FetchFailed(FailureKind.BAD_REQUEST, f"{route.host} is not a valid name for TLS.") from None
    if intermediates and tls.root_of(secure) in intermediates:
        raise tls.untrusted(route.host, "its root certificate is one that it named itself")
