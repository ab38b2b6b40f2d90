"""What a search returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Hit:
    """One URL that matches, shown through its best matching version.

    `title` and `snippet` are plain text from the page: escape them for wherever they go.
    """

    url: str
    timestamp: str
    """The latest capture of the version shown, as 14 digits in UTC."""
    title: str
    snippet: str
    highlights: tuple[tuple[int, int], ...]
    """Where the query matches in `snippet`: (start, end) in characters, in order and not overlapping."""
    score: float
    media_type: str
    matching_versions: int
    versions: int
    """How many different texts this URL has had."""

    def snippet_parts(self) -> list[tuple[str, bool]]:
        """The snippet cut into (text, is it highlighted) pieces."""
        parts = []
        done = 0
        for start, end in self.highlights:
            parts += [(self.snippet[done:start], False), (self.snippet[start:end], True)]
            done = end
        parts.append((self.snippet[done:], False))
        return [part for part in parts if part[0]]

    def as_json(self) -> dict[str, Any]:
        """The hit as `search --json` prints it."""
        return {
            "url": self.url,
            "timestamp": self.timestamp,
            "title": self.title,
            "snippet": self.snippet,
            "highlights": [list(span) for span in self.highlights],
            "score": round(self.score, 4),
            "media_type": self.media_type,
            "matching_versions": self.matching_versions,
            "versions": self.versions,
        }


@dataclass(frozen=True, slots=True)
class Results:
    """One page of hits, best first. `total` is the exact number of URLs that match."""

    total: int
    hits: tuple[Hit, ...]

    def as_json(self) -> dict[str, Any]:
        """The results as `search --json` prints them."""
        return {"total": self.total, "hits": [hit.as_json() for hit in self.hits]}
