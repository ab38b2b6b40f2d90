"""The catalog, as a search reads it: the manifest, and each version's URL and captures.

It is one SQLite database, so a reader's transaction sees a manifest together with exactly its rows.
"""

import sqlite3
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heritrix_py.errors import HeritrixError
from heritrix_py.storage.database import (
    Database,
    DatabaseDamaged,
    DatabaseFailure,
    open_reader,
)
from heritrix_py.web.urls import resolve
from indexer.attributes.table import Attributes
from indexer.attributes.values import from_moment
from indexer.errors import IndexDamaged
from indexer.store import textless
from indexer.store.attribute_files import shared_attributes
from indexer.store.manifest import Manifest
from indexer.store.packs import TextLocation

FILE = "catalog.sqlite"
_REMEDY = 'Run "heritrix-py index --rebuild" to make it anew.'
_IS_OLD_SQLITE = sqlite3.sqlite_version_info < (3, 35)
# Release 0.3.0 stored two triggers that an old SQLite cannot parse.
_MEND_TRIGGERS = """PRAGMA writable_schema = ON;
    UPDATE sqlite_master SET sql = replace(sql, 'ON CONFLICT DO', 'ON CONFLICT (reason) DO')
    WHERE type = 'trigger' AND sql LIKE '%ON CONFLICT DO%'"""

SCHEMA = """
CREATE TABLE manifest (json TEXT NOT NULL);
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE);
CREATE TABLE packs (name TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
-- `same_url` and `same_text` are the first versions that had this URL and this text.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, url INTEGER NOT NULL, text_digest BLOB NOT NULL,
    pack TEXT NOT NULL, offset INTEGER NOT NULL, same_url INTEGER NOT NULL, same_text INTEGER NOT NULL,
    media_type TEXT NOT NULL, language TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE INDEX versions_by_url ON versions (url);
CREATE INDEX versions_by_text ON versions (text_digest);
-- Each payload that was read gave a version, or a reason why not. `digest` is what its file declares, and
-- `fingerprint` is from the bytes that were read in the capture `holder`.
CREATE TABLE payloads (
    id INTEGER PRIMARY KEY, url INTEGER NOT NULL, digest TEXT NOT NULL, holder INTEGER NOT NULL,
    fingerprint BLOB, version INTEGER, reason TEXT, UNIQUE (url, digest));
-- Captures without text. One with a version stays only until it moves to the smaller attributes.
-- `id` is the capture index's. `original` is set for a revisit.
CREATE TABLE captures (
    id INTEGER PRIMARY KEY, original INTEGER, payload INTEGER NOT NULL,
    version INTEGER, timestamp TEXT NOT NULL);
CREATE INDEX captures_by_original ON captures (original) WHERE original IS NOT NULL AND version IS NULL;
-- Captures to try again: revisits without their original, and records that could not be read.
CREATE TABLE waiting (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, timestamp TEXT NOT NULL, reason TEXT NOT NULL);
-- Versions that lost their last capture. They stay until a build ends, in case their WARC only moved.
CREATE TABLE orphans (version INTEGER PRIMARY KEY);
"""


class VersionEntry(NamedTuple):
    url: str
    url_number: int
    latest: str
    """The timestamp of its latest capture."""
    text: TextLocation


@contextmanager
def catalog_errors(folder: Path) -> Iterator[None]:
    """Tell a damaged catalog from a full disk or a missing permission, which a rebuild would not cure."""
    path = folder / FILE
    try:
        yield
    except DatabaseFailure as error:
        if error.path == path and (isinstance(error, DatabaseDamaged) or not path.exists()):
            raise IndexDamaged(f"{path}: {error.detail}") from None
        raise
    except sqlite3.DatabaseError as error:
        # As when a table is missing.
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:
            raise IndexDamaged(f"{path}: {error}") from None
        raise HeritrixError(f"{path} cannot be used: {error}.") from None


def version_checksum(version: int, url: str, text: TextLocation) -> int:
    """Guards what a hit shows, for SQLite does not notice a changed byte inside a row."""
    return zlib.crc32(ascii((version, url, *text)).encode())


def connect(folder: Path, parameters: str) -> Database:
    """Open the catalog for writing, with SQLite's URI parameters. Transactions are begun explicitly."""
    opening = partial(Database.connect, folder / FILE, _REMEDY, parameters, autocommit=True)
    if _IS_OLD_SQLITE and (folder / FILE).exists():
        with closing(opening()) as database:
            database.executescript(_MEND_TRIGGERS)
    return opening()


def read_manifest(database: sqlite3.Connection) -> str:
    """The manifest as it is stored."""
    row = database.execute("SELECT json FROM manifest").fetchone()
    if row is None:
        raise IndexDamaged("its manifest is missing")
    return str(row[0])


class Catalog:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored, self._manifest = "", Manifest("")
        self._opened: Attributes | None = None
        self._database = open_reader(folder / FILE, _REMEDY, autocommit=True)
        if _IS_OLD_SQLITE:
            # Passes over the triggers that a writer has yet to mend. A reader fires none.
            self._database.execute("PRAGMA writable_schema = ON")
        # An ASGI application is never told that it is done with, and scripts drop a Searcher unclosed.
        weakref.finalize(self, self._database.close).atexit = False

    def is_outdated(self) -> bool:
        """Whether it must be opened again to see the latest commit, as for a reader who may not write."""
        return self._database.is_outdated()

    @contextmanager
    def reading(self) -> Iterator[Manifest]:
        """Inside, every read sees the one commit whose manifest is given."""
        self._database.execute("BEGIN")
        try:
            stored = read_manifest(self._database)
            if stored != self._stored:
                self._stored, self._manifest = stored, Manifest.from_json(stored)
            yield self._manifest
        finally:
            self._opened = None
            self._database.rollback()

    def version(self, version: int) -> VersionEntry | None:
        """None if the version has no capture."""
        row = self._database.execute(
            "SELECT urls.url, urls.id, pack, offset, checksum"
            " FROM versions JOIN urls ON urls.id = versions.url WHERE versions.id = ?",
            (version,),
        ).fetchone()
        captures = self.attributes().log.of(version)
        if not (row and captures):
            return None
        text = TextLocation(*row[2:4])
        if row[4] != version_checksum(version, row[0], text):
            raise IndexDamaged(f"version {version} is corrupt in {self._folder / FILE}")
        return VersionEntry(row[0], row[1], from_moment(captures[-1][0]), text)

    def versions_at(self, url: str) -> list[int]:
        """The versions of a URL. An older index has it as it was recorded, and not in standard form."""
        rows = self._database.execute("SELECT id FROM urls WHERE url IN (?, ?)", (url, resolve(url) or url))
        return [version for (number,) in rows.fetchall() for version in self.versions_of(number)]

    def versions_of(self, url_number: int) -> list[int]:
        """The IDs of a URL's versions."""
        attributes = self.attributes()
        rows = self._database.execute(
            "SELECT id FROM versions WHERE url = ? AND id < ?", (url_number, len(attributes))
        )
        return [version for (version,) in rows if attributes.captured[version]]

    def versions_with_text_of(self, version: int) -> Iterator[int]:
        """Those at any URL, itself included. They may have no capture."""
        query = "SELECT same.id FROM versions JOIN versions AS same USING (text_digest) WHERE versions.id = ?"
        return (same for (same,) in self._database.execute(query, (version,)))

    def without_text(self) -> Iterator[textless.TextlessCapture]:
        return textless.textless_captures(self._database)

    def pack_sizes(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, size FROM packs"))

    def reasons_without_text(self, hidden: frozenset[int]) -> dict[str, int]:
        return textless.count_reasons(self._database, hidden)

    def close(self) -> None:
        self._database.close()

    def attributes(self) -> Attributes:
        """Those of the commit that is being read, whole."""
        if self._opened is None:
            self._opened = shared_attributes(self._folder, self._manifest)
        return self._opened


@contextmanager
def read_catalog(folder: Path) -> Iterator[tuple[Catalog, Manifest]]:
    """An edition's latest commit, without the cost of opening its segments."""
    with catalog_errors(folder), closing(Catalog(folder)) as catalog, catalog.reading() as manifest:
        yield catalog, manifest
