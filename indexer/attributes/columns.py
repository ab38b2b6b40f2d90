"""The file of attributes. The manifest has its checksum.

    u64 number of versions n | u64 size of the log | u64 start in the log × (n + 1)
    | u32 × n for each of URL, text, site, type and language | log | the names, as JSON

A URL or a text is numbered by the first version that had it. A site, a type or a language is numbered by its
place among the names. capture_log.pyx describes the log.
"""

import json
import mmap
import struct
from array import array
from dataclasses import dataclass
from pathlib import Path

from zlib_ng.zlib_ng import crc32

from indexer.errors import IndexDamaged

SUFFIX = ".attributes"

_HEADER = struct.Struct("<QQ")
_NOTHING = memoryview(array("I"))


@dataclass(frozen=True, slots=True)
class Columns:
    """Views that are indexed by version ID."""

    starts: memoryview
    urls: memoryview
    texts: memoryview
    sites: memoryview
    types: memoryview
    languages: memoryview
    log: memoryview
    site_names: list[str]
    type_names: list[str]
    language_names: list[str]

    def numbers(self) -> tuple[memoryview, ...]:
        """The columns of 32-bit numbers, in the file's order."""
        return self.urls, self.texts, self.sites, self.types, self.languages

    def names(self) -> tuple[list[str], ...]:
        return self.site_names, self.type_names, self.language_names

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(len(self.urls), len(self.log))
        return b"".join([header, self.starts, *self.numbers(), self.log, json.dumps(self.names()).encode()])


def no_columns() -> Columns:
    """The columns of an index without versions."""
    starts = memoryview(array("Q", [0]))
    return Columns(starts, _NOTHING, _NOTHING, _NOTHING, _NOTHING, _NOTHING, memoryview(b""), [], [], [])


def map_columns(path: Path, checksum: int) -> Columns:
    """Map a file into memory. It is unmapped with the last reference."""
    try:
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (FileNotFoundError, ValueError):
        raise IndexDamaged(f"{path} is missing or empty") from None
    if crc32(data) != checksum:
        raise IndexDamaged(f"{path} is corrupt")
    count, log_size = _HEADER.unpack_from(data)
    at = _HEADER.size

    def take(size: int) -> memoryview:
        nonlocal at
        at += size
        return data[at - size : at]

    starts = take(8 * (count + 1)).cast("Q")
    urls, texts, sites, types, languages = (take(4 * count).cast("I") for _ in range(5))
    log = take(log_size)
    return Columns(starts, urls, texts, sites, types, languages, log, *json.loads(bytes(data[at:])))
