"""Immutable files: named once, and on disk before any commit refers to them."""

import os
from pathlib import Path


def new_file_name(suffix: str) -> str:
    """A name that no other task uses, not even a repeat of this one or a survivor of a killed build."""
    return os.urandom(8).hex() + suffix


def write_file(path: Path, data: bytes) -> None:
    """Write `data` through to the disk."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
