"""What a search returns."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Sort = Literal["relevance", "newest", "oldest"]
Period = Literal["month", "year"]


class Copy(NamedTuple):
    """A matching capture of a hit's text at another URL."""

    url: str
    timestamp: str


@dataclass(frozen=True, slots=True)
class Hit:
    """One URL that matches, shown through one of its matching versions.

    `title` and `snippet` are plain text from the page: escape them for wherever they go.
    """

    url: str
    timestamp: str
    """A capture of the version shown that the query's dates allow, as 14 digits in UTC."""
    title: str
    snippet: str
    highlights: tuple[tuple[int, int], ...]
    """Where the query matches in `snippet`: (start, end) in characters, in order and not overlapping."""
    score: float
    media_type: str
    matching_versions: int
    versions: int
    """How many different texts this URL has had."""
    language: str | None = None
    page: int | None = None
    """The page of a PDF that the snippet is from, counted from 1."""
    copies: tuple[Copy, ...] = ()
    """The first of the `copy_count` other matching URLs that have the same text."""
    copy_count: int = 0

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
            "language": self.language,
            "page": self.page,
            "matching_versions": self.matching_versions,
            "versions": self.versions,
            "copies": [{"url": url, "timestamp": timestamp} for url, timestamp in self.copies],
            "copy_count": self.copy_count,
        }


@dataclass(frozen=True, slots=True)
class Results:
    """One page of hits. `total` is the exact number of hits, and `urls` counts their copies too."""

    total: int
    hits: tuple[Hit, ...]
    urls: int
    facets: dict[str, dict[str, int]]
    """For `site`, `year`, `month`, `type` and `lang`: the total if the search were narrowed to each value."""
    correction: str | None = None
    """If nothing matches, a query with another spelling that has hits."""

    def as_json(self) -> dict[str, Any]:
        """The results as `search --json` prints them."""
        return {
            "total": self.total,
            "hits": [hit.as_json() for hit in self.hits],
            "urls": self.urls,
            "facets": {
                name: [{"value": value, "count": count} for value, count in counts.items()]
                for name, counts in self.facets.items()
            },
            "correction": self.correction,
        }


class Share(NamedTuple):
    """Of the URLs captured in a year (`2026`) or a month (`2026-01`), how many matched then."""

    period: str
    matching: int
    captured: int

    @property
    def share(self) -> float:
        """From 0 to 1."""
        return self.matching / self.captured


class Trend(NamedTuple):
    """A query's share of each period in which something was captured, earliest first."""

    query: str
    periods: tuple[Share, ...]

    def as_json(self) -> dict[str, Any]:
        """The trend as `trend --json` prints it."""
        periods = [period._asdict() | {"share": period.share} for period in self.periods]
        return {"query": self.query, "periods": periods}


class Sighting(NamedTuple):
    """One capture of a URL."""

    timestamp: str
    version: int
    """Which of the URL's texts it had, counted from 1 in the order in which they first appeared."""
    matches: bool


class Version(NamedTuple):
    """One URL with one text."""

    url: str
    timestamps: tuple[str, ...]
    """The captures that had this text, earliest first."""
    title: str
    text: str


def period_label(digits: str) -> str:
    """The leading digits of a timestamp as a year or a month that `after:` understands."""
    return f"{digits[:4]}-{digits[4:6]}".rstrip("-")
