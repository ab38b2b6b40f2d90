"""A run's note of how long its workers may stay active, for whoever takes up the run after a kill."""

import json
import threading
import time
from collections.abc import Callable

from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.recovery import open_warcs
from heritrix_py.crawl.remote.salvage import seal_by_copy
from heritrix_py.errors import HeritrixError, NewerFormat
from heritrix_py.storage.files import write_text

FORMAT_VERSION = 1
_HEADROOM = 1.0
"""Noted on top of what is needed, so that the file is written only this often."""


class Horizon:
    """The file exists from the first batch until the run is over or is resumed. For any thread."""

    def __init__(self, run: Run) -> None:
        self._path = run.workers_path
        self._noted = 0.0
        self._lock = threading.Lock()

    def extend(self, until: float) -> None:
        """Call this before any worker is allowed to be active up to that time."""
        with self._lock:
            if until > self._noted:
                self._write(until + _HEADROOM)

    def lapse(self) -> None:
        """All workers have stopped. A resume needn't wait, but must look for what went unreported."""
        with self._lock:
            if self._noted:
                self._write(0.0)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, until: float) -> None:
        note = {"format": FORMAT_VERSION, "until": until, "written": time.time()}
        write_text(self._path, json.dumps(note))
        self._noted = until


def outlast_workers(run: Run, tell: Callable[[str], None]) -> None:
    """Wait until an earlier coordinator's workers can do nothing more, and seal what they left open."""
    path = run.workers_path
    try:
        note = json.loads(path.read_bytes())
        if note["format"] > FORMAT_VERSION:
            raise NewerFormat.at(path, note["format"], FORMAT_VERSION)
        # A clock that has been set back must not lengthen the wait.
        wait = note["until"] - max(time.time(), note["written"])
    except (ValueError, KeyError, TypeError):
        raise HeritrixError(f"{path} is damaged. Stop the run's workers, and delete it.") from None
    if wait > 0:
        tell(f"Waiting {wait:.0f} s for the leases of the last crawl's workers to run out.")
        time.sleep(wait)
    for warc in open_warcs(run):
        seal_by_copy(warc, run.collection.root)
    path.unlink()
