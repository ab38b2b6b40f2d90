"""The hidden folder in which an export is made, beside its output and so on the same disk."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from heritrix_py.archive.locks import LockBusy, hold_lock

_PREFIX = "._export-"
_LOCK = "lock"
_WORK = "work"


@contextmanager
def drafts_folder(parent: Path) -> Iterator[Path]:
    """An empty folder that is deleted afterwards. So are those that killed exports left in `parent`."""
    for work in parent.glob(f"{_PREFIX}*/{_WORK}"):
        with suppress(LockBusy, OSError, sqlite3.Error):
            with hold_lock(work.with_name(_LOCK), wait=False):
                shutil.rmtree(work)
            shutil.rmtree(work.parent)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder, ExitStack() as held:
        # A disk without locks can still take an export. No other export can lock this one's folder there.
        with suppress(LockBusy, sqlite3.Error):
            held.enter_context(hold_lock(Path(folder, _LOCK), wait=False))
        # Made only now, so that no other export finds it unlocked.
        (work := Path(folder, _WORK)).mkdir()
        yield work
