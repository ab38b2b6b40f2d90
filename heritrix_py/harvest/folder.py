"""The output folder. No file in it is ever overwritten, and each step can be done again after a kill."""

import hashlib
import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from msgspec.structs import replace

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import load_content
from heritrix_py.harvest.findings import Document, Find
from heritrix_py.harvest.history import Record, Version
from heritrix_py.harvest.naming import name_key, names_for
from heritrix_py.storage.files import make_folder, new_file

EARLIER = "earlier-versions"
_DRAFT = re.compile(r"\._.+\.[0-9a-f]{8}")


class Folder:
    """Saves documents. A name belongs to its document for good, even after the document has vanished."""

    def __init__(self, path: Path, captures: CaptureIndex, claimed: Iterable[str]) -> None:
        self._path = path
        self._captures = captures
        self._claimed = set(map(name_key, [EARLIER, *claimed]))
        make_folder(path)
        self._present: dict[str, str] = {}
        for file in path.iterdir():
            if _DRAFT.fullmatch(file.name) and file.is_file():
                file.unlink()
            else:
                self._present[name_key(file.name)] = file.name

    def save(self, find: Find, record: Record | None) -> Record:
        """Put a document into the folder, and return its record with that version as the current one."""
        document, capture = find.document, find.document.capture
        if record is None:
            version = Version(self._save_as_new(find), document.sha256, capture.timestamp, capture.record_id)
            return Record(capture.url, version)
        name, version, earlier = record.current.file, record.current, record.earlier
        if version.sha256 != document.sha256:
            earlier = [*earlier, self._set_aside(version)]
            version = Version(name, document.sha256, capture.timestamp, capture.record_id)
        if not self._write(self._path / name, document):
            version = replace(version, file=self._save_as_new(find))
        return Record(capture.url, version, earlier)

    def withdraw(self, version: Version) -> None:
        """Remove a file that need not have been saved, unless the user has edited it."""
        if _digest(path := self._path / version.file) == version.sha256:
            path.unlink()

    def _save_as_new(self, find: Find) -> str:
        names = names_for(find, load_content(self._captures, find.document.capture))
        while True:
            name = next(names)
            key = name_key(name)
            name = self._present.get(key, name)
            if key not in self._claimed and self._write(self._path / name, find.document):
                self._claimed.add(key)
                return name

    def _write(self, path: Path, document: Document) -> bool:
        """Whether the path now holds the document. It does not if something else is there."""
        if _is_taken(path):
            return _digest(path) == document.sha256
        with new_file(path) as file:
            file.writelines(load_content(self._captures, document.capture).chunks())
        return True

    def _set_aside(self, version: Version) -> Version:
        """Move a file among the earlier versions, unless the user has edited or removed it."""
        source = self._path / version.file
        marks = chain([version.timestamp], (f"{version.timestamp}-{number}" for number in count(2)))
        while True:
            name = f"{EARLIER}/{source.stem}.{next(marks)}{source.suffix}"
            target = self._path / name
            if not _is_taken(target) or _digest(target) == version.sha256:
                break
        if _digest(source) == version.sha256:
            make_folder(target.parent)
            source.replace(target)
        elif not target.exists():
            capture = self._captures.with_record_id(version.record_id)
            if capture is None:
                return replace(version, file="")
            self._write(target, Document(capture, version.sha256, 0))
        return replace(version, file=name)


def _is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
