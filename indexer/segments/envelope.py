"""The frame around a segment's sections: header, page checksums and footer. See docs/segment-format.md."""

import mmap
import os
import struct
import sys
from pathlib import Path
from typing import NamedTuple

from zlib_ng.zlib_ng import crc32

from heritrix_py.errors import HeritrixError
from heritrix_py.storage.files import publish
from indexer.segments.errors import NewerSegment, damaged

FORMAT_VERSION = 1
PAGE_SIZE = 16384

_MAGIC = b"HPYINDEX"
_HEADER = struct.Struct("<8sII")  # magic, format version, checksum of those two
_FOOTER = struct.Struct("<7Q")
_CHECKSUM = struct.Struct("<I")

if sys.byteorder != "little":
    raise HeritrixError("The text index needs a little-endian processor.")


class Footer(NamedTuple):
    """Where the sections after the postings start, and the segment's totals of tokens."""

    dictionary: int
    directory: int
    rows: int
    zones: int
    checksums: int
    main_tokens: int
    title_tokens: int


def _header(version: int) -> bytes:
    return _HEADER.pack(_MAGIC, version, crc32(_MAGIC + version.to_bytes(4, "little")))


class SegmentOutput:
    """Writes a segment under a temporary name, and gives it its own once it is whole and on disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A repeated task may be writing the same segment in another process.
        self._partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
        self._file = self._partial.open("xb")
        self._checksums = bytearray()
        self._checksum = 0
        self.size = 0
        self.write(_header(FORMAT_VERSION))

    def write(self, data: bytes) -> int:
        """Append bytes, and return where they start."""
        start = self.size
        self._file.write(data)
        rest = memoryview(data)
        while rest:
            part = rest[: PAGE_SIZE - self.size % PAGE_SIZE]
            self._checksum = crc32(part, self._checksum)
            self.size += len(part)
            rest = rest[len(part) :]
            if self.size % PAGE_SIZE == 0:
                self._end_page()
        return start

    def finish(self, footer: Footer) -> None:
        """Add the checksums and the footer, and publish the file."""
        if self.size % PAGE_SIZE:
            self._end_page()
        tail = bytes(self._checksums) + _FOOTER.pack(*footer)
        self._file.write(tail + _CHECKSUM.pack(crc32(tail)))
        self._file.close()
        publish(self._partial, self._path)

    def discard(self) -> None:
        """Remove what an unfinished write left. Does nothing after `finish`."""
        try:
            self._file.close()
        finally:
            self._partial.unlink(missing_ok=True)

    def _end_page(self) -> None:
        self._checksums += _CHECKSUM.pack(self._checksum)
        self._checksum = 0


def map_segment(path: Path) -> tuple[mmap.mmap, Footer]:
    """Map a segment, having checked its header, its footer and its table of checksums."""
    try:
        with path.open("rb") as file:
            _check_header(path, file.read(_HEADER.size))
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except FileNotFoundError:
        raise damaged(path, "it is missing") from None
    return mapped, _read_footer(path, mapped)


def _check_header(path: Path, header: bytes) -> None:
    version = int.from_bytes(header[8:12], "little")
    if header != _header(version) or version == 0:
        raise damaged(path, "bad header")
    if version > FORMAT_VERSION:
        raise NewerSegment(
            f"{path}: written in index format {version}, but this release reads format {FORMAT_VERSION}. "
            "Upgrade heritrix-py."
        )


def _read_footer(path: Path, mapped: mmap.mmap) -> Footer:
    start = len(mapped) - _FOOTER.size - _CHECKSUM.size
    if start < _HEADER.size:
        raise damaged(path, "cut short")
    footer = Footer(*_FOOTER.unpack_from(mapped, start))
    pages = -(-footer.checksums // PAGE_SIZE)
    if footer.checksums + pages * _CHECKSUM.size != start:
        raise damaged(path, "cut short, or bad footer")
    if _CHECKSUM.pack(crc32(mapped[footer.checksums : -_CHECKSUM.size])) != mapped[-_CHECKSUM.size :]:
        raise damaged(path, "bad checksum in the footer")
    in_order = footer.dictionary <= footer.directory <= footer.rows <= footer.zones <= footer.checksums
    if not in_order or footer.directory % 8 or footer.rows % 8:
        raise damaged(path, "sections out of place")
    return footer
