"""Giving an open WARC its final name, whether its writer finished or was killed."""

import os
import shutil
from pathlib import Path

from heritrix_py.warc.reader import scan_records
from heritrix_py.warc.records import OPEN_SUFFIX, Damage


def seal(open_path: Path) -> Path | None:
    """Cut a dead writer's file at its first damage and finish it. None if it held no record at all.

    A killed writer leaves at most part of one record. Should whole ones follow the damage, as after a
    disk fault, the bytes that are cut are kept beside the file as `*.cut`.
    """
    cut_at = None
    records_follow = False
    for entry in scan_records(open_path):
        if cut_at is not None:
            records_follow = True
            break
        if isinstance(entry, Damage):
            cut_at = entry.offset
    with open_path.open("r+b") as file:
        if cut_at is not None:
            if records_follow:
                file.seek(cut_at)
                with open_path.with_suffix(".cut").open("wb") as rest:
                    shutil.copyfileobj(file, rest)
            file.truncate(cut_at)
        os.fsync(file.fileno())
    if open_path.stat().st_size == 0:
        open_path.unlink()
        return None
    return finish(open_path)


def finish(open_path: Path) -> Path:
    final = open_path.with_name(open_path.name.removesuffix(OPEN_SUFFIX))
    open_path.rename(final)
    sync_folder(final.parent)
    return final


def sync_folder(folder: Path) -> None:
    """Make a new or changed file name survive a power cut. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
