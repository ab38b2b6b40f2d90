"""Serve the demo site on loopback, one edition at a time."""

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

_PAGES = Path(__file__).with_name("pages")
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

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.publish(EDITIONS[0])

    def publish(self, edition: str) -> None:
        """Replace the whole site with this edition."""
        self.files = files_of(edition)


class _Handler(BaseHTTPRequestHandler):
    server: DemoSite

    def handle(self) -> None:
        # An interrupted crawl hangs up in mid-request.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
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
def running_site() -> Iterator[DemoSite]:
    """The site on a free port, switched off again on leaving."""
    with DemoSite() as site:
        Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
