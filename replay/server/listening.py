"""The listening socket, and the web server that runs on it."""

import asyncio
import errno
import ipaddress
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from heritrix_py.errors import BadInput, HeritrixError

_BACKLOG = 1024
_SECONDS_TO_FINISH = 2
_REACHED_AS_LOCALHOST = ("127.0.0.1", "0.0.0.0", "::1", "::")


def listen(host: str, port: int) -> socket.socket:
    """Bind before the server starts, so that a failure is ours to explain."""
    try:
        choices = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise BadInput(f'Cannot listen on "{host}": no such host. Try --host 127.0.0.1.') from None
    family, kind, protocol, _, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
    # asyncio turns off Nagle's delay only on sockets that name their protocol.
    listener = socket.socket(family, kind, protocol or socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # on Windows this option would let two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        raise HeritrixError(_explain(error, host, port)) from None
    return listener


def address_of(listener: socket.socket) -> str:
    """The URL at which a browser on this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def isolated_address_of(listener: socket.socket, domain: str | None) -> str | None:
    """The app's URL under a wildcard domain, unless that name would lead past the listener."""
    host, port = listener.getsockname()[:2]
    if domain is None or (domain.endswith(".localhost") and host not in _REACHED_AS_LOCALHOST):
        return None
    return f"http://app.{domain}:{port}/"


def is_loopback(listener: socket.socket) -> bool:
    """Whether only this machine can connect."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def serve_forever(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until a signal comes. Ctrl-C raises KeyboardInterrupt once the server has stopped."""
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
    )
    _Server(config).run([listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up on readers who are still downloading. uvicorn's own time limit would print tracebacks."""
        timer = asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, self._hang_up)
        await super().shutdown(sockets)
        timer.cancel()

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _explain(error: OSError, host: str, port: int) -> str:
    if error.errno == errno.EADDRINUSE:
        return f"Port {port} is already in use. Choose another with --port, or --port 0 for any free one."
    if error.errno == errno.EACCES:
        return f"You are not allowed to listen on port {port}. Choose one above 1023 with --port."
    if error.errno == errno.EADDRNOTAVAIL:
        return f'"{host}" is not an address of this machine. Try --host 127.0.0.1.'
    return f"Cannot listen on {host} port {port}: {error.strerror}."
