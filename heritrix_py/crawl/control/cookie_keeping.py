"""Keeps the cookies that servers set during an unfinished run, so that a resume has the same sessions."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.scope.sites import site_of
from heritrix_py.storage.database import Database, Format
from heritrix_py.storage.files import make_folder


def _upgrade_from_1(database: Database) -> None:
    """Version 1 kept a cookie without a name as a name without a value."""
    for site, text in database.execute("SELECT site, cookies FROM sites").fetchall():
        cookies = [
            [domain, path, *(("", name) if value is None else (name, value)), *rest]
            for domain, path, name, value, *rest in json.loads(text)
        ]
        database.execute("UPDATE sites SET cookies = ? WHERE site = ?", (json.dumps(cookies), site))


FORMAT = Format(
    version=2,
    upgrades={1: _upgrade_from_1},
    tables="CREATE TABLE IF NOT EXISTS sites (site TEXT PRIMARY KEY, cookies TEXT NOT NULL)",
    remedy="Delete it, and the run goes on without the cookies that it had been given.",
)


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
        values = (site_of(host), json.dumps([astuple(cookie) for cookie in cookies]))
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
            make_folder(self._path.parent)
            self._path.touch(0o600)
            self._connection = FORMAT.open(self._path, autocommit=True)
        return self._connection
