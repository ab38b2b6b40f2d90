"""Opens connections: look-up, address policy, TCP, a proxy's tunnel, TLS."""

import errno
import socket
from typing import NamedTuple

from heritrix_py.crawl.fetch.addresses import fixed_addresses, public_addresses
from heritrix_py.crawl.fetch.connection import Connection
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dns import Resolver
from heritrix_py.crawl.fetch.incoming import read_head
from heritrix_py.crawl.fetch.proxies import Proxy, parse_proxy
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, FetchSettings

_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
# While other addresses remain, one that does not answer (often IPv6) gets only this many seconds.
_WAIT_BEFORE_NEXT_ADDRESS = 5.0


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


class Dialer:
    """The only place where the fetcher opens a socket, so that nothing can go round the address policy."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver

    def check(self, settings: FetchSettings) -> None:
        """Raise `BadInput` now, rather than in the middle of a crawl, for a bad proxy or CA file."""
        if settings.proxy:
            parse_proxy(settings.proxy)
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
            connection = Connection(*_connect(route.host, addresses, route.port, deadline))
        try:
            if route.scheme == "https":
                if route.proxy:
                    _open_tunnel(connection, route, route.proxy, deadline)
                _start_tls(connection, route, deadline)
        except BaseException:
            connection.close()
            raise
        return connection

    def _to_proxy(self, route: Route, proxy: Proxy, deadline: Deadline) -> Connection:
        # The proxy resolves names, so only hosts that spell out their address can be judged here.
        if not route.allow_private:
            public_addresses(route.host, fixed_addresses(route.host))
        try:
            addresses = self._resolver.look_up(proxy.host, deadline).addresses
            sock, _ = _connect(proxy.host, addresses, proxy.port, deadline)
        except FetchFailed as failed:
            if failed.kind is FailureKind.LOCAL:
                raise
            raise FetchFailed(
                FailureKind.PROXY, f"The proxy in fetch.proxy is unreachable. {failed}"
            ) from None
        return Connection(sock, None)


def _connect(
    host: str, addresses: tuple[str, ...], port: int, deadline: Deadline
) -> tuple[socket.socket, str]:
    """Try each address in turn. The first one's error is the one reported."""
    errors: list[OSError] = []
    for address in addresses:
        try:
            return _connect_to(address, port, deadline, address == addresses[-1]), address
        except OSError as error:
            errors.append(error)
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


def _start_tls(connection: Connection, route: Route, deadline: Deadline) -> None:
    from heritrix_py.crawl.fetch.tls import client_context, handshake_failure

    context = client_context(route.verify_certificates, route.allow_old_tls, route.ca_file)
    name = route.host.strip("[]").removesuffix(".")
    try:
        secure = context.wrap_socket(connection.socket, server_hostname=name, do_handshake_on_connect=False)
        connection.socket = secure
        deadline.arm(secure)
        secure.do_handshake()
    except TimeoutError:
        raise deadline.failure(f"on the TLS handshake with {route.host}") from None
    except OSError as error:
        raise handshake_failure(route.host, error, route.allow_old_tls) from None
    except ValueError:
        raise FetchFailed(FailureKind.BAD_REQUEST, f"{route.host} is not a valid name for TLS.") from None
