"""Keeps the cookies that servers set during an unfinished run, so that a resume has the same sessions."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.errors import HeritrixError

FORMAT_VERSION = 1


class CookieKeeper:
    """A session cookie is as good as a password, so the file is private and lies outside the run's folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def load(self) -> list[SavedCookie]:
        rows = self._open().execute("SELECT cookies FROM sites").fetchall() if self._path.exists() else []
        return [SavedCookie(*fields) for row in rows for fields in json.loads(row[0])]

    def keep(self, host: str, cookies: Iterable[SavedCookie]) -> None:
        """Replace the cookies of the site to which a host belongs."""
        values = (registered_domain(host.strip(".")), json.dumps([astuple(cookie) for cookie in cookies]))
        self._open().execute("INSERT OR REPLACE INTO sites VALUES (?, ?)", values)

    def discard(self) -> None:
        self.close()
        for ending in ("", "-wal", "-shm"):
            Path(f"{self._path}{ending}").unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._connection = sqlite3.connect(self._path, isolation_level=None)
            if self._connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise HeritrixError(f"{self._path} was written by a newer heritrix-py. Upgrade it.")
            self._connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;"
                "CREATE TABLE IF NOT EXISTS sites (site TEXT PRIMARY KEY, cookies TEXT NOT NULL);"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )
        return self._connection
