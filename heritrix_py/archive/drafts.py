"""Writing a file for the user so that it appears whole or not at all."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from heritrix_py.archive.locks import LockBusy, hold_lock
from heritrix_py.errors import BadInput

DRAFT_PREFIX = "._"
"""Keeps a draft from being taken for an archive."""

_PREFIX = f"{DRAFT_PREFIX}export-"
_LOCK = "lock"
_WORK = "work"


@contextmanager
def new_file(path: Path, replace: bool = False, is_large: bool = False) -> Iterator[IO[bytes]]:
    """The file gets its name when the block ends well. One that exists is kept, unless `replace` is set.

    The draft of a large file lies in a `drafts_folder`, so that a kill doesn't cost its space for good.
    """
    if path.is_dir() or (path.exists() and not replace):
        raise BadInput(f"{path} exists already. Choose another name, or remove it first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = stack.enter_context(drafts_folder(path.parent)) if is_large else path.parent
        draft = folder / f"{DRAFT_PREFIX}{path.name}.{os.urandom(4).hex()}"
        stack.callback(draft.unlink, missing_ok=True)
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def drafts_folder(parent: Path) -> Iterator[Path]:
    """An empty, hidden folder that is deleted afterwards. So are those that kills left in `parent`."""
    for work in parent.glob(f"{_PREFIX}*/{_WORK}"):
        with suppress(LockBusy, OSError, sqlite3.Error):
            with hold_lock(work.with_name(_LOCK), wait=False):
                shutil.rmtree(work)
            shutil.rmtree(work.parent)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder, ExitStack() as held:
        # A disk without locks can still take a draft. No other process can lock this folder there.
        with suppress(LockBusy, sqlite3.Error):
            held.enter_context(hold_lock(Path(folder, _LOCK), wait=False))
        # Made only now, so that no other process finds it unlocked.
        (work := Path(folder, _WORK)).mkdir()
        yield work
