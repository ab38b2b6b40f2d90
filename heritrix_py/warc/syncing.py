"""Getting a folder's entries onto the disk."""

import os
from pathlib import Path


def sync_folder(folder: Path) -> None:
    """Make a new or changed file name survive a power cut. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
