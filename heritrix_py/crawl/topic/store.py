"""What a focused crawl has learned. It lies in the frontier's database, and is committed with it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from heritrix_py.crawl.frontier.topic_tables import FORMAT_VERSION, make_tables

_CACHED_LINKS = 100_000


@dataclass(slots=True)
class Link:
    """What the pages so far have said about one URL."""

    relevance: float | None = None
    """Its own, once it has been read."""
    is_open: bool = True
    """It may yet be fetched."""
    priority: float = 0.0
    """As the frontier last heard it."""
    detour: int = 0
    """The fewest off-topic pages in a row that lead to it."""
    parents: float = 0.0
    inherited: float = 0.0
    """The sum of its parents' worth. A menu's link counts as a part of a parent in both."""
    anchor: Sequence[str] = ()
    context: Sequence[str] = ()
    in_menu: bool = True
    """Only menus have named it. No score uses this, but the fields are stored by position."""
    hubs: list[str] = field(default_factory=list)
    """The last few pages that linked to it outside their menus."""
    wording: float = 0.0
    edition: int = -1
    """The relevance of its words, and the edition of the yardstick that measured it."""


_EVIDENCE = attrgetter(*Link.__slots__[1:])


class Notes(dict[str, Any]):
    """Named values that are all held in memory. Those given to `put` are saved."""

    def __init__(self, connection: sqlite3.Connection, kind: str) -> None:
        rows = connection.execute("SELECT name, value FROM topic_notes WHERE kind = ?", (kind,))
        super().__init__((name, json.loads(value)) for name, value in rows)
        self._connection, self._kind = connection, kind
        self._changed: set[str] = set()

    def put(self, name: str, value: object) -> None:
        self[name] = value
        self._changed.add(name)

    def save(self) -> None:
        rows = [(self._kind, name, json.dumps(self[name])) for name in self._changed]
        self._connection.executemany("INSERT OR REPLACE INTO topic_notes VALUES (?, ?, ?)", rows)
        self._changed.clear()


def judged_pages(connection: sqlite3.Connection) -> Iterator[tuple[str, float, bool]]:
    """Each page that was read, with its relevance and whether that puts it on topic."""
    threshold = Notes(connection, "run").get("threshold", 0.0)
    query = "SELECT url, relevance, relevance >= ? FROM topic_links WHERE relevance IS NOT NULL"
    return connection.execute(query, (threshold,))


class TopicStore:
    """Links lie on disk behind a cache, so that memory doesn't grow with their number."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        make_tables(connection)
        self._notes = [Notes(connection, kind) for kind in ("run", "example", "stem", "label", "weight")]
        self.run, self.examples, self.stems, self.labels, self.weights = self._notes
        self.run.put("format", FORMAT_VERSION)
        self._cache: dict[str, Link] = {}
        self._changed: dict[str, Link] = {}

    def get(self, url: str) -> Link | None:
        link = self._cache.get(url)
        if link is None:
            query = "SELECT relevance, evidence FROM topic_links WHERE url = ?"
            if row := self._connection.execute(query, (url,)).fetchone():
                link = self._cache[url] = Link(row[0], *json.loads(row[1]))
        return link

    def put(self, url: str, link: Link) -> None:
        self._cache[url] = self._changed[url] = link

    def next_in_rotation(self, count: int) -> list[str]:
        """Some of the saved URLs that have not been read. Repeated calls go round all of them."""
        rows = self._connection.execute(
            "SELECT rowid, url, relevance FROM topic_links WHERE rowid > ? ORDER BY rowid LIMIT ?",
            (self.run.get("rotation", 0), count),
        ).fetchall()
        self.run.put("rotation", rows[-1][0] if len(rows) == count else 0)
        return [url for _, url, relevance in rows if relevance is None]

    def save(self) -> None:
        """Write what has changed into the open transaction. No `Link` may be held across this call."""
        self._connection.executemany(
            "INSERT INTO topic_links VALUES (?, ?, ?)"
            " ON CONFLICT (url) DO UPDATE SET relevance = excluded.relevance, evidence = excluded.evidence",
            [(url, link.relevance, json.dumps(_EVIDENCE(link))) for url, link in self._changed.items()],
        )
        self._changed.clear()
        if len(self._cache) > _CACHED_LINKS:
            self._cache.clear()
        for notes in self._notes:
            notes.save()
