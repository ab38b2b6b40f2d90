"""Finishes the WARC of a writer that may still be alive, frozen or cut off."""

import glob
import shutil
from pathlib import Path
from uuid import uuid4

from heritrix_py.archive.fixity import record_finished
from heritrix_py.storage.files import publish, sync_folder
from heritrix_py.warc.sealing import seal


def seal_by_copy(path: Path, collection_root: Path | None = None) -> None:
    """Give the final name to a copy of an open file's whole records, and delete the file.

    The copy has the name and the offsets that pointers cite, and they resolve at every moment. The writer
    is left with a file that has no name, and so can neither be read nor finished.
    """
    final = path.with_suffix("")
    # It exists if a kill came between the last two steps.
    if not final.exists():
        # The "._" keeps it from being taken for an archive meanwhile. The rest of the name is its own,
        # because a thread of a crawl that had to stop may be at the same work as the crawl that resumes.
        draft = path.with_name(f"._{uuid4().hex[:8]}-{path.name}")
        try:
            shutil.copyfile(path, draft)
            if sealed := seal(draft):
                publish(sealed, final)
        except FileNotFoundError:
            if not final.exists():
                raise
        finally:
            draft.unlink(missing_ok=True)
    record_finished(collection_root, final)
    for leftover in [*path.parent.glob(f"._*{glob.escape(final.name)}*"), path]:
        leftover.unlink(missing_ok=True)
    sync_folder(path.parent)
