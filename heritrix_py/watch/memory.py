"""What a watch remembers from run to run."""

import sqlite3
from collections.abc import Iterator

import msgspec


class Page(msgspec.Struct, array_like=True):
    """A page, document, redirect or listing. Times are in seconds since 1970."""

    via: str
    site: str
    """Of the seed from which it descends."""
    changed: float
    """When it was first seen, or last seen to change."""
    checked: float = 0.0
    """When it last answered. Zero makes it due."""
    listed: float | None = None
    """The date that a sitemap or feed gave it."""
    is_listing: bool = False
    is_there: bool = False
    unlinked: float = 0.0
    """Since when nothing has linked to it. Zero while something does."""


class Memory(msgspec.Struct):
    """`run` is the last of the job's runs whose notices are in the outbox."""

    run: str = ""
    last_visit: float = 0.0
    last_full_visit: float = 0.0
    was_over_budget: bool = False
    found: dict[str, int] = {}
    """For each seed's site that has ever answered, how many pages it had when it last did."""
    pages: dict[str, Page] = {}
    damaged_runs: dict[str, bool] = {}
    """Those of whose damaged frontiers readers were alerted, and whether their changes had been told."""
    is_failing: bool = False
    """Readers were alerted that visits fail, and none has worked since."""
    feed: str = ""
    """The file to which the job's own feed was last written, if any."""
    base_url: str = ""
    """Where the links of its feeds lead."""

    def way_to(self, url: str) -> Iterator[str]:
        """A URL, and those by which it was last reached, back to the seed."""
        seen = set()
        while url in self.pages and url not in seen:
            seen.add(url)
            yield url
            url = self.pages[url].via


def recall(connection: sqlite3.Connection, job: str) -> Memory:
    rows = connection.execute("SELECT memory FROM watches WHERE job = ?", (job,)).fetchall()
    return msgspec.json.decode(rows[0][0], type=Memory) if rows else Memory()


def watched_jobs(connection: sqlite3.Connection) -> list[str]:
    """The one that was last remembered comes last."""
    return [job for (job,) in connection.execute("SELECT job FROM watches ORDER BY rowid")]


def remember(connection: sqlite3.Connection, job: str, memory: Memory) -> None:
    """Within the caller's transaction."""
    text = msgspec.json.encode(memory).decode()
    connection.execute("INSERT OR REPLACE INTO watches VALUES (?, ?)", (job, text))
