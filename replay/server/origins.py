"""The host names of isolated origins: <timestamp>-<origin hash>.<domain>, and the way back from them."""

import re
import threading
from dataclasses import dataclass

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.totals import origin_digest

LOCAL_DOMAIN = "archive.localhost"
"""Browsers resolve every name under `localhost` to this machine by themselves."""

_LABEL = re.compile(r"(\d{14,32})-([0-9a-f]{24})", re.ASCII)
_MOST_REMEMBERED = 10_000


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
        return f"{self.scheme}://{timestamp}-{origin_digest(site)}.{self.domain}{self.port}"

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
        self._remembered: dict[str, str] = {}

    def note(self, origin: str) -> None:
        """Remember an origin that a reader is sent to, which may have only "not captured" to show."""
        with self._lock:
            self._remembered[origin_digest(origin)] = origin
            if len(self._remembered) > _MOST_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]

    def find(self, digest: str) -> str | None:
        origin = self._remembered.get(digest)
        if origin is None and (origin := self._captures.origin_with(digest)):
            self.note(origin)
        return origin
