"""The captures that an export has chosen. They are kept on disk, because there may be billions."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from heritrix_py.archive.capture import Capture

_SCHEMA = """
CREATE TABLE groups (
    name TEXT PRIMARY KEY, id INTEGER, version INTEGER, moment TEXT, first TEXT, captures INTEGER);
-- A style sheet that the pages of two runs share has other images in each.
CREATE TABLE taken (turn INTEGER PRIMARY KEY, id INTEGER, page INTEGER, run TEXT, UNIQUE (id, run));
CREATE TABLE absent (url TEXT PRIMARY KEY);
"""
_OFFER = """
INSERT INTO groups VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT (name) DO UPDATE SET
    id = CASE WHEN excluded.moment >= moment THEN excluded.id ELSE id END,
    version = CASE WHEN excluded.moment >= moment THEN excluded.version ELSE version END,
    moment = max(moment, excluded.moment), first = min(first, excluded.first), captures = captures + 1
"""


class Group(NamedTuple):
    """Captures that the export gives as one: by the latest, and with the timestamp of the first."""

    capture_id: int
    version: int | None
    first: str
    captures: int


class Chosen:
    """Captures are offered in groups. An export of records then takes each group's latest, and others."""

    def __init__(self) -> None:
        # A database without a name spills to a temporary file, which goes with the process.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def offer(self, group: str, capture: Capture, version: int | None = None) -> None:
        # A failure stands for its group only if there is nothing else.
        moment = f"{not capture.has_failed:d}{capture.timestamp}{capture.date}"
        self._database.execute(_OFFER, (group, capture.id, version, moment, capture.timestamp))

    def groups(self) -> Iterator[Group]:
        rows = self._database.execute("SELECT id, version, first, captures FROM groups ORDER BY id")
        return (Group(*row) for row in rows)

    def counts(self) -> tuple[int, int]:
        """How many groups there are, and how many captures were offered."""
        groups, captures = self._database.execute("SELECT count(*), total(captures) FROM groups").fetchone()
        return groups, int(captures)

    def take_groups(self) -> None:
        self._database.execute("INSERT INTO taken (id, page, run) SELECT id, id, '' FROM groups ORDER BY id")

    def take(self, capture: Capture, page: Capture) -> None:
        """Take a capture for a page, which may be itself."""
        run = "" if page.run == capture.run else page.run or ""
        self._database.execute(
            "INSERT OR IGNORE INTO taken VALUES (NULL, ?, ?, ?)", (capture.id, page.id, run)
        )

    def queue(self) -> Iterator[tuple[int, int]]:
        """The IDs taken, each with its page's, including those that are taken while this runs."""
        turn = 0
        following = "SELECT turn, id, page FROM taken WHERE turn > ? ORDER BY turn LIMIT 1"
        while row := self._database.execute(following, (turn,)).fetchone():
            turn = row[0]
            yield row[1], row[2]

    def taken(self) -> Iterator[int]:
        """The IDs taken, ascending."""
        return (capture for (capture,) in self._database.execute("SELECT DISTINCT id FROM taken ORDER BY id"))

    def count_taken(self) -> int:
        return int(self._database.execute("SELECT count(DISTINCT id) FROM taken").fetchone()[0])

    def is_newly_absent(self, url: str) -> bool:
        """Remember a URL that has no capture. True the first time."""
        return self._database.execute("INSERT OR IGNORE INTO absent VALUES (?)", (url,)).rowcount > 0

    def close(self) -> None:
        self._database.close()
