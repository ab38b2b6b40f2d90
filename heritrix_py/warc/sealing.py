"""Giving an open WARC its final name, whether its writer finished or was killed."""

import os
import time
from pathlib import Path

from heritrix_py.storage.files import sync_folder
from heritrix_py.warc.reader import scan_records
from heritrix_py.warc.records import CUT_SHORT, OPEN_SUFFIX, Damage

_RENAME_PATIENCE = 30.0 if os.name == "nt" else 0.0


def seal(open_path: Path) -> Path | None:
    """Cut a dead writer's file after its last whole record and finish it. None if it held no record at all.

    A killed writer leaves at most part of one record. Damage before that, as from a disk fault, stays in
    the file, so that the records after it keep their offsets.
    """
    end = 0
    for entry in scan_records(open_path):
        if not isinstance(entry, Damage):
            end = entry.offset + entry.length
        elif entry.reason == CUT_SHORT:
            # Any records found beyond this are the payload of the unfinished one: a captured WARC.
            break
    with open_path.open("r+b") as file:
        file.truncate(end)
        os.fsync(file.fileno())
    if end == 0:
        open_path.unlink()
        return None
    return finish(open_path)


def finish(open_path: Path) -> Path:
    final = open_path.with_name(open_path.name.removesuffix(OPEN_SUFFIX))
    until = time.monotonic() + _RENAME_PATIENCE
    while True:
        try:
            open_path.rename(final)
            break
        except PermissionError:
            # Windows renames no file while a reader has it open.
            if time.monotonic() >= until:
                raise
            time.sleep(0.02)
    sync_folder(final.parent)
    return final
