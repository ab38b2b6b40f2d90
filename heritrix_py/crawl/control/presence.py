"""Whether a process is crawling a run. The system frees the lock when that process dies."""

import sqlite3
from contextlib import AbstractContextManager, closing

from heritrix_py.archive.locks import hold_lock
from heritrix_py.crawl.jobs import Run

_LOCK = "running.lock"


def be_present(run: Run) -> AbstractContextManager[None]:
    """Show that the run is being crawled. This is not the job's lock: a look at it only makes us wait."""
    return hold_lock(run.folder / _LOCK, wait=True)


def is_running(run: Run) -> bool:
    """Look by reading, so that two who look at once don't take each other for the crawl."""
    path = run.folder / _LOCK
    if not path.exists():
        return False
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA user_version")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return True
    return False
