"""The tables of py3langid's model, read without its loader, which takes twice the time and needs numpy.

Its file is an xz stream of an uncompressed ZIP archive, whose members are arrays in NumPy's `.npy` format.
Unpacking that takes half a second and 70 MB, so a copy is kept in the user's cache, which all processes map:

    u64 CRC-32 of the rest | u64 size of each table | the tables
"""

import lzma
import math
import mmap
import os
import struct
from ast import literal_eval
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

from zlib_ng.zlib_ng import crc32

LABEL_CHARACTERS = 3

# In the copy's order: those with the widest items first, which keeps each aligned.
_TYPES = {
    "nextmove": "<u4",
    "out_feat": "<i4",
    "pc": "<f4",
    "classes": f"<U{LABEL_CHARACTERS}",
    "nextmove_row": "<u2",
    "ptc": "<f2",
}
_ZIP_MEMBER = struct.Struct("<4s22xHH")
_NPY_START = struct.Struct("<8xH")
_CHECKSUM = struct.Struct("<Q")
_SIZES = struct.Struct(f"<{len(_TYPES)}Q")
_COPY_FORMAT = 1

Tables = dict[str, memoryview]


def read_tables(model: Path) -> Tables:
    """Raises OSError or ValueError for a fault in the model, and nothing for one in the cache."""
    name = f"languages-{_COPY_FORMAT}-{crc32(model.read_bytes()):08x}"
    with suppress(OSError, ValueError, RuntimeError, struct.error):
        return _mapped(_cache_folder() / name)
    try:
        with lzma.LZMAFile(model) as archive:
            tables = _unpacked(archive)
    except (EOFError, lzma.LZMAError, struct.error) as error:
        raise ValueError(error) from None
    with suppress(OSError, RuntimeError):
        _keep(tables, _cache_folder() / name)
    return tables


def _cache_folder() -> Path:
    """Raises RuntimeError for a user who has no home."""
    chosen = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "heritrix-py"


def _mapped(copy: Path) -> Tables:
    with copy.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    rest = data[_CHECKSUM.size :]
    if _CHECKSUM.unpack_from(data) != (crc32(rest),):
        raise ValueError("the copy is damaged")
    bounds = pairwise(accumulate(_SIZES.unpack_from(rest), initial=_SIZES.size))
    return {name: rest[start:end] for name, (start, end) in zip(_TYPES, bounds, strict=True)}


def _keep(tables: Tables, copy: Path) -> None:
    parts = [
        memoryview(_SIZES.pack(*(len(tables[name]) for name in _TYPES))),
        *map(tables.__getitem__, _TYPES),
    ]
    checksum = 0
    for part in parts:
        checksum = crc32(part, checksum)
    copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = copy.with_suffix(f".{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            file.writelines([_CHECKSUM.pack(checksum), *parts])
        draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
    # Copies of other models, and the drafts of processes that were killed or are too late.
    for other in set(copy.parent.glob("languages-*")) - {copy}:
        other.unlink(missing_ok=True)


def _unpacked(archive: lzma.LZMAFile) -> Tables:
    tables: Tables = {}
    while len(tables) < len(_TYPES):
        mark, name_size, extra_size = _ZIP_MEMBER.unpack(archive.read(_ZIP_MEMBER.size))
        name = archive.read(name_size + extra_size)[:name_size].decode().removesuffix(".npy")
        if mark != b"PK\3\4" or name not in _TYPES:
            raise ValueError("it has other tables than expected")
        (header_size,) = _NPY_START.unpack(archive.read(_NPY_START.size))
        header = literal_eval(archive.read(header_size).decode())
        if header["descr"] != _TYPES[name] or header["fortran_order"]:
            raise ValueError(f'its table "{name}" has another layout than expected')
        width = 4 * LABEL_CHARACTERS if name == "classes" else int(_TYPES[name][2:])
        tables[name] = memoryview(archive.read(width * math.prod(header["shape"])))
    # Only the end of the stream tests its checksum.
    archive.read()
    return tables
