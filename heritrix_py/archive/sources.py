"""The archive files of a collection, as they are on disk now."""

from dataclasses import dataclass
from pathlib import Path

from zlib_ng import zlib_ng

from heritrix_py.archive.collection import Collection
from heritrix_py.warc.reader import open_archive
from heritrix_py.warc.records import OPEN_SUFFIX

_PIECE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class ArchiveFile:
    """`path` is the file's final name, and `name` is how the index knows it: relative to the collection."""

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


def archive_files(collection: Collection) -> list[ArchiveFile]:
    found = {}
    for path in sorted(collection.warcs_dir.rglob("*")):
        if path.name.removesuffix(OPEN_SUFFIX).endswith((".warc.gz", ".warc")) and (
            file := _describe(collection, path)
        ):
            found[file.name] = file
    return list(found.values())


def _describe(collection: Collection, path: Path) -> ArchiveFile | None:
    final = path.with_name(path.name.removesuffix(OPEN_SUFFIX))
    # A running crawl may finish the file between the listing and now.
    for candidate in (path, final):
        try:
            status = candidate.stat()
        except FileNotFoundError:
            continue
        is_open = candidate != final
        stamp = f"{status.st_size} {status.st_mtime_ns}{OPEN_SUFFIX * is_open}"
        return ArchiveFile(
            final.relative_to(collection.root).as_posix(), final, status.st_size, stamp, is_open
        )
    return None
