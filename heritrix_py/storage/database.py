"""SQLite files: opening them on any disk, their versions, and errors that name the file and the cause."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from heritrix_py.errors import HeritrixError, NewerFormat

_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_DISK_FAULTS = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY}
_LOCK_FAULTS = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL}
_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"
_PATIENCE = 60.0
_PROBE_BYTES = 256 * 1024


class DatabaseFailure(HeritrixError, sqlite3.DatabaseError):
    """The fault lies with a database's file, not with a statement."""

    path: Path
    detail: str


class DatabaseDamaged(DatabaseFailure):
    """The file is corrupt. The message has its format's remedy."""

    @classmethod
    def at(cls, path: Path, detail: object, remedy: str) -> "DatabaseDamaged":
        damage = cls(f"{path} is damaged ({detail}). {remedy}")
        damage.path, damage.detail, damage.sqlite_errorcode = path, str(detail), sqlite3.SQLITE_CORRUPT
        return damage


class DatabaseUnavailable(DatabaseFailure, sqlite3.OperationalError):
    """The file may be sound, but its disk is full or read-only, or it is locked or not ours to use."""


class Database(sqlite3.Connection):
    """A connection whose every call, and its cursors', raises `DatabaseFailure` for a fault of the file.

    Any thread may use it, one at a time.
    """

    path: Path
    _remedy: str
    snapshot_of: tuple[int, ...] | None = None
    """For a reader without locks, the state of the file when it was opened."""

    @classmethod
    def connect(
        cls,
        path: Path,
        remedy: str,
        parameters: str = "mode=rwc",
        timeout: float = _PATIENCE,
        autocommit: bool = False,
    ) -> "Database":
        """`remedy` says what to do if the file is damaged. `parameters` are those of SQLite's URIs."""
        try:
            database = sqlite3.connect(
                sqlite_uri(path, parameters),
                timeout=timeout,
                isolation_level=None if autocommit else "DEFERRED",
                check_same_thread=False,
                factory=cls,
                uri=True,
            )
        except sqlite3.DatabaseError as error:
            raise _explained(error, path, remedy) from None
        database.path, database._remedy = path, remedy
        return database

    @property
    def version(self) -> int:
        """Of the file's format. It is 0 until the tables are made."""
        return int(self.execute("PRAGMA main.user_version").fetchone()[0])

    def is_outdated(self) -> bool:
        """Whether this reads without locks, and a writer has come since. It must then be opened again."""
        return self.snapshot_of is not None and self.snapshot_of != _stamp(self.path)

    def check_integrity(self, table: str = "", quick: bool = False) -> None:
        """Read the whole file, or one table, and raise `DatabaseDamaged` if it has a flaw.

        A `quick` check does not compare the indexes with their tables.
        """
        if (
            self.execute(f"PRAGMA main.{'quick' if quick else 'integrity'}_check({table or 1})").fetchone()[0]
            != "ok"
        ):
            raise DatabaseDamaged.at(self.path, "it fails SQLite's integrity check", self._remedy)

    def explained(self, error: sqlite3.DatabaseError) -> sqlite3.DatabaseError:
        return _explained(error, self.path, self._remedy)

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        # Written out, since a crawl and a search call it thousands of times a second.
        try:
            return _execute(self.cursor(_Cursor), sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self.explained(error) from None

    def executemany(self, sql: str, parameters: Iterable[Any], /) -> sqlite3.Cursor:
        return self.cursor(_Cursor).executemany(sql, parameters)


class _Cursor(sqlite3.Cursor):
    """Rows are read as they are asked for, so damage can show at any of them."""


def _explain_errors(kind: type, *names: str) -> None:
    def explaining(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(self: Any, *arguments: Any) -> Any:
            try:
                return method(self, *arguments)
            except sqlite3.DatabaseError as error:
                raise getattr(self, "connection", self).explained(error) from None

        return call

    for name in names:
        setattr(kind, name, explaining(getattr(kind, name)))


_execute = sqlite3.Cursor.execute
_explain_errors(Database, "executescript", "commit", "backup", "__exit__")
_explain_errors(_Cursor, "executemany", "fetchone", "fetchmany", "fetchall", "__next__")


@dataclass(frozen=True, slots=True)
class Format:
    """One kind of SQLite file. Its version is kept in `PRAGMA user_version`."""

    version: int
    tables: str
    """The script that makes a new file."""
    remedy: str
    """What to do about a damaged file, as a sentence."""
    upgrades: Mapping[int, Callable[[Database], None]] = field(default_factory=dict)
    """For each older version, what brings it to the next. It runs in a transaction, and must not commit."""
    has_wal: bool = True
    """With a write-ahead log, readers never wait. A power cut may then cost the last commits."""

    def open(self, path: Path, autocommit: bool = False) -> Database:
        """For writing. The file is made, or upgraded, in one transaction. Its folder must exist."""
        with ExitStack() as on_failure:
            database = on_failure.enter_context(
                closing(Database.connect(path, self.remedy, autocommit=autocommit))
            )
            version = self._checked_version(database)
            if self.has_wal:
                _use_wal(database)
            if version < self.version:
                self._upgrade(database)
            on_failure.pop_all()
        return database

    def read(self, path: Path) -> Database:
        """For reading an existing file, which may be of an older version. See `open_reader`."""
        with ExitStack() as on_failure:
            database = on_failure.enter_context(closing(open_reader(path, self.remedy)))
            self._checked_version(database)
            on_failure.pop_all()
        return database

    def read_or_empty(self, path: Path) -> Database:
        """The same, but a file that has not been made yet reads as one without rows."""
        if path.exists():
            if (database := self.read(path)).version:
                return database
            database.close()
        return self.empty()

    def empty(self) -> Database:
        """The tables, in memory."""
        database = Database.connect(Path("empty"), self.remedy, "mode=memory")
        database.executescript(self.tables)
        return database

    def _checked_version(self, database: Database) -> int:
        # Without this, a page that is damaged in part may pass for sound.
        database.execute("PRAGMA cell_size_check = ON")
        if (version := database.version) > self.version:
            raise NewerFormat.at(database.path, version, self.version)
        if version < 0:
            raise DatabaseDamaged.at(database.path, "its header is wrong", self.remedy)
        return version

    def _upgrade(self, database: Database) -> None:
        with database:
            database.execute("BEGIN IMMEDIATE")
            # Asked again, because another process may have done the work while this one waited.
            if version := self._checked_version(database):
                for older in range(version, self.version):
                    self.upgrades[older](database)
            else:
                run_script(database, self.tables)
            database.execute(f"PRAGMA user_version = {self.version}")


def open_reader(path: Path, remedy: str, autocommit: bool = False) -> Database:
    """Open a file to read it, even on a disk that is read-only or full.

    There SQLite cannot make the shared-memory file of its write-ahead log. No writer is at work, or it would
    have made one, so the file is read without locks. Whoever keeps such a reader must ask `is_outdated`.
    """

    def opened(parameters: str, script: str = "") -> Database:
        with ExitStack() as on_failure:
            database = on_failure.enter_context(
                closing(Database.connect(path, remedy, parameters, autocommit=autocommit))
            )
            database.executescript(f"{script} PRAGMA user_version")
            on_failure.pop_all()
        return database

    try:
        # With `mode=ro`, SQLite would leave its two side files behind.
        return opened("mode=rw")
    except DatabaseUnavailable as error:
        if error.sqlite_errorcode & 0xFF not in _DISK_FAULTS:
            raise
    _, _, log_size, _ = stamp = _stamp(path)
    if log_size:
        # In exclusive mode, the log's index is kept on the heap.
        database = opened(f"mode=ro&vfs={_WITHOUT_LOCKS}", "PRAGMA locking_mode = EXCLUSIVE;")
    else:
        database = opened("immutable=1")
    database.snapshot_of = stamp
    return database


def run_script(database: Database, script: str) -> None:
    """Run statements within the current transaction, which `executescript` would commit."""
    for statement in _statements(script):
        database.execute(statement)


def sqlite_uri(path: Path, parameters: str) -> str:
    """SQLite refuses a URI with a host, so a Windows share's server has to go into the path."""
    rest = path.absolute().as_uri().removeprefix("file://")
    return f"file://{'' if rest.startswith('/') else '//'}{rest}?{parameters}"


def _use_wal(database: Database) -> None:
    """When two switch a new file at once, SQLite fails one of them without waiting."""
    until = time.monotonic() + _PATIENCE
    while True:
        try:
            database.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL")
            return
        except DatabaseUnavailable as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > until:
                raise
            time.sleep(0.01)


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _stamp(path: Path) -> tuple[int, ...]:
    """The size and time of change of a database, and of its log if that holds anything."""
    stamp: list[int] = []
    for file in (path, Path(f"{path}-wal")):
        try:
            status = file.stat()
            stamp += status.st_size, status.st_size and status.st_mtime_ns
        except FileNotFoundError:
            stamp += 0, 0
    return tuple(stamp)


def _explained(error: sqlite3.DatabaseError, path: Path, remedy: str) -> sqlite3.DatabaseError:
    """The error to raise in place of SQLite's, which names neither the file nor the cause."""
    if isinstance(error, DatabaseFailure):
        return error
    code = getattr(error, "sqlite_errorcode", 0)
    if code & 0xFF in _DAMAGE or str(error) == "unsupported file format":
        return DatabaseDamaged.at(path, error, remedy)
    if str(error).startswith("Could not decode to UTF-8"):
        return DatabaseDamaged.at(path, "it holds text that is not UTF-8", remedy)
    if code & 0xFF not in _DISK_FAULTS | _LOCK_FAULTS:
        return error
    cause = _disk_fault(path) if code & 0xFF in _DISK_FAULTS else None
    if cause is None and code == sqlite3.SQLITE_FULL:
        cause = "there is no space left on its disk, or in the folder for temporary files (TMPDIR)"
    failure = DatabaseUnavailable(f"{path} cannot be used: {cause or error}.")
    failure.path, failure.detail, failure.sqlite_errorcode = path, cause or str(error), code
    return failure


def _disk_fault(path: Path) -> str | None:
    """The system's own reason why a database cannot be read or written, found by trying its folder.

    The file itself is not opened: closing it would free all the locks that this process holds on it.
    """
    try:
        if path.exists() and not os.access(path, os.R_OK):
            return "permission denied"
        with TemporaryFile(dir=path.parent, buffering=0) as probe:
            # The first write may be cut short without an error.
            probe.write(bytes(_PROBE_BYTES))
            probe.write(b"\0")
    except OSError as error:
        return (error.strerror or str(error)).lower()
    files = (Path(f"{path}{ending}") for ending in ("", "-wal", "-shm"))
    locked = next((file for file in files if file.exists() and not os.access(file, os.W_OK)), None)
    return f"permission to write {locked.name} is denied" if locked else None
