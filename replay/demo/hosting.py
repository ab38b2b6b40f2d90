"""Serve the demo site on loopback, one edition at a time."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Thread

EDITIONS = ("first", "second")

QUERIES = (
    ("puffins", "a word; step through the versions of a hit"),
    ('"seaweed shortbread"', "a phrase, from a page that has since gone"),
    ("aurora OR hoopoe", "either word"),
    ("storm -petrel", "one word without another"),
)
"""Searches to suggest, each with what it shows."""

_PAGES = Path(__file__).with_name("site")
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
}


def files_of(edition: str) -> dict[str, Path]:
    """An edition's files by URL path: its own, and those that both editions share."""
    files = {
        f"/{file.relative_to(folder).as_posix()}": file
        for folder in (_PAGES / "both", _PAGES / edition)
        for file in folder.rglob("*")
        if file.suffix in _MEDIA_TYPES
    }
    files["/"] = files.pop("/index.html")
    return files


class DemoSite(ThreadingTCPServer):
    """The site's server. Not an `HTTPServer`, which would ask the DNS for its own name."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # On Windows it would take a port that is in use.

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.publish(EDITIONS[0])

    def publish(self, edition: str) -> None:
        """Replace the whole site with this edition."""
        self.files = files_of(edition)
        self.request_times: list[float] = []

    @property
    def seconds_in_use(self) -> float:
        """The time from this edition's first request to its last."""
        return max(self.request_times, default=0) - min(self.request_times, default=0)


class _Handler(BaseHTTPRequestHandler):
    server: DemoSite

    def handle(self) -> None:
        # An interrupted crawl hangs up in mid-request.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self.server.request_times.append(time.monotonic())
        files = self.server.files
        found = files.get(self.path.partition("?")[0])
        file = found or files["/missing.html"]
        body = file.read_bytes()
        self.send_response(200 if found else 404)
        self.send_header("Content-Type", _MEDIA_TYPES[file.suffix])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The crawler reports each request already."""


@contextmanager
def running_site(port: int = 0) -> Iterator[DemoSite]:
    """The site on this port, or on any free one if it is taken. It is switched off on leaving."""
    try:
        site = DemoSite(port)
    except OSError:
        site = DemoSite(0)
    with site:
        Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
