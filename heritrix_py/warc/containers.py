"""What holds a file's records, told by its content: nothing, gzip, zstd, or a WACZ's ZIP."""

import struct
import zipfile
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import IO

from heritrix_py.warc.reader import open_archive, scan_records
from heritrix_py.warc.records import OPEN_SUFFIX, BrokenRecord, Damage, NotSeekable, Record, starts_record
from heritrix_py.warc.streams import RecordStream, Source
from heritrix_py.web.codings import GZIP_MAGIC, ZSTD_MAGIC, decode_content
from heritrix_py.web.headers import Headers

MAX_ZIP_MEMBERS = 100_000
ZSTD_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
ZIP_MAGIC = b"PK\x03\x04"

_SAMPLE = 256 * 1024
_LEADING_JUNK = b"\xef\xbb\xbf\r\n"
_NAMES = (".warc", ".arc", ".wet", ".wacz")
_ZIP64_END = b"PK\x06\x06"
_ZIP_TAIL = 66 * 1024
_LOCAL_HEADER = struct.Struct("<26xHH")


class Container(Enum):
    RECORDS = auto()
    """Plain or gzipped, by record or otherwise."""
    ZSTD = auto()
    ZIP = auto()


class UnreadableArchive(Exception):
    """A file can't be opened as an archive at all. The message says why."""


class BrokenZip(UnreadableArchive):
    """A ZIP has no usable directory, as when it is cut short."""


def container_of(path: Path) -> Container | None:
    """None if the file is no archive. One whose start is damaged still counts, if it is named like one."""
    with open_archive(path) as file:
        start = file.read(len(ZIP_MAGIC))
        named = is_named_like_archive(path.name)
        if start == ZIP_MAGIC:
            return Container.ZIP if named or _holds_archives(file) else None
        if start == ZSTD_DICTIONARY_MAGIC:
            return Container.ZSTD
        if start == ZSTD_MAGIC:
            sample = decode_content(
                start + file.read(_SAMPLE), Headers([("Content-Encoding", "zstd")]), _SAMPLE
            )
            return Container.ZSTD if named or starts_record(sample.data) else None
        return Container.RECORDS if named or _starts_with_record(file) else None


def is_named_like_archive(name: str) -> bool:
    return name.lower().removesuffix(OPEN_SUFFIX).removesuffix(".gz").removesuffix(".zst").endswith(_NAMES)


def scan_archive(path: Path, start: int = 0, end: int | None = None) -> Iterator[Record | Damage]:
    """`scan_records` for any archive file, where it lies. Offsets in a WACZ count from the WACZ's start.

    Raises `NotSeekable`, perhaps midway, for a file that must be read from `copies.write_seekable_copy`.
    """
    container = container_of(path)
    if container is Container.ZSTD:
        raise NotSeekable
    if container is not Container.ZIP:
        yield from scan_records(path, start, end)
        return
    for first, last in _stored_ranges(path):
        first, last = max(first, start), last if end is None else min(last, end)
        if first < last:
            yield from scan_records(path, first, last)


def whole_records(path: Path, start: int = 0, end: int | None = None) -> Iterator[Record]:
    """The records that `scan_archive` can reach, for a file whose faults were reported by indexing it."""
    try:
        yield from (entry for entry in scan_archive(path, start, end) if isinstance(entry, Record))
    except (UnreadableArchive, NotSeekable):
        return


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """Raises `UnreadableArchive`, before reading a directory that is past the limit."""
    try:
        if _declared_members(Source(file)) > MAX_ZIP_MEMBERS:
            raise UnreadableArchive(f"it has more than the limit of {MAX_ZIP_MEMBERS:,} ZIP members")
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error) as error:
        raise BrokenZip(f"its ZIP directory is damaged ({error})") from None


def archive_members(package: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The members that hold records, in the order in which they lie."""
    members = [
        member
        for member in package.infolist()
        if is_named_like_archive(member.filename) and not member.filename.startswith("__MACOSX/")
    ]
    return sorted(members, key=lambda member: member.header_offset)


def _declared_members(source: Source) -> int:
    """Only ZIP64's closing record can count more than 65,535."""
    tail = source.read(max(0, source.end - _ZIP_TAIL), _ZIP_TAIL)
    at = tail.rfind(_ZIP64_END)
    is_real = at >= 0 and tail[at + 56 : at + 60] == b"PK\x06\x07"
    return int.from_bytes(tail[at + 32 : at + 40], "little") if is_real else 0


def _stored_ranges(path: Path) -> list[tuple[int, int]]:
    with open_archive(path) as file:
        source = Source(file)
        try:
            members = archive_members(open_zip(file))
        except BrokenZip:
            # A WACZ stores its WARCs as they are, so they can be found without its directory.
            return [(0, source.end)]
        if not members:
            raise UnreadableArchive("it is a ZIP file with no WARC in it")
        return [_stored_range(source, member) for member in members]


def _stored_range(source: Source, member: zipfile.ZipInfo) -> tuple[int, int]:
    header = source.read(max(member.header_offset, 0), _LOCAL_HEADER.size)
    if member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1 or len(header) < _LOCAL_HEADER.size:
        raise NotSeekable
    start = member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(header))
    if source.read(start, len(ZIP_MAGIC)) in (ZIP_MAGIC, ZSTD_MAGIC, ZSTD_DICTIONARY_MAGIC):
        raise NotSeekable
    return start, min(start + member.compress_size, source.end)


def _holds_archives(file: IO[bytes]) -> bool:
    try:
        return bool(archive_members(open_zip(file)))
    except UnreadableArchive:
        return False


def _starts_with_record(file: IO[bytes]) -> bool:
    try:
        start = RecordStream(Source(file), 0).read()
        if start.startswith(GZIP_MAGIC):
            start = decode_content(start, Headers([("Content-Encoding", "gzip")]), _SAMPLE).data
    except BrokenRecord:
        return False
    return starts_record(start.lstrip(_LEADING_JUNK))
