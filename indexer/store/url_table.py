"""For each version ID, its URL's number and whether it still has a capture: what the matcher needs of both.

u32 URL number × n | u8 has a capture × n        in the machine's byte order
"""

import mmap
import zlib
from array import array
from dataclasses import dataclass, replace
from pathlib import Path

from indexer.errors import IndexDamaged
from indexer.store.files import new_file_name, write_file
from indexer.store.manifest import Manifest

SUFFIX = ".urls"


@dataclass(frozen=True, slots=True)
class UrlTable:
    groups: memoryview
    captured: memoryview


def open_url_table(folder: Path, manifest: Manifest) -> UrlTable:
    """Map the manifest's table into memory. It is unmapped with the last reference."""
    data = memoryview(b"")
    if manifest.url_table:
        path = folder / manifest.url_table
        try:
            with path.open("rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (FileNotFoundError, ValueError):
            raise IndexDamaged(f"{path} is missing or empty") from None
        if zlib.crc32(data) != manifest.url_table_checksum:
            raise IndexDamaged(f"{path} is corrupt")
    count = len(data) // 5
    return UrlTable(data[: 4 * count].cast("I"), data[4 * count :])


def update_url_table(folder: Path, manifest: Manifest, changes: list[tuple[int, int, bool]]) -> Manifest:
    """Write a new table if any (version, URL number, has a capture) differs, and return its manifest."""
    old = open_url_table(folder, manifest)
    added = manifest.next_version - len(old.captured)
    groups = array("I", old.groups.tobytes() + bytes(4 * added))
    captured = bytearray(old.captured) + bytes(added)
    changed = added > 0
    for version, group, has_capture in changes:
        changed |= captured[version] != has_capture
        groups[version], captured[version] = group, has_capture
    if not changed:
        return manifest
    name, data = new_file_name(SUFFIX), groups.tobytes() + captured
    write_file(folder / name, data)
    return replace(manifest, url_table=name, url_table_checksum=zlib.crc32(data))
