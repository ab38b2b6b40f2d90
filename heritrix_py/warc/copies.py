"""A seekable copy, gzipped by record, of a file whose records can't be reached where they lie."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import zstandard
from zlib_ng import zlib_ng

from heritrix_py.storage.files import publish
from heritrix_py.warc.containers import (
    ZIP_MAGIC,
    ZSTD_DICTIONARY_MAGIC,
    UnreadableArchive,
    archive_members,
    open_zip,
)
from heritrix_py.warc.reader import open_archive, scan_records
from heritrix_py.warc.records import CUT_SHORT, DAMAGE_MARK, BrokenRecord, Damage, has_converted_line_ends
from heritrix_py.warc.streams import RecordStream, Source
from heritrix_py.web.codings import GZIP_MAGIC, ZSTD_MAGIC

MAX_NESTING = 4
"""How many times over a file may be zipped or compressed."""
MAX_EXPANSION = 2000
"""How many times its own size a file may unpack to, beyond a first allowance."""

_ALLOWANCE = 256 * 1024 * 1024
_PIECE = 1024 * 1024
_ZSTD_STEP = 1024
_MAX_DICTIONARY = 128 * 1024 * 1024
_ZIP_FAULTS = (zipfile.BadZipFile, RuntimeError, NotImplementedError, EOFError, zlib.error, lzma.LZMAError)

_Write = Callable[[bytes], object]


def write_seekable_copy(path: Path, target: Path) -> list[Damage]:
    """Returns the stretches of the original that could not be unpacked. Raises `UnreadableArchive`.

    The records' bytes are not changed, damaged ones included, so scanning the copy reports those.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix="unpacking-") as folder, open_archive(path) as file:
        plain, draft = Path(folder, "plain"), Path(folder, "copy")
        with plain.open("wb") as output:
            unpacker = _Unpacker(Path(folder), _ALLOWANCE + MAX_EXPANSION * Source(file).end)
            damage = unpacker.unpack(file, output, 0)
        _gzip_by_record(plain, draft)
        publish(draft, target)
    return damage


class _Unpacker:
    def __init__(self, folder: Path, room: int) -> None:
        self._folder = folder
        self._room = room

    def unpack(self, file: IO[bytes], output: IO[bytes], depth: int) -> list[Damage]:
        """Append a file's plain bytes to `output`, undoing one layer at a time."""
        source = Source(file)
        start = source.read(0, len(ZIP_MAGIC))
        if depth == MAX_NESTING:
            raise UnreadableArchive(f"it is packed more than the limit of {MAX_NESTING} times over")
        if start == ZIP_MAGIC:
            return self._unzip(file, output, depth)
        damage: list[Damage] = []
        with self._layer(output, depth, damage) as write:
            if start in (ZSTD_MAGIC, ZSTD_DICTIONARY_MAGIC):
                first, decoder = _zstd_decoder(source)
                damage += _each_member(source, first, ZSTD_MAGIC, partial(_unzstd, source, write, decoder))
            elif has_converted_line_ends(source.read(0, _PIECE)):
                _restore_line_ends(source, write)
            else:
                damage += _each_member(source, 0, GZIP_MAGIC, partial(_gunzip, source, write))
        return damage

    def _unzip(self, file: IO[bytes], output: IO[bytes], depth: int) -> list[Damage]:
        package = open_zip(file)
        damage = []
        for member in archive_members(package):
            faults: list[Damage] = []
            with self._layer(output, depth, faults) as write:
                try:
                    with package.open(member) as stream:
                        while piece := stream.read(_PIECE):
                            write(piece)
                except _ZIP_FAULTS as error:
                    faults.append(Damage(0, member.compress_size, str(error)))
            damage += [
                Damage(member.header_offset, d.length, f"{member.filename}: {d.reason}") for d in faults
            ]
        return damage

    @contextmanager
    def _layer(self, output: IO[bytes], depth: int, damage: list[Damage]) -> Iterator[_Write]:
        """Takes what one layer unpacks to. That goes straight to `output`, unless it is packed itself."""
        with (self._folder / f"layer-{depth}").open("w+b") as layer:
            sink: IO[bytes] | None = None

            def write(piece: bytes) -> None:
                nonlocal sink
                self._room -= len(piece)
                if self._room < 0:
                    raise UnreadableArchive(f"it unpacks to over {MAX_EXPANSION:,} times its size, the limit")
                if piece:
                    sink = sink or (layer if _is_packed(piece) else output)
                    sink.write(piece)

            yield write
            if sink is layer:
                damage += self.unpack(layer, output, depth + 1)


def _is_packed(start: bytes) -> bool:
    magics = GZIP_MAGIC, ZIP_MAGIC, ZSTD_MAGIC, ZSTD_DICTIONARY_MAGIC
    return start.startswith(magics) or has_converted_line_ends(start)


def _restore_line_ends(source: Source, write: _Write) -> None:
    for offset in range(0, source.end, _PIECE):
        # One more byte shows whether a final CR is one of those put in.
        piece = source.read(offset, _PIECE + 1)
        restored = piece.replace(b"\r\n", b"\n")
        write(restored[:-1] if len(piece) > _PIECE else restored)


def _each_member(source: Source, offset: int, magic: bytes, unpack: Callable[[int], int]) -> list[Damage]:
    """Unpack one member or frame after another. After a bad one, go on at the next magic number."""
    damage: list[Damage] = []
    while offset < source.end:
        try:
            offset = unpack(offset)
        except BrokenRecord as error:
            following = next(source.find(re.compile(re.escape(magic)), offset), source.end)
            reason = str(error)
            if damage and damage[-1].offset + damage[-1].length == offset:
                earlier = damage.pop()
                offset, reason = earlier.offset, earlier.reason
            damage.append(Damage(offset, following - offset, reason))
            offset = following
    return damage


def _gunzip(source: Source, write: _Write, offset: int) -> int:
    stream = RecordStream(source, offset)
    if not stream.compressed:
        raise BrokenRecord("it is not gzip data")
    while piece := stream.read():
        write(piece)
    return stream.member_end


def _zstd_decoder(source: Source) -> tuple[int, zstandard.ZstdDecompressor]:
    """A `.warc.zst` may start with a skippable frame that holds its dictionary, itself perhaps compressed."""
    start = source.read(0, 8)
    if not start.startswith(ZSTD_DICTIONARY_MAGIC):
        return 0, zstandard.ZstdDecompressor()
    end = 8 + int.from_bytes(start[4:], "little")
    dictionary = bytearray()

    def write(piece: bytes) -> None:
        dictionary.extend(piece)
        if len(dictionary) > _MAX_DICTIONARY:
            raise BrokenRecord(f"it is larger than {_MAX_DICTIONARY >> 20} MB")

    try:
        if source.read(8, 4) == ZSTD_MAGIC:
            _unzstd(source, write, zstandard.ZstdDecompressor(), 8)
        else:
            write(source.read(8, min(end - 8, _MAX_DICTIONARY + 1)))
        return end, zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(bytes(dictionary)))
    except (BrokenRecord, zstandard.ZstdError) as error:
        raise UnreadableArchive(f"its zstd dictionary can't be read: {error}") from None


def _unzstd(source: Source, write: _Write, decoder: zstandard.ZstdDecompressor, offset: int) -> int:
    try:
        frame = decoder.decompressobj()
        while not frame.eof:
            data = source.read(offset, _ZSTD_STEP)
            if not data:
                raise BrokenRecord(CUT_SHORT)
            write(frame.decompress(data))
            offset += len(data)
    except zstandard.ZstdError:
        raise BrokenRecord("bad zstd data") from None
    return offset - len(frame.unused_data)


def _gzip_by_record(plain: Path, target: Path) -> None:
    with plain.open("rb") as file, target.open("wb") as output:
        for entry in scan_records(plain):
            start = output.tell()
            file.seek(entry.offset)
            compressor = zlib_ng.compressobj(2, wbits=31)
            for at in range(0, entry.length, _PIECE):
                output.write(compressor.compress(file.read(min(_PIECE, entry.length - at))))
            output.write(compressor.flush())
            if isinstance(entry, Damage):
                output.seek(start)
                output.write(DAMAGE_MARK)
                output.seek(0, os.SEEK_END)
