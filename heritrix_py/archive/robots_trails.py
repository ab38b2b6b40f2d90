"""The captures that lead from an origin's /robots.txt, through its redirects, to the file that answered."""

from bisect import bisect_right
from functools import lru_cache

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.urls import resolve, split

_MOST_REDIRECTS = 5


def robots_url(url: str) -> str | None:
    """The robots.txt that speaks for a URL. None if that is not a web URL."""
    resolved = resolve(url)
    return f"{split(resolved).origin}/robots.txt" if resolved else None


class RobotsTrails:
    """Remembers what it has looked up, so make a new one when the index has changed."""

    def __init__(self, captures: CaptureIndex) -> None:
        self._captures = captures
        self._history = lru_cache(maxsize=1024)(self._read_history)

    def latest(self, url: str, date: str) -> list[Capture]:
        """The trail for a URL's origin as it stood at a date. It ends in a redirect if it breaks off."""
        return self._walk(robots_url(url), date, None)

    def leading_to(self, url: str, end: Capture) -> list[Capture]:
        """The trail from the robots.txt of a URL's origin to a capture. Empty if it doesn't lead there."""
        trail = self._walk(robots_url(url), end.date, end)
        return trail if trail and trail[-1] is end else []

    def _walk(self, url: str | None, date: str, end: Capture | None) -> list[Capture]:
        trail: list[Capture] = []
        while url and len(trail) <= _MOST_REDIRECTS:
            if end and url == resolve(end.url):
                return [*trail, end]
            history = self._history(url)
            earlier = bisect_right(history, date, key=lambda capture: capture.date)
            if not earlier:
                break
            trail.append(history[earlier - 1])
            url = trail[-1].redirect
        return trail

    def _read_history(self, url: str) -> list[Capture]:
        # The index also gives other spellings, such as https for http, which are other origins.
        return [
            capture
            for capture in self._captures.of_url(url)
            if capture.method == "GET" and capture.kind != "conversion" and resolve(capture.url) == url
        ]
