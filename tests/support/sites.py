"""A web site on loopback that a test fills with pages, and that logs what it is asked."""

import mimetypes
import socket
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict | list | tuple = ()


@dataclass
class Visit:
    """One request. `path` includes the query; `time` is `time.monotonic()` when it arrived."""

    method: str
    path: str
    headers: Message
    body: bytes
    time: float
    client_port: int
    connection: socket.socket

    def send(self, data):
        """Put raw bytes on the wire."""
        self.connection.sendall(data)


class Site:
    """A handler takes a `Visit` and returns a `Reply`, or raw bytes (the connection stays open), or None
    to close the connection after whatever it sent with `Visit.send`."""

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        self.log = []
        self.fallback = lambda visit: Reply("Not found", 404)
        self._routes = {}
        self._server = _Server((host, port), self, tls)
        self.host, self.port = host, self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def add(self, path, body=b"", content_type="text/html; charset=utf-8", status=200, headers=()):
        self.handle(path, lambda visit: Reply(body, status, content_type, headers))

    def handle(self, path, function):
        """Answer a path with a function. A path without a query also answers for any query."""
        self._routes[path] = function

    def remove(self, path):
        del self._routes[path]

    def serve_folder(self, folder):
        self.fallback = lambda visit: _file_reply(Path(folder), visit.path)

    @property
    def paths(self):
        return [visit.path for visit in self.log]

    def answer(self, visit):
        self.log.append(visit)
        route = self._routes.get(visit.path) or self._routes.get(visit.path.partition("?")[0])
        return (route or self.fallback)(visit)

    def stop(self):
        """Switch the site off, open connections included."""
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _file_reply(folder, target):
    path = unquote(target.partition("?")[0])
    file = folder / path.lstrip("/")
    if file.is_dir():
        if not path.endswith("/"):
            return Reply(status=301, headers={"Location": target.partition("?")[0] + "/"})
        file /= "index.html"
    if ".." in file.parts[len(folder.parts) :] or not file.is_file():
        return Reply("Not found", 404)
    return Reply(file.read_bytes(), 200, mimetypes.guess_type(file)[0] or "application/octet-stream")


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address, site, tls):
        super().__init__(address, _Handler)
        self.site, self.tls, self.connections = site, tls, set()

    def finish_request(self, request, client_address):
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, server_side=True) if self.tls else request as peer,
        ):
            self.connections.add(peer)
            try:
                _Handler(peer, client_address, self)
            finally:
                self.connections.discard(peer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        arrived = time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        path = self.requestline.split()[1]
        visit = Visit(
            self.command, path, self.headers, body, arrived, self.client_address[1], self.connection
        )
        reply = self.server.site.answer(visit)
        if reply is None:
            self.close_connection = True
        else:
            visit.send(reply if isinstance(reply, bytes) else self._serialise(reply))

    do_HEAD = do_POST = do_PUT = do_OPTIONS = do_GET

    def _serialise(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        fields = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
        if reply.content_type:
            fields.append(("Content-Type", reply.content_type))
        fields.append(("Content-Length", len(body)))
        reason = self.responses.get(reply.status, ("Unknown",))[0]
        lines = [f"HTTP/1.1 {reply.status} {reason}", *(f"{name}: {value}" for name, value in fields), "", ""]
        bodiless = self.command == "HEAD" or reply.status in (204, 304)
        return "\r\n".join(lines).encode("latin-1") + (b"" if bodiless else body)

    def log_message(self, *arguments):
        pass
