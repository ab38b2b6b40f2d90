"""A lock between processes that the system frees when its holder dies."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heritrix_py.errors import HeritrixError
from heritrix_py.storage.database import Database, DatabaseUnavailable

_POLL_SECONDS = 0.05
_REMEDY = "Delete it: it is only a lock."


class LockBusy(HeritrixError):
    """Another process, or another thread, holds the lock."""


@contextmanager
def hold_lock(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive transaction on an empty database: SQLite knows how to lock on every system."""
    with closing(Database.connect(path, _REMEDY, timeout=0, autocommit=True)) as lock:
        while not _gets_through(lock, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE"):
            if not wait:
                raise LockBusy(f"Another heritrix-py is at work here (it holds {path}). Let it finish first.")
            # Waiting here, and not inside SQLite, lets Ctrl-C through.
            time.sleep(_POLL_SECONDS)
        yield


def is_held(path: Path) -> bool:
    """Look by reading, so that two who look at once don't take each other for the holder."""
    if not path.exists():
        return False
    with closing(Database.connect(path, _REMEDY, "mode=ro", timeout=0)) as lock:
        return not _gets_through(lock, "PRAGMA user_version")


def _gets_through(lock: Database, script: str) -> bool:
    try:
        lock.executescript(script)
    except DatabaseUnavailable as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
