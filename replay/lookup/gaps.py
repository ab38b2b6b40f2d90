"""The URLs that replay was asked for and did not have, kept as seeds for a patch crawl.

Readers and archived pages decide what goes in, so it is held in memory only, and bounded.
"""

import ipaddress
import threading

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.urls import resolve, split

MOST_URLS = 5000
LONGEST_URL = 2000

_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class Gaps:
    """Any thread may use it. When it is full, the URL that was asked for longest ago makes room."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._urls: dict[str, None] = {}

    def note(self, url: str) -> None:
        has_login = "@" in url.partition("://")[2].partition("/")[0]
        if len(url) > LONGEST_URL or has_login or resolve(url) != url:
            return
        with self._lock:
            self._urls.pop(url, None)
            self._urls[url] = None
            if len(self._urls) > MOST_URLS:
                del self._urls[next(iter(self._urls))]

    def urls(self, captures: CaptureIndex) -> list[str]:
        """Those that are still missing, sorted. A blocked URL is not missing."""
        with self._lock:
            noted = sorted(self._urls)
        return [url for url in noted if not captures.withholds(url) and not _was_got(captures, url)]

    def seed_lines(self, captures: CaptureIndex) -> list[str]:
        """A crawl trusts its seeds, so a local address is a comment unless the collection has that site."""
        return [
            f"# on a local network: {url}" if _is_local(url) and not _has_site(captures, url) else url
            for url in self.urls(captures)
        ]


def _is_local(url: str) -> bool:
    host = split(url).host.strip("[].")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_ENDINGS)


def _has_site(captures: CaptureIndex, url: str) -> bool:
    return bool(captures.with_prefix(f"{split(url).origin}/", 1))


def _was_got(captures: CaptureIndex, url: str) -> bool:
    capture = captures.nearest(url)
    return capture is not None and capture.method == "GET" and not capture.interstitial
