"""The bytes of one record as a stream, whether it lies plain in its file or in a gzip member."""

import os
import re
from collections.abc import Iterator
from typing import IO

from zlib_ng import zlib_ng

from heritrix_py.warc.records import (
    BYTE_ORDER_MARK,
    CUT_SHORT,
    OPEN_SUFFIX,
    BrokenRecord,
    RecordHeader,
    parse_header,
)
from heritrix_py.web.codings import GZIP_MAGIC

# Most records are small, so the first read is too.
_FIRST_READ = 8 * 1024
_READ = 256 * 1024
_SEARCH_OVERLAP = 16 * 1024


class Source:
    """An archive file, or the part of one before `end`. A file that grows is read as it was when opened."""

    def __init__(self, file: IO[bytes], end: int | None = None) -> None:
        self._file = file
        self.end = file.seek(0, os.SEEK_END) if end is None else end

    def is_final_end(self, offset: int) -> bool:
        """Whether the file ends there, and no writer is still at work on it."""
        return offset == self._file.seek(0, os.SEEK_END) and not str(self._file.name).endswith(OPEN_SUFFIX)

    def read(self, offset: int, count: int) -> bytes:
        if offset >= self.end:
            return b""
        self._file.seek(offset)
        return self._file.read(min(count, self.end - offset))

    def find(self, pattern: re.Pattern[bytes], offset: int) -> Iterator[int]:
        """Every offset after `offset` at which a short pattern matches."""
        while offset < self.end:
            # One byte of context lets the pattern test for the start of a line.
            window = self.read(offset, 1 + _READ + _SEARCH_OVERLAP)
            starts = (found.start() for found in pattern.finditer(window, 1))
            yield from (offset + start for start in starts if start <= _READ)
            offset += _READ


class RecordStream:
    """Reads on from an offset: to the end of the gzip member there, or else of the file."""

    def __init__(self, source: Source, offset: int) -> None:
        self._source = source
        self._offset = offset
        self._input = source.read(offset, _FIRST_READ)
        self._read_to = offset + len(self._input)
        self.compressed = self._input.startswith(GZIP_MAGIC)
        self._inflater = zlib_ng.decompressobj(31) if self.compressed else None
        self._pending = b""

    @property
    def member_end(self) -> int:
        """The offset that follows the gzip member, once all of it has been read."""
        return self._read_to - (len(self._inflater.unused_data) if self._inflater else 0)

    def header(self) -> RecordHeader:
        data = b""
        while piece := self.read():
            data += piece
            if self.compressed:
                data = data.removeprefix(BYTE_ORDER_MARK).lstrip(b"\r\n")
            if header := parse_header(data):
                self._pending = data[header.length :]
                return header
        raise BrokenRecord("its header is cut short")

    def take_all(self, count: int) -> bytes:
        """The next `count` bytes, or as many as there are."""
        if len(self._pending) < count and not (self._inflater and self._inflater.eof):
            return b"".join(self.take(count))
        data, self._pending = self._pending[:count], self._pending[count:]
        return data

    def take(self, count: int) -> Iterator[bytes]:
        """The next `count` bytes in pieces, or as many as there are."""
        while count and (piece := self.read()):
            if len(piece) > count:
                piece, self._pending = piece[:count], piece[count:]
            count -= len(piece)
            yield piece

    def read(self) -> bytes:
        """The next piece, or nothing at the end."""
        if self._pending:
            piece, self._pending = self._pending, b""
            return piece
        if self._inflater is None:
            return self._more_input()
        while not self._inflater.eof:
            data = self._inflater.unconsumed_tail or self._more_input()
            try:
                piece = self._inflater.decompress(data, _READ)
            except zlib_ng.error as error:  # type: ignore[misc]
                checksum = "check" in str(error)
                raise BrokenRecord("bad gzip checksum" if checksum else "bad gzip data") from None
            if piece:
                return piece
            if not data and not self._inflater.eof:
                raise BrokenRecord(CUT_SHORT)
        return b""

    def _more_input(self) -> bytes:
        if self._input:
            data, self._input = self._input, b""
            return data
        # What is read beyond the record's end is wasted, so reads grow with the record.
        data = self._source.read(self._read_to, min(self._read_to - self._offset, _READ))
        self._read_to += len(data)
        return data
