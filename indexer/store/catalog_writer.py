"""Change the catalog. Nothing shows to a reader, or survives a crash, until `commit`."""

import contextlib
import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from indexer.errors import IndexDamaged
from indexer.store.catalog import FILE, SCHEMA, connect, read_manifest
from indexer.store.files import sync_folder
from indexer.store.manifest import Manifest
from indexer.store.packs import TextLocation
from indexer.store.url_table import update_url_table


class KnownPayload(NamedTuple):
    """A payload that was read before. It has either a version or a reason."""

    id: int
    version: int | None
    reason: str | None


def create_catalog(folder: Path, capture_index: str) -> None:
    """Start an empty catalog that follows the capture index with this identity."""
    with contextlib.closing(connect(folder, "mode=rwc")) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {SCHEMA}")
        database.execute("INSERT INTO manifest VALUES (?)", (Manifest(capture_index).to_json(),))
        database.commit()
    sync_folder(folder)


class CatalogWriter:
    """The only writer. Callers replace `manifest` as they go; `commit` stores it with the rows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = connect(folder, "mode=rw")
        try:
            # Replaced files are deleted straight after a commit, so it must be on disk by then.
            self._database.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -32000; BEGIN")
            self.manifest = self._committed = Manifest.from_json(read_manifest(self._database))
        except (sqlite3.DatabaseError, IndexDamaged):
            self._database.close()
            raise
        self._touched: set[int] = set()

    def payload(self, url: str, digest: str) -> KnownPayload | None:
        row = self._database.execute(
            "SELECT payloads.id, version, reason FROM payloads JOIN urls ON urls.id = payloads.url"
            " WHERE urls.url = ? AND digest = ?",
            (url, digest),
        ).fetchone()
        return KnownPayload(*row) if row else None

    def texts_of(self, url: str) -> dict[bytes, int]:
        """A URL's version IDs, by the digest of their text."""
        return dict(
            self._database.execute(
                "SELECT text_digest, versions.id FROM versions JOIN urls ON urls.id = versions.url"
                " WHERE urls.url = ?",
                (url,),
            )
        )

    def add_version(self, version: int, url: str, text_digest: bytes, text: TextLocation) -> None:
        self._database.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
            (version, self._url_number(url), text_digest, *text),
        )

    def add_packs(self, names: Iterable[str]) -> None:
        sizes = [(name, (self.folder / name).stat().st_size) for name in names]
        self._database.executemany("INSERT INTO packs VALUES (?, ?)", sizes)

    def add_payload(self, url: str, digest: str, version: int | None, reason: str | None) -> KnownPayload:
        cursor = self._database.execute(
            "INSERT INTO payloads VALUES (NULL, ?, ?, ?, ?)", (self._url_number(url), digest, version, reason)
        )
        return KnownPayload(cursor.lastrowid or 0, version, reason)

    def add_capture(self, capture: int, original: int | None, payload: KnownPayload, timestamp: str) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?)",
            (capture, original, payload.id, payload.version, timestamp),
        )
        if payload.version is not None:
            self._touched.add(payload.version)

    def remove_captures(self, captures: list[int]) -> int:
        """Forget captures, and count those that were searchable. Their revisits wait for another original."""
        searchable = sum(self._delete_captures("id", capture) for capture in captures)
        self.stop_waiting(captures)
        for capture in captures:
            self._database.execute(
                "INSERT OR REPLACE INTO waiting"
                " SELECT captures.id, urls.url, timestamp, 'its original went away'"
                " FROM captures JOIN payloads ON payloads.id = payload JOIN urls ON urls.id = payloads.url"
                " WHERE original = ?",
                (capture,),
            )
            self._delete_captures("original", capture)
        return searchable

    def wait(self, capture: int, url: str, timestamp: str, reason: str) -> None:
        """Remember to try a capture again in the next build."""
        self._database.execute(
            "INSERT OR REPLACE INTO waiting VALUES (?, ?, ?, ?)", (capture, url, timestamp, reason)
        )

    def stop_waiting(self, captures: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM waiting WHERE id = ?", ((capture,) for capture in captures))

    def waiting(self) -> list[int]:
        return [capture for (capture,) in self._database.execute("SELECT id FROM waiting ORDER BY id")]

    def orphans(self) -> list[int]:
        """The versions that had no capture at the last commit, ascending."""
        return [version for (version,) in self._database.execute("SELECT version FROM orphans ORDER BY 1")]

    def remove_orphans(self) -> None:
        """Forget the orphans. The same commit must take them out of the segments."""
        for statement in (
            "DELETE FROM payloads WHERE version IN orphans AND url IN"
            " (SELECT url FROM versions WHERE id IN orphans)",
            "DELETE FROM versions WHERE id IN orphans",
            "DELETE FROM packs WHERE name NOT IN (SELECT pack FROM versions)",
            "DELETE FROM orphans",
        ):
            self._database.execute(statement)

    def pack_sizes(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, size FROM packs"))

    def counts(self) -> tuple[int, int]:
        """How many URLs are searchable, and how many versions they have."""
        urls, versions = self._database.execute(
            "SELECT count(DISTINCT url), count(*) FROM versions"
        ).fetchone()
        return urls, versions

    def commit(self) -> None:
        """Make everything since the last commit visible and durable, at one stroke."""
        changes = [(version, *self._standing(version)) for version in self._touched]
        self._touched.clear()
        self.manifest = update_url_table(self.folder, self.manifest, changes)
        if self.manifest != self._committed:
            self.manifest = replace(self.manifest, generation=self._committed.generation + 1)
            self._database.execute("UPDATE manifest SET json = ?", (self.manifest.to_json(),))
            sync_folder(self.folder)
        self._database.commit()
        self._database.execute("BEGIN")
        self._delete(self._committed.file_names() - self.manifest.file_names())
        self._committed = self.manifest

    def sweep(self) -> None:
        """Delete the files that the last commit does not name. Call it only while no task is running."""
        needed = self._committed.file_names() | self.pack_sizes().keys()
        self._delete(
            path.name
            for path in self.folder.iterdir()
            if path.name not in needed and not path.name.startswith(FILE)
        )

    def close(self) -> None:
        self._database.close()

    def _delete_captures(self, column: str, capture: int) -> int:
        rows = self._database.execute(f"SELECT version FROM captures WHERE {column} = ?", (capture,))
        versions = [version for (version,) in rows if version is not None]
        self._database.execute(f"DELETE FROM captures WHERE {column} = ?", (capture,))
        self._touched.update(versions)
        return len(versions)

    def _standing(self, version: int) -> tuple[int, bool]:
        url_number, has_capture = self._database.execute(
            "SELECT url, EXISTS (SELECT 1 FROM captures WHERE version = ?1) FROM versions WHERE id = ?1",
            (version,),
        ).fetchone()
        change = "DELETE FROM orphans WHERE version = ?" if has_capture else "REPLACE INTO orphans VALUES (?)"
        self._database.execute(change, (version,))
        return url_number, bool(has_capture)

    def _url_number(self, url: str) -> int:
        row = self._database.execute("SELECT id FROM urls WHERE url = ?", (url,)).fetchone()
        if row:
            return int(row[0])
        return self._database.execute("INSERT INTO urls VALUES (NULL, ?)", (url,)).lastrowid or 0

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            # Windows keeps a file that a reader has mapped. A later sweep takes it.
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
