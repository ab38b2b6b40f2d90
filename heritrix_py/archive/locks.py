"""A lock between processes that the system frees when its holder dies."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heritrix_py.errors import HeritrixError

_POLL_SECONDS = 0.05


class LockBusy(HeritrixError):
    """Another process, or another thread, holds the lock."""


@contextmanager
def hold_lock(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive transaction on an empty database: SQLite knows how to lock on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)) as lock:
        while not _try_to_take(lock):
            if not wait:
                raise LockBusy(f"Another heritrix-py is at work here (it holds {path}). Let it finish first.")
            # Waiting here, and not inside SQLite, lets Ctrl-C through.
            time.sleep(_POLL_SECONDS)
        yield


def _try_to_take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
