"""The archive files of a collection, its own and those outside, as they are on disk now."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from zlib_ng import zlib_ng

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import DATABASE_NAME
from heritrix_py.errors import BadInput
from heritrix_py.storage.files import DRAFT_PREFIX
from heritrix_py.warc.containers import container_of
from heritrix_py.warc.reader import open_archive
from heritrix_py.warc.records import OPEN_SUFFIX

_PIECE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class ArchiveFile:
    """`path` is the file's final name, and `name` is how the index knows it."""

    name: str
    path: Path
    size: int
    stamp: str
    is_open: bool

    def checksum(self, start: int, end: int, so_far: int = 0) -> int:
        """Continue a CRC-32 over a stretch of the file."""
        with open_archive(self.path) as file:
            file.seek(start)
            while piece := file.read(min(_PIECE, end - file.tell())):
                so_far = zlib_ng.crc32(piece, so_far)
        return so_far


@dataclass(slots=True)
class Survey:
    """The files found, which may or may not be archives, and the folders that could not be listed."""

    files: list[ArchiveFile] = field(default_factory=list)
    unlisted: list[OSError] = field(default_factory=list)


def survey(collection: Collection, outside: bool = True) -> Survey:
    found = Survey()
    places = [str(collection.warcs_dir), *(places_of(collection) if outside else ())]
    for path in files_in(places, found.unlisted):
        if file := _describe(collection, path):
            found.files.append(file)
    found.files = list({file.name: file for file in found.files}.values())
    return found


def files_in(places: Iterable[str], unlisted: list[OSError]) -> Iterator[Path]:
    """Every file in some files, folders and patterns, once, however many links lead to it.

    A collection's index is passed over, since the copies in it would count twice.
    """
    seen: set[str] = set()

    def is_new(path: Path) -> bool:
        count = len(seen)
        seen.add(os.path.realpath(path))
        return len(seen) > count

    def walk(path: Path) -> Iterator[Path]:
        try:
            # Our drafts, and the resource forks that macOS leaves on other systems' disks.
            if path.name.startswith(DRAFT_PREFIX):
                return
            if path.is_dir() and is_new(path) and not (path / DATABASE_NAME).exists():
                for child in sorted(path.iterdir()):
                    yield from walk(child)
            elif path.is_file() and is_new(path):
                yield path
            elif path.suffix == OPEN_SUFFIX and not path.exists():
                # A running crawl has finished the file since the listing.
                yield from walk(path.with_suffix(""))
        except OSError as error:
            unlisted.append(error)

    for place in places:
        for match in [place] if os.path.lexists(place) else sorted(glob.glob(place, recursive=True)):  # noqa: PTH207
            yield from walk(Path(match))


def remember_archives(collection: Collection, places: Iterable[str]) -> Collection:
    """Add outside places to `collection.toml`. Each must hold an archive."""
    added = [checked_place(place) for place in places]
    added = [place for place in added if not Path(place).is_relative_to(collection.warcs_dir)]
    if not added:
        return collection
    return collection.with_archives(lambda current: list(dict.fromkeys([*current.archives, *added])))


def checked_place(place: str) -> str:
    """A file, folder or pattern as it is remembered: absolute. Raises `BadInput` if it holds no archive."""
    absolute = _absolute(place)
    if not absolute.isprintable():
        raise BadInput(
            f"{place}: this name can't be saved in collection.toml. Give the folder that it lies in."
        )
    unlisted: list[OSError] = []
    if not any(map(container_of, files_in([absolute], unlisted))):
        raise unlisted[0] if unlisted else _no_archive(place)
    return absolute


def forget_archives(collection: Collection, places: Iterable[str]) -> Collection:
    """Take outside places out of `collection.toml`. The next update drops their captures."""
    return collection.with_archives(lambda current: _archives_without(current, places))


def _archives_without(collection: Collection, places: Iterable[str]) -> list[str]:
    remaining = dict(zip(places_of(collection), collection.archives, strict=True))
    for place in places:
        if remaining.pop(_absolute(place), None) is None:
            known = ", ".join(collection.archives) or "none"
            raise BadInput(f"{place} is not one of the collection's outside archives. They are: {known}.")
    return list(remaining.values())


class Places:
    """The outside places by the paths that they cover. A shell's wildcard can give thousands of them."""

    def __init__(self, collection: Collection) -> None:
        places = places_of(collection)
        self._by_top = {_fixed_part(place): place for place in places if glob.has_magic(place)}
        self._by_top |= {Path(place): place for place in places}

    def covering(self, path: Path) -> str | None:
        """The widest place in which a file lies."""
        return next(
            (self._by_top[top] for top in (*reversed(path.parents), path) if top in self._by_top), None
        )


def absent_place(collection: Collection, name: str, places: Places) -> str | None:
    """For a file that was not found: its place, if that looks unmounted rather than the file deleted.

    An unmounted disk leaves its folder missing, or empty.
    """
    path = collection.root / name
    if not Path(name).is_absolute():
        dangling = collection.warcs_dir.is_symlink() and not collection.warcs_dir.exists()
        return str(collection.warcs_dir) if dangling else None
    place = places.covering(path)
    if place is None:
        return None
    try:
        nearest = next(folder for folder in path.parents if folder.is_dir())
        top = path.parent if path == Path(place) else _fixed_part(place)
        if not nearest.is_relative_to(top):
            return place
        with os.scandir(nearest) as children:
            return None if any(children) else place
    except (OSError, StopIteration):
        return place


def places_of(collection: Collection) -> list[str]:
    """The outside places, made absolute: one written by hand may be relative to the collection."""
    return [_absolute(place, collection.root) for place in collection.archives]


def _absolute(place: str, base: Path | None = None) -> str:
    return os.path.normpath((base or Path.cwd()) / os.path.expanduser(place))  # noqa: PTH111


def _fixed_part(place: str) -> Path:
    """The folder above a pattern's first wildcard."""
    path = Path(place)
    return next(part for part in (path, *path.parents) if part.exists() or not glob.has_magic(str(part)))


def _no_archive(place: str) -> BadInput:
    path = Path(_absolute(place))
    if path.is_file():
        return BadInput(f"{place} is not a WARC, ARC, WET or WACZ file.")
    if path.is_dir() or glob.has_magic(place):
        return BadInput(f"There is no WARC, ARC, WET or WACZ file in {place}.")
    return BadInput(f"There is no file or folder {place}.")


def name_in(collection: Collection, path: Path) -> str:
    """Relative for the collection's own files, so that its folder can be moved."""
    is_own = path.is_relative_to(collection.warcs_dir) or path.is_relative_to(collection.root / "index")
    return path.relative_to(collection.root).as_posix() if is_own else str(path)


def _describe(collection: Collection, path: Path) -> ArchiveFile | None:
    final = path.with_name(path.name.removesuffix(OPEN_SUFFIX) or path.name)
    if final.exists() and path.exists():
        # A leftover beside a finished file of the same name is a file of its own.
        final = path
    # A running crawl may finish the file between the listing and now.
    for candidate in (path, final):
        try:
            status = candidate.stat()
        except FileNotFoundError:
            continue
        is_open = candidate != final
        stamp = f"{status.st_size} {status.st_mtime_ns}{OPEN_SUFFIX * is_open}"
        return ArchiveFile(name_in(collection, final), final, status.st_size, stamp, is_open)
    return None
