"""What earlier harvests put into a folder. It is kept in the collection's `state/harvests/`."""

import hashlib
import os
from pathlib import Path

import msgspec

from heritrix_py.archive.collection import Collection
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.files import new_file

FORMAT_VERSION = 2
"""Format 1 lacks only `is_early`."""


class Version(msgspec.Struct):
    """One content of a document, as first captured. `file` is relative to the folder."""

    file: str
    sha256: str
    timestamp: str
    record_id: str


class Record(msgspec.Struct):
    """A document, and how it was last found."""

    url: str
    current: Version
    earlier: list[Version] = []
    links: list[str] = []
    seeds: list[str] = []
    criteria: str = ""
    """A digest of the criteria that it met."""
    has_vanished: bool = False
    is_early: bool = False
    """It was saved before its crawl ended, and has yet to be reported as new."""


class History(msgspec.Struct):
    """The documents of one folder, and the last run that was delivered to it."""

    format: int = FORMAT_VERSION
    run: str = ""
    records: list[Record] = []


def history_name(collection: Collection, folder: Path) -> str:
    """A folder is known by its way from the collection, so that the two can be moved together."""
    try:
        way = os.path.relpath(folder.resolve(), collection.root.resolve())
    except ValueError:  # They are on different Windows drives.
        way = str(folder.resolve())
    return hashlib.sha256(os.fsencode(Path(way).as_posix())).hexdigest()[:16]


def history_path(collection: Collection, folder: Path) -> Path:
    return collection.state_dir / "harvests" / f"{history_name(collection, folder)}.json"


def read_history(path: Path) -> History:
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Format).format > FORMAT_VERSION:
            raise HeritrixError(
                f"{path} was written by a newer heritrix-py. Upgrade, or name another folder with -o."
            )
        return msgspec.json.decode(data, type=History)
    except FileNotFoundError:
        return History()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HeritrixError(
            f"The harvest history {path} is damaged ({error}). Restore it, or remove it to count all as new."
        ) from None


def write_history(path: Path, history: History) -> None:
    with new_file(path, replace=True) as file:
        file.write(msgspec.json.encode(history))


class _Format(msgspec.Struct):
    format: int
