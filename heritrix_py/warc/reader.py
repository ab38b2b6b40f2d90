"""Reading WARC and ARC files, plain or gzipped by record. Damage costs only the record that it touches."""

import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import reduce
from pathlib import Path
from typing import IO

from heritrix_py.warc.digests import has_digest, normalise_digest
from heritrix_py.warc.monitor import read_monitor
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.records import (
    ARC_START,
    BYTE_ORDER_MARK,
    CUT_SHORT,
    DAMAGE_MARK,
    KEPT_BYTES,
    OPEN_SUFFIX,
    RECORD_END,
    WARC_START,
    BrokenRecord,
    Damage,
    NotSeekable,
    Record,
    RecordHeader,
    ShortBlock,
    has_converted_line_ends,
    starts_record,
)
from heritrix_py.warc.streams import RecordStream, Source
from heritrix_py.web.codings import GZIP_MAGIC

_SCAN_BUFFER = 256 * 1024
_LOOK_AHEAD = 10 * 1024
_PADDING = b"\r\n\0 "
_ANY_START = re.compile(b"|".join((GZIP_MAGIC, WARC_START.pattern, ARC_START.pattern)), re.MULTILINE)
_LATER_START = re.compile(
    b"|".join((rb"[\n\0]" + WARC_START.pattern, rb"\n" + ARC_START.pattern)), re.MULTILINE
)
_WRONG_LENGTH = "its Content-Length is wrong"
_MOST_MISSING = 64
"""A file's last record is kept if it lacks no more bytes than this, nor more than a quarter."""


def scan_records(path: Path, start: int = 0, end: int | None = None) -> Iterator[Record | Damage]:
    """Every record between two offsets, and every stretch between them that is not one.

    Raises `NotSeekable` on reaching a gzip member that does not hold exactly one record.
    """
    with open_archive(path, _SCAN_BUFFER) as file:
        source = Source(file, end)
        offset = start
        while offset < source.end:
            try:
                record = _record_at(source, offset)
            except (BrokenRecord, NotSeekable) as error:
                is_known_damage = source.read(offset, len(DAMAGE_MARK)) == DAMAGE_MARK
                if not is_known_damage and (isinstance(error, NotSeekable) or _hides_records(source, offset)):
                    raise (error if isinstance(error, NotSeekable) else NotSeekable()) from None
                following = _resynchronise(source, offset)
                resumed = following.offset if following else source.end
                if not _is_blank(source, offset, resumed):
                    yield Damage(offset, resumed - offset, str(error) or _WRONG_LENGTH)
                if following is None:
                    return
                record = following
            yield record
            offset = record.offset + record.length


def next_record_offset(path: Path, start: int, stop: int) -> int | None:
    """Where the first whole record between two offsets begins. It may be one inside another's block."""
    if start == 0:
        return 0
    with open_archive(path) as file:
        whole = Source(file)
        for candidate in Source(file, stop).find(_ANY_START, start - 1):
            with suppress(BrokenRecord, NotSeekable):
                return _record_at(whole, candidate).offset
    return None


def read_record(path: Path, offset: int) -> Record:
    """The record at an offset, read to its end. Raises `BrokenRecord` if there is no whole one."""
    with open_archive(path) as file:
        try:
            return _record_at(Source(file), offset)
        except NotSeekable:
            raise BrokenRecord("its gzip member does not hold exactly one record") from None


def read_start(path: Path, offset: int) -> tuple[RecordHeader, bytes]:
    """A record's header and the start of its block, without the cost of reading a large one to its end."""
    with open_archive(path) as file:
        stream = RecordStream(Source(file), offset)
        header = stream.header()
        start = stream.take_all(min(header.size, KEPT_BYTES))
        if header.size > KEPT_BYTES or (len(start) == header.size and _ends_well(stream, header)):
            return header, start
    record = read_record(path, offset)
    return header if record.is_cut else header._replace(size=record.size), record.head


def read_block(path: Path, offset: int) -> Iterator[bytes]:
    """The block of the record at an offset, in pieces. Raises `BrokenRecord` on meeting damage."""
    with open_archive(path) as file:
        stream = RecordStream(Source(file), offset)
        header = stream.header()
        # Where the length is wrong, the last bytes may not be the block's.
        given = max(0, header.size - _MOST_MISSING - len(RECORD_END))
        yield from stream.take(given)
        last = stream.take_all(header.size - given)
        if given + len(last) == header.size and _ends_well(stream, header):
            yield last
            return
    record = read_record(path, offset)
    yield last[: record.size - given]
    if record.is_cut:
        raise ShortBlock(record.flaw)


def block_chunks(path: Path, record: Record) -> Iterator[bytes]:
    """All of a record's block. The file is read again only if the block is large."""
    if len(record.head) == record.size:
        yield record.head
        return
    with suppress(ShortBlock) if record.is_cut else nullcontext():
        yield from read_block(path, record.offset)


def open_archive(path: Path, buffering: int = -1) -> IO[bytes]:
    """Open a file by its final name, though it may still be being written and be renamed at any moment."""
    monitor = read_monitor.get()
    with suppress(FileNotFoundError):
        return monitor.open(path, buffering)
    with suppress(FileNotFoundError):
        return monitor.open(path.with_name(path.name + OPEN_SUFFIX), buffering)
    return monitor.open(path, buffering)


def _ends_well(stream: RecordStream, header: RecordHeader) -> bool:
    """Whether a block's line ends follow it. Reading past a gzip member's last byte tests its checksum."""
    try:
        after = stream.take_all(_LOOK_AHEAD if stream.compressed else len(RECORD_END))
    except BrokenRecord:
        return False
    return after.startswith((RECORD_END, b"\n\n")) or header.version == "ARC"


def _record_at(source: Source, offset: int) -> Record:
    stream = RecordStream(source, offset)
    if offset == 0 and stream.compressed and RecordStream(source, 0).read().startswith(GZIP_MAGIC):
        raise NotSeekable
    if offset == 0 and has_converted_line_ends(RecordStream(source, 0).read()):
        raise NotSeekable("it was written in text mode, which put a CR before each LF")
    header = stream.header()
    record = (_gzipped_record if stream.compressed else _plain_record)(source, offset, stream, header)
    if (record.ending == RECORD_END and record.size == header.size) or _is_arc_preamble(header):
        return record
    return _with_true_length(source, record, header.size)


def _with_true_length(source: Source, record: Record, declared: int) -> Record:
    """A length that is too great takes in the line ends after the block, unless the block is cut short."""

    def block(size: int) -> Iterator[bytes]:
        stream = RecordStream(source, record.offset)
        stream.header()
        return stream.take(size)

    size, taken = record.size, len(RECORD_END) - len(record.ending)
    if size == declared and (taken <= 0 or not RECORD_END.endswith(record.ending)):
        return record
    tail = reduce(lambda before, piece: (before + piece[-taken:])[-taken:], block(size), b"")
    if tail + record.ending == RECORD_END:
        size -= taken
    if size == declared:
        return record
    shorter = record._replace(head=record.head[:size], size=size)
    if _matches_a_digest(shorter, block(size)):
        return shorter._replace(flaw="its Content-Length is too great, but its block is whole")
    if record.size == declared:
        return record
    return shorter._replace(flaw=f"its block lacks the last {declared - size} of its bytes", is_cut=True)


def _matches_a_digest(record: Record, block: Iterator[bytes]) -> bool:
    if declared := normalise_digest(record.headers.get("warc-block-digest", "")):
        return has_digest(block, declared)
    declared = normalise_digest(record.headers.get("warc-payload-digest", ""))
    payload = PayloadReader(*response_head(record.headers, record.head)).read(block)
    return declared is not None and has_digest(payload, declared)


def _is_nearly_whole(source: Source, end: int, size: int, header: RecordHeader) -> bool:
    return header.size - size <= min(_MOST_MISSING, header.size // 4) and source.is_final_end(end)


def _gzipped_record(source: Source, offset: int, stream: RecordStream, header: RecordHeader) -> Record:
    head = stream.take_all(min(header.size, KEPT_BYTES))
    size = len(head)
    if size < header.size:
        size += sum(map(len, stream.take(header.size - size)))
    try:
        rest = stream.take_all(_LOOK_AHEAD)
    except BrokenRecord as error:
        if str(error) != CUT_SHORT or not source.is_final_end(source.end) or _hides_records(source, offset):
            raise
        flaw = "the file ends before its gzip member does, but its block is whole"
        return Record(
            offset, source.end - offset, header.version, header.headers, head, size, RECORD_END, flaw
        )
    if rest.strip(_PADDING) or len(rest) == _LOOK_AHEAD:
        if starts_record(rest.lstrip(_PADDING)) or (_is_arc_preamble(header) and ARC_START.search(rest)):
            raise NotSeekable
        while stream.read():
            pass
        if not _is_arc_preamble(header):
            raise BrokenRecord(_WRONG_LENGTH)
    if size < header.size:
        if _continues_record(source, stream.member_end):
            raise NotSeekable
        if not (_is_arc_preamble(header) or _is_nearly_whole(source, stream.member_end, size, header)):
            raise BrokenRecord(_WRONG_LENGTH)
    return Record(offset, stream.member_end - offset, header.version, header.headers, head, size, rest)


def _continues_record(source: Source, offset: int) -> bool:
    """Whether the gzip member at an offset is sound, but starts in the middle of a record."""
    stream = RecordStream(source, offset)
    try:
        start = stream.take_all(KEPT_BYTES) if stream.compressed else b""
    except BrokenRecord:
        return False
    return bool(start) and not starts_record(start.lstrip(_PADDING))


def _plain_record(source: Source, offset: int, stream: RecordStream, header: RecordHeader) -> Record:
    block_start, size = offset + header.length, header.size
    if _is_arc_preamble(header):
        # Writers disagree on what its length covers, so it ends where the first capture starts.
        size = next(source.find(ARC_START, block_start - 1), source.end) - block_start
    if block_start + size > source.end:
        size = source.end - block_start
        has_followers = next(
            source.find(_LATER_START, max(block_start, source.end - _MOST_MISSING) - 1), None
        )
        if has_followers or not _is_nearly_whole(source, source.end, size, header):
            raise BrokenRecord(CUT_SHORT)
    after = source.read(block_start + size, _LOOK_AHEAD)
    following = after.lstrip(b"\r\n")
    ending = after[: len(after) - len(following)]
    if following and not starts_record(following) and not _is_intact(source, offset, header, ending):
        raise BrokenRecord(_WRONG_LENGTH)
    head = stream.take_all(min(size, KEPT_BYTES))
    return Record(
        offset, header.length + size + len(ending), header.version, header.headers, head, size, ending
    )


def _is_intact(source: Source, offset: int, header: RecordHeader, ending: bytes) -> bool:
    """No record follows this one. Is the fault in what follows, rather than in this record's length?"""
    if declared := normalise_digest(header.headers.get("warc-block-digest", "")):
        stream = RecordStream(source, offset)
        return has_digest(stream.take(stream.header().size), declared)
    return ending == b"\n" if header.version == "ARC" else ending in (RECORD_END, b"\n\n")


def _is_arc_preamble(header: RecordHeader) -> bool:
    return header.version == "ARC" and header.headers.get("warc-type") == "warcinfo"


def _hides_records(source: Source, offset: int) -> bool:
    """Whether more records follow a broken one inside its gzip member, as in a file gzipped as a whole."""
    stream = RecordStream(source, offset)
    window, found = b"", False
    try:
        while stream.compressed and (piece := stream.read()):
            window = window[-_LOOK_AHEAD:] + piece if window else piece.lstrip(_PADDING)
            found = found or bool(_LATER_START.search(window))
    except BrokenRecord as error:
        # What corrupt data inflates to proves nothing.
        return found and str(error) == CUT_SHORT and offset == 0
    return found


def _resynchronise(source: Source, offset: int) -> Record | None:
    """The first whole record after damage."""
    for candidate in source.find(_ANY_START, offset):
        try:
            return _record_at(source, candidate)
        except (BrokenRecord, NotSeekable):
            continue
    return None


def _is_blank(source: Source, start: int, end: int) -> bool:
    """Stray line ends, a byte order mark, or a gzip member that holds nothing else, are not damage."""
    if end - start > _LOOK_AHEAD:
        return False
    stream = RecordStream(source, start)
    try:
        data = stream.take_all(_LOOK_AHEAD if stream.compressed else end - start)
    except BrokenRecord:
        return False
    data = data.removeprefix(BYTE_ORDER_MARK)
    return not data.strip(b"\r\n") and (not stream.compressed or stream.member_end == end)
