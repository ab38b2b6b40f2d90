"""The graph of what needs what, in a temporary database that SQLite keeps on disk once it is large."""

import sqlite3

_TABLES = """
PRAGMA cache_size = -49152;
CREATE TABLE pages (id INTEGER PRIMARY KEY, url);
CREATE TABLE needs (child, parent, PRIMARY KEY (child, parent)) WITHOUT ROWID;
CREATE TABLE lacks (parent, url, video, cause, PRIMARY KEY (parent, url, video)) WITHOUT ROWID;
"""
_TRACE = """
CREATE INDEX needed_by ON needs (parent);
CREATE TABLE incomplete AS
WITH RECURSIVE affected (id, video, cause) AS (
    SELECT parent, video, cause FROM lacks
    UNION SELECT parent, video, cause FROM affected JOIN needs ON child = id
) SELECT id, video, cause FROM affected JOIN pages USING (id);
"""
_PARTS = "WITH RECURSIVE parts (id) AS (SELECT ? UNION SELECT child FROM parts JOIN needs ON parent = id)"
_MISSING_FROM = f"""{_PARTS}
SELECT url, cause, count(*) OVER () FROM parts JOIN lacks ON parent = id
GROUP BY url ORDER BY max(video) DESC, url LIMIT ?
"""
_EXAMPLE = f"{_PARTS} SELECT min(url) FROM parts JOIN lacks ON parent = id WHERE video = ? AND cause = ?"


class Needs:
    """Captures go by their IDs in the frontier. Add to the graph, then `trace`, then ask."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.executescript(_TABLES)
        self._execute = self._connection.execute

    def add_page(self, number: int, url: str) -> None:
        self._execute("INSERT INTO pages VALUES (?, ?)", (number, url))

    def add_need(self, parent: int, child: int) -> None:
        self._execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", (child, parent))

    def add_lack(self, parent: int, url: str, is_video: bool, cause: str) -> None:
        self._execute("INSERT OR IGNORE INTO lacks VALUES (?, ?, ?, ?)", (parent, url, is_video, cause))

    def trace(self) -> None:
        """Follow each lack back to the pages that it affects."""
        self._connection.executescript(_TRACE)

    def count_incomplete(self, video: bool | None = None) -> int:
        """The pages that lack video, those that lack something else, or by default either."""
        query = "SELECT count(DISTINCT id) FROM incomplete WHERE video = coalesce(?, video)"
        return int(self._execute(query, (video,)).fetchone()[0])

    def causes(self, video: bool) -> list[tuple[str, int, str]]:
        """Each cause with its number of pages, and a URL that the first of those pages lacks."""
        query = "SELECT cause, count(*), min(id) FROM incomplete WHERE video = ? GROUP BY 1"
        return [
            (cause, pages, self._execute(_EXAMPLE, (first, video, cause)).fetchone()[0])
            for cause, pages, first in self._execute(f"{query} ORDER BY 2 DESC, 1", (video,)).fetchall()
        ]

    def incomplete_pages(self, limit: int) -> list[tuple[int, str]]:
        query = "SELECT id, url FROM pages WHERE id IN (SELECT id FROM incomplete) ORDER BY id LIMIT ?"
        return self._execute(query, (limit,)).fetchall()

    def missing_from(self, page: int, limit: int) -> list[tuple[str, str, int]]:
        """The first URLs that a page lacks, each with the cause, and how many it lacks in all."""
        return self._execute(_MISSING_FROM, (page, limit)).fetchall()

    def close(self) -> None:
        self._connection.close()
