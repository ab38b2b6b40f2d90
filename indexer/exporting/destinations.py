"""Put an export where the user asked for it: whole or not at all, and never over an archive."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from heritrix_py.archive.collection import SETTINGS_FILE, Collection
from heritrix_py.archive.sources import files_in, places_of
from heritrix_py.errors import BadInput
from heritrix_py.storage.files import DRAFT_PREFIX, drafts_folder, make_folder, new_file, publish
from heritrix_py.warc.containers import container_of
from indexer.exporting.formats import Format, Output
from indexer.exporting.selection import Selection

NOTE_SUFFIX = ".note.json"


def note_path(form: Format, path: Path) -> Path | None:
    """The file beside the output that gets the note, if the output has no place for it."""
    return None if form.holds_note else path.with_name(path.name + NOTE_SUFFIX)


def check_destination(collection: Collection, form: Format, path: str | Path, replace: bool) -> None:
    """Raise BadInput unless writing there costs the user nothing, or only what `replace` gave up."""
    if form.shape != "folder":
        check_file(collection, path, form.suffix, replace)
        return
    _check_place(collection, folder := Path(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} exists already. A {form.name} export needs a new or empty folder.")


def check_file(collection: Collection, typed: str | Path, suffix: str, replace: bool) -> None:
    """The same for one file. Give the path as it was typed, since a final slash means a folder."""
    _check_place(collection, path := Path(typed))
    if path.is_dir() or str(typed).endswith(("/", os.sep)):
        raise BadInput(f"{typed} is a folder. Name a file, such as {path / f'export{suffix}'}.")
    if not path.exists():
        return
    if not path.is_file():
        raise BadInput(f'{path} is not an ordinary file. To write to a pipe, use "-o -".')
    if path.stat().st_size and not replace:
        raise BadInput(f"{path} exists already. Choose another name, or replace it with --force.")
    if _is_archive_of(collection, path):
        raise BadInput(f"{path} is one of the collection's archives. Choose another name.")


def export_to_path(selection: Selection, form: Format, path: Path, replace: bool = False) -> None:
    """Write the output, and its note."""
    check_destination(selection.collection, form, path, replace)
    real = Path(os.path.realpath(path))
    make_folder(real.parent)
    with drafts_folder(real.parent) as scratch:
        draft = scratch / f"{DRAFT_PREFIX}draft"
        if form.shape == "folder":
            _write_folder(selection, form, draft, real)
            return
        with draft.open("x+b") as file:
            form.write(selection, Output(file, path.name, scratch))
        # The export may have taken hours, in which something else may have been given this name.
        check_destination(selection.collection, form, path, replace)
        if beside := note_path(form, path):
            with new_file(beside, replace=True) as note:
                note.writelines(selection.note.json_chunks())
        publish(draft, real)


def export_to_stream(selection: Selection, form: Format, stream: IO[bytes]) -> None:
    """Write a format of the shape "stream". Passing the note on is left to the caller."""
    with TemporaryDirectory(prefix="heritrix-py-") as scratch:
        form.write(selection, Output(stream, f"export{form.suffix}", Path(scratch)))
    stream.flush()


def _check_place(collection: Collection, path: Path) -> None:
    real = Path(os.path.realpath(path))
    parts = [collection.warcs_dir, collection.index_dir, collection.state_dir, collection.crawls_dir]
    if any(real.is_relative_to(os.path.realpath(part)) for part in [*parts, collection.root / SETTINGS_FILE]):
        raise BadInput(f"{path} is among the collection's own files. Choose a place outside them.")
    if blocking := next((parent for parent in real.parents if parent.is_file()), None):
        raise BadInput(f"{blocking} is a file, so nothing can be written inside it. Choose another place.")
    nearest = next((parent for parent in real.parents if parent.exists()), real.parent)
    if not os.access(nearest, os.W_OK) and (path.is_file() or not path.exists()):
        raise BadInput(f"You cannot write in {nearest}. Choose another place.")


def _write_folder(selection: Selection, form: Format, draft: Path, path: Path) -> None:
    draft.mkdir()
    form.write(selection, draft)
    if path.is_dir():
        path.rmdir()
    publish(draft, path)


def _is_archive_of(collection: Collection, path: Path) -> bool:
    """By the file's identity, since links and case-blind disks give a file many names."""
    places = [str(collection.warcs_dir), *places_of(collection)]
    return any(other.samefile(path) for other in files_in(places, [])) and container_of(path) is not None
