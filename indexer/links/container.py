"""The file that holds the link graph: named sections, each read and checked when it is first needed.

    "HPYLINKS" | u32 format | u32 size of the directory | directory | section | section | ...

Every part is one zstd frame with a checksum. The directory is JSON, and gives each section's name and size.
A section is JSON, or an array of little-endian numbers.
"""

import json
import mmap
import struct
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import zstandard

from heritrix_py.errors import HeritrixError
from indexer.errors import IndexDamaged
from indexer.store.files import write_file

FORMAT = 1
SUFFIX = ".links"

_MAGIC = b"HPYLINKS"
_HEADER = struct.Struct("<8sII")


def write_sections(path: Path, sections: Mapping[str, object]) -> None:
    """Write arrays and bytes as they are, and anything else as JSON."""
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    frames = {
        name: compress(
            memoryview(value) if isinstance(value, array | bytearray) else json.dumps(value).encode()
        )
        for name, value in sections.items()
    }
    directory = compress(json.dumps({name: len(frame) for name, frame in frames.items()}).encode())
    write_file(path, b"".join([_HEADER.pack(_MAGIC, FORMAT, len(directory)), directory, *frames.values()]))


class Sections:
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
        self._places: dict[str, tuple[int, int]] = {}
        end = _HEADER.size + size
        for name, size in json.loads(self._frame(_HEADER.size, end)).items():
            self._places[name] = end, end + size
            end += size
        if end != len(self._data):
            raise IndexDamaged(f"{path} has the wrong size")

    def numbers(self, name: str, kind: str) -> "array[Any]":
        return array(kind, self._frame(*self._places[name]))

    def value(self, name: str) -> Any:
        return json.loads(self._frame(*self._places[name]))

    def verify(self) -> None:
        """Check every checksum now."""
        for place in self._places.values():
            self._frame(*place)

    def _frame(self, start: int, end: int) -> bytes:
        # Decompressed as a stream, so that a corrupt size in the frame's header is never allocated.
        stream = zstandard.ZstdDecompressor().decompressobj()
        try:
            data = stream.decompress(self._data[start:end])
            if stream.eof and not stream.unused_data:
                return data
        except zstandard.ZstdError:
            pass
        raise IndexDamaged(f"{self.path} is corrupt at offset {start}")
