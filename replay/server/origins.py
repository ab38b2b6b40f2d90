"""The host names of isolated origins: <timestamp>-<origin hash>.<domain>, and the way back from them."""

import hashlib
import re
import threading
from dataclasses import dataclass
from functools import lru_cache

from heritrix_py.archive.captures import CaptureIndex

LOCAL_DOMAIN = "archive.localhost"
"""Browsers resolve every name under `localhost` to this machine by themselves."""

_LABEL = re.compile(r"(\d{14})-([0-9a-f]{24})", re.ASCII)
_MOST_UNCAPTURED = 10_000


@lru_cache(maxsize=4096)
def hash_of(origin: str) -> str:
    """Long enough that no site can choose a name to share another's storage."""
    return hashlib.sha256(origin.encode()).hexdigest()[:24]


@dataclass(frozen=True, slots=True)
class Isolation:
    """A wildcard domain, as one reader reaches it."""

    scheme: str
    domain: str
    port: str
    """With its colon, or empty."""
    app_origin: str
    app_prefix: str = ""

    @property
    def wildcard(self) -> str:
        """All its hosts, as a security policy spells them."""
        return f"{self.scheme}://*.{self.domain}{self.port}"

    def origin_for(self, site: str, timestamp: str) -> str:
        """The origin that stands in for the origin `site` at a moment."""
        return f"{self.scheme}://{timestamp}-{hash_of(site)}.{self.domain}{self.port}"

    def read(self, host_name: str) -> tuple[str, str] | None:
        """The timestamp and the hash in the name of an isolated origin's host."""
        label, _, domain = host_name.partition(".")
        found = _LABEL.fullmatch(label) if domain == self.domain else None
        return (found[1], found[2]) if found else None


class KnownOrigins:
    """Finds the origin that has a hash. It goes by the capture index, so a restart forgets nothing."""

    def __init__(self, captures: CaptureIndex) -> None:
        self._captures = captures
        self._lock = threading.Lock()
        self._state: tuple[str, int] | None = None
        self._captured: dict[str, str] = {}
        self._uncaptured: dict[str, str] = {}

    def note(self, origin: str) -> None:
        """Remember an origin that a reader is sent to, which may have only "not captured" to show."""
        with self._lock:
            if hash_of(origin) not in self._captured:
                self._uncaptured[hash_of(origin)] = origin
                if len(self._uncaptured) > _MOST_UNCAPTURED:
                    del self._uncaptured[next(iter(self._uncaptured))]

    def find(self, digest: str) -> str | None:
        if origin := self._captured.get(digest) or self._uncaptured.get(digest):
            return origin
        state = (self._captures.identity, self._captures.count())
        if state != self._state:
            sites = self._captures.sites()
            origins = (f"{scheme}://{site.site}" for site in sites for scheme in ("http", "https"))
            self._captured, self._state = {hash_of(origin): origin for origin in origins}, state
        return self._captured.get(digest)
