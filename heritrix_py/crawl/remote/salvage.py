"""Finishes the WARC of a writer that may still be alive, frozen or cut off."""

import shutil
from pathlib import Path

from heritrix_py.warc.sealing import seal, sync_folder

SET_ASIDE = "._lost-"
"""No reader takes a file whose name begins with "._" for an archive."""


def seal_by_copy(path: Path) -> None:
    """Give the final name to a copy of an open file's whole records, and delete the file.

    The copy has the name and the offsets that pointers cite. The writer is left with a file that has no
    name, and so can neither be read nor finished. After a kill, call this on the file that was set aside.
    """
    name = path.name.removeprefix(SET_ASIDE)
    aside, draft = path.with_name(SET_ASIDE + name), path.with_name(f"._copy-{name}")
    if path != aside:
        path.rename(aside)
    shutil.copyfile(aside, draft)
    if sealed := seal(draft):
        sealed.replace(path.with_name(name).with_suffix(""))
        sync_folder(path.parent)
    aside.unlink()
