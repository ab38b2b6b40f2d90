"""Whether a process is crawling a run. The system frees the lock when that process dies."""

from contextlib import AbstractContextManager

from heritrix_py.crawl.jobs import Run
from heritrix_py.storage.locks import hold_lock, is_held

_LOCK = "running.lock"


def be_present(run: Run) -> AbstractContextManager[None]:
    """Show that the run is being crawled. This is not the job's lock: a look at it only makes us wait."""
    return hold_lock(run.folder / _LOCK, wait=True)


def is_running(run: Run) -> bool:
    return is_held(run.folder / _LOCK)
