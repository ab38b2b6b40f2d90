"""The file that holds the link graph: named sections, each read and checked when it is needed.

    "HPYLINKS" | u32 format | u32 size of the directory | section | section | ... | directory

Every part is one zstd frame with a checksum. The directory is JSON, and gives each section's name and size.
A section is JSON, or an array of little-endian numbers. In format 1 the directory precedes the sections.
"""

import json
import mmap
import os
import struct
from array import array
from collections.abc import Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import IO, Any

import zstandard

from heritrix_py.errors import HeritrixError
from indexer.errors import IndexDamaged
from indexer.store.packs import unpacked

FORMAT = 4
SUFFIX = ".links"

_MAGIC = b"HPYLINKS"
_HEADER = struct.Struct("<8sII")


def frame_of(value: object) -> bytes:
    """Arrays and byte arrays go in as they are, and anything else as JSON."""
    data = memoryview(value) if isinstance(value, array | bytearray) else json.dumps(value).encode()
    # Copied, because the compressor's result keeps the room that it would have needed at worst.
    return memoryview(zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)).tobytes()


class Frames:
    """The sections of a file, be it finished or still being written."""

    path: Path
    format: int = FORMAT
    _places: dict[str, tuple[int, int]]

    @property
    def has_rank_blocks(self) -> bool:
        """Whether the ranks are stored in blocks, together with the order of the pages and hosts."""
        return self.format >= 4

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def numbers(self, name: str, kind: str) -> "array[Any]":
        return array(kind, self._unpacked(*self._places[name]))

    def value(self, name: str) -> Any:
        return json.loads(self._unpacked(*self._places[name]))

    def frame(self, name: str) -> bytes:
        """A section as it is stored, unchecked."""
        return self._read(*self._places[name])

    def verify(self) -> None:
        """Check every checksum now."""
        for place in self._places.values():
            self._unpacked(*place)

    def _read(self, start: int, end: int) -> bytes:
        raise NotImplementedError

    def _unpacked(self, start: int, end: int) -> bytes:
        return unpacked(self._read(start, end), zstandard.ZstdDecompressor(), self.path, start)


class SectionWriter(Frames):
    """Writes to a new file, opened with "w+b", and can read back what it wrote."""

    def __init__(self, file: IO[bytes]) -> None:
        self.path = Path(file.name)
        self._file = file
        self._places = {}
        self._end = _HEADER.size

    def add(self, sections: Mapping[str, object]) -> None:
        for name, value in sections.items():
            self.add_frame(name, frame_of(value))

    def add_frame(self, name: str, frame: bytes) -> None:
        self._file.seek(start := self._end)
        self._end += self._file.write(frame)
        self._places[name] = start, self._end

    def finish(self) -> None:
        """Complete the file, through to the disk."""
        directory = frame_of({name: end - start for name, (start, end) in self._places.items()})
        self._file.seek(self._end)
        self._file.write(directory)
        self._file.seek(0)
        self._file.write(_HEADER.pack(_MAGIC, FORMAT, len(directory)))
        self._file.flush()
        os.fsync(self._file.fileno())

    def _read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)


class Sections(Frames):
    """A mapped file, which therefore outlives its deletion by a later build. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            magic, version, size = _HEADER.unpack_from(self._data)
        except (FileNotFoundError, ValueError, struct.error):
            raise IndexDamaged(f"{path} is missing or cut short") from None
        if magic != _MAGIC or not version:
            raise IndexDamaged(f"{path} has a bad header")
        if version > FORMAT:
            raise HeritrixError(
                f"{path} was written by a newer heritrix-py (link format {version}; "
                f"this one reads {FORMAT}). Upgrade heritrix-py to use it."
            )
        self.format = version
        if version == 1:
            directory, end, last = _HEADER.size, _HEADER.size + size, len(self._data)
        else:
            end = _HEADER.size
            directory = last = max(len(self._data) - size, end)
        sizes = json.loads(self._unpacked(directory, directory + size))
        edges = list(accumulate(sizes.values(), initial=end))
        self._places = dict(zip(sizes, pairwise(edges), strict=True))
        if edges[-1] != last:
            raise IndexDamaged(f"{path} has the wrong size")

    def _read(self, start: int, end: int) -> bytes:
        return self._data[start:end]
