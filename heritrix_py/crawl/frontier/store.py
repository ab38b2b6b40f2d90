"""The frontier as a whole: its tables, the facts about the run, and its one transaction."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from heritrix_py.crawl.frontier.origins import Origins
from heritrix_py.crawl.frontier.schema import FORMAT
from heritrix_py.crawl.frontier.urls import Urls
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.database import Database


class Frontier:
    """A run's state. Only the engine's thread uses it, and nothing lasts until `commit`."""

    def __init__(self, path: Path) -> None:
        # A commit lost to a power cut is harmless: the WARCs, synced before it, restore its outcomes.
        self._connection = FORMAT.open(path)
        self._connection.execute("PRAGMA cache_size = -49152")
        self.urls = Urls(self._connection)
        self.origins = Origins(self._connection)

    @property
    def connection(self) -> sqlite3.Connection:
        """For a part of the engine whose own tables must be committed with the frontier's."""
        return self._connection

    def fact(self, name: str, default: Any = None) -> Any:
        """A value that `set_fact` stored."""
        return _fact(self._connection, name, default)

    def set_fact(self, name: str, value: object) -> None:
        self._connection.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def accounted(self) -> dict[str, int]:
        """For each WARC, the offset before which every record's outcome is in the frontier."""
        return _accounted(self._connection)

    def account(self, offsets: Mapping[str, int]) -> None:
        self._connection.executemany("INSERT OR REPLACE INTO warcs VALUES (?, ?)", offsets.items())

    def forget_warc(self, filename: str) -> None:
        self._connection.execute("DELETE FROM warcs WHERE filename = ?", (filename,))

    def copy_for_new_run(self, path: Path) -> None:
        """Copy the URLs and their outcomes. The copy has no facts, and asks for each robots.txt anew."""
        with closing(Database.connect(path, FORMAT.remedy)) as copy:
            self._connection.backup(copy)
            copy.executescript(
                "DELETE FROM facts; DELETE FROM warcs; UPDATE origins SET robots = NULL, robots_body = NULL;"
            )

    def commit(self) -> None:
        self._connection.commit()

    def close(self) -> None:
        """Close the file, dropping whatever was not committed."""
        self._connection.close()


class FrontierView:
    """Reads a frontier as last committed, from any process, without changing it or holding up its engine."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise HeritrixError(f"{path} is missing.")
        self.connection = FORMAT.read(path)
        self.connection.set_authorizer(_only_temporary_writes)
        self.is_made = self.connection.version > 0
        self.urls = Urls(self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.connection)

    def fact(self, name: str, default: Any = None) -> Any:
        return _fact(self.connection, name, default) if self.is_made else default

    def accounted(self) -> dict[str, int]:
        """For each WARC, how many bytes it must have at least."""
        if not self.is_made:
            return {}
        sizes = _accounted(self.connection)
        if not self.fact("finished"):
            # While leases are out, outcomes are committed beyond the offset that a resume reads from.
            for filename, offset in self.urls.last_offsets():
                if filename and offset:
                    sizes[filename] = max(offset + 1, sizes.get(filename, 0))
        return sizes

    def backlogs(self) -> list[tuple[str, int, int, float]]:
        """Each origin with work left: its queued URLs, those awaiting a retry, and when its hold ends."""
        return self.connection.execute(
            "SELECT origins.origin, sum(queued), sum(waiting), origins.not_before FROM ("
            " SELECT origin AS queue, count(*) AS queued, 0 AS waiting FROM urls WHERE state = 0 GROUP BY 1"
            " UNION ALL SELECT origin, 0, count(*) FROM urls WHERE state = 2 GROUP BY 1"
            ") JOIN origins ON origins.id = queue GROUP BY queue"
        ).fetchall()

    def close(self) -> None:
        self.connection.close()


def _only_temporary_writes(action: int, _table: object, _column: object, database: object, _: object) -> int:
    is_write = action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
    return sqlite3.SQLITE_DENY if is_write and database == "main" else sqlite3.SQLITE_OK


def _accounted(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT filename, accounted_to FROM warcs").fetchall())


def _fact(connection: sqlite3.Connection, name: str, default: Any) -> Any:
    row = connection.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default
