"""`state/fixity/`: the size and SHA-256 that each finished file in `warcs/` should have.

Each file has a record of its own, so a worker on any machine can write one without a lock.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from heritrix_py.archive.collection import Collection
from heritrix_py.errors import HeritrixError, NewerFormat
from heritrix_py.storage.files import DRAFT_PREFIX, new_file
from heritrix_py.web.timestamps import now, warc_date

FORMAT_VERSION = 1

_SUFFIX = ".json"
_PIECE = 1024 * 1024

Kind = Literal["finished", "found", "accepted"]
"""A crawl finished the file; it was found there, and its writer may still add to it; or the operator
accepted it in place of what was expected."""


class Fixity(NamedTuple):
    size: int
    sha256: str


class Event(msgspec.Struct, frozen=True, omit_defaults=True):
    """From `date` on, the file should be as this says. Without a size, it should be absent."""

    date: str
    kind: Kind
    size: int | None = None
    sha256: str = ""
    reason: str = ""

    @property
    def fixity(self) -> Fixity | None:
        return None if self.size is None else Fixity(self.size, self.sha256)


class DamagedRecord(HeritrixError):
    """A fixity record cannot be read."""


class _Versioned(msgspec.Struct):
    format: int


class _Record(_Versioned):
    events: list[Event]


class FixityRecords:
    """A file's `name` is its path within `warcs/`. Its events are only added to, and the last one holds."""

    def __init__(self, collection: Collection) -> None:
        self._folder = collection.state_dir / "fixity"

    def names(self) -> set[str]:
        paths = (path for path in self._folder.rglob(f"*{_SUFFIX}") if not path.name.startswith(DRAFT_PREFIX))
        return {path.relative_to(self._folder).as_posix().removesuffix(_SUFFIX) for path in paths}

    def events(self, name: str) -> list[Event]:
        """The oldest first; none if the file has no record. Raises `DamagedRecord`."""
        path = self._folder / f"{name}{_SUFFIX}"
        try:
            data = path.read_bytes()
            if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT_VERSION:
                raise NewerFormat.at(path, version, FORMAT_VERSION)
            return msgspec.json.decode(data, type=_Record).events
        except FileNotFoundError:
            return []
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise DamagedRecord(f"its fixity record {path} is damaged") from None

    def add(self, name: str, kind: Kind, fixity: Fixity | None, reason: str = "") -> None:
        """Say what a file should be from now on. A damaged record is begun anew."""
        events = []
        with suppress(DamagedRecord):
            events = self.events(name)
        size, sha256 = fixity or (None, "")
        record = _Record(FORMAT_VERSION, [*events, Event(warc_date(now()), kind, size, sha256, reason)])
        with new_file(self._folder / f"{name}{_SUFFIX}", replace=True) as file:
            file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def record_finished(root: Path | None, path: Path, size: int | None = None, sha256: str = "") -> None:
    """Record a file that a crawl has finished or sealed in a collection. It is read unless its size is given.

    A full disk must not fail the crawl for this: the next use of the collection records the file.
    """
    if root:
        with suppress(OSError):
            fixity = fixity_of(path) if size is None else Fixity(size, sha256)
            FixityRecords(Collection.open(root)).add(path.name, "finished", fixity)


def fixity_of(path: Path, limit: int | None = None, on_read: Callable[[int], None] | None = None) -> Fixity:
    """Of a file, or of its first `limit` bytes. `on_read` is told the length of each piece."""
    digest, size = hashlib.sha256(), 0
    with path.open("rb") as file:
        while piece := file.read(_PIECE if limit is None else min(_PIECE, limit - size)):
            digest.update(piece)
            size += len(piece)
            if on_read:
                on_read(len(piece))
    return Fixity(size, digest.hexdigest())
