"""Atomic writes: a file appears whole or not at all, and then survives a power cut."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from heritrix_py.errors import BadInput
from heritrix_py.storage.database import DatabaseFailure
from heritrix_py.storage.locks import LockBusy, hold_lock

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
    make_folder(path.parent)
    with ExitStack() as stack:
        folder = stack.enter_context(drafts_folder(path.parent)) if is_large else path.parent
        draft = folder / f"{DRAFT_PREFIX}{path.name}.{os.urandom(4).hex()}"
        try:
            with draft.open("x+b") as file:
                stack.callback(draft.unlink, missing_ok=True)
                yield file
            publish(draft, path)
        except OSError as error:
            if error.filename == str(draft) or _is_full_disk(error):
                error.filename = str(path)
            raise


def write_text(path: Path, text: str) -> None:
    """Make or replace a small UTF-8 file."""
    with new_file(path, replace=True) as file:
        file.write(text.encode(errors="replace"))


def publish(draft: Path, path: Path) -> None:
    """Give a closed file, or a folder of them, its name on the same disk. Both are synced, content first."""
    for part in [*draft.rglob("*"), draft] if draft.is_dir() else [draft]:
        if part.is_dir():
            sync_folder(part)
        else:
            with part.open("r+b") as file:
                os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, so that they survive a power cut."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """Make a new or changed file name survive a power cut."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        # Windows opens no folder, and a drop box may be written but not read.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems have no such call.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


@contextmanager
def drafts_folder(parent: Path) -> Iterator[Path]:
    """An empty, hidden folder that is deleted afterwards. So are those that kills left in `parent`."""
    for work in parent.glob(f"{_PREFIX}*/{_WORK}"):
        with suppress(LockBusy, OSError, DatabaseFailure):
            with hold_lock(work.with_name(_LOCK), wait=False):
                shutil.rmtree(work)
            shutil.rmtree(work.parent)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder, ExitStack() as held:
        # A disk without locks can still take a draft. No other process can lock this folder there.
        with suppress(LockBusy, DatabaseFailure):
            held.enter_context(hold_lock(Path(folder, _LOCK), wait=False))
        # Made only now, so that no other process finds it unlocked.
        (work := Path(folder, _WORK)).mkdir()
        try:
            yield work
        except OSError as error:
            if _is_full_disk(error):
                error.filename = str(parent)
            raise


def _is_full_disk(error: OSError) -> bool:
    """A failed write does not say which file it was for."""
    return error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT)
