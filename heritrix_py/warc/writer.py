"""Writing WARC/1.1: one gzip member a record, in files that rotate by size."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from io import FileIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from zlib_ng import zlib_ng

from heritrix_py.storage.files import make_folder, sync_folder
from heritrix_py.warc.digests import digest_of, digest_of_pieces
from heritrix_py.warc.records import OPEN_SUFFIX, RECORD_END
from heritrix_py.warc.sealing import finish
from heritrix_py.warc.spelling import record_ids, warc_fields
from heritrix_py.web.timestamps import now, to_timestamp, warc_date

Fields = Iterable[tuple[str, str]]

_PIECE = 1024 * 1024
_GZIP = 31


class PackedRecord(NamedTuple):
    """A record as the gzip member that goes into a file. A large one waits in a temporary file."""

    id: str
    data: bytes | IO[bytes]


class Location(NamedTuple):
    """Where a record's gzip member lies, under the file's final name."""

    filename: str
    offset: int
    length: int


def new_record_id() -> str:
    return new_record_ids(1)[0]


def new_record_ids(count: int) -> list[str]:
    """Random UUIDs (version 4), for the price of one system call."""
    return record_ids(os.urandom(16 * count))


def record_header(fields: list[tuple[str, str]], version: str = "WARC/1.1") -> bytes:
    """The header of a record that is being copied: exactly these fields, and the blank line after them."""
    from warcio.statusandheaders import StatusAndHeaders

    header = StatusAndHeaders("", [], protocol=version)
    header.headers = fields
    text: str = header.to_str()
    return text.encode(errors="replace") + b"\r\n"


def pack_record(
    type: str,
    record_id: str,
    date: datetime,
    fields: Fields,
    block: bytes | IO[bytes],
    level: int = 6,
    spool_dir: Path | None = None,
) -> PackedRecord:
    """Add the length and block digest, and compress. A file is read from its start, in constant memory."""
    pairs = [("WARC-Type", type), ("WARC-Record-ID", record_id), ("WARC-Date", warc_date(date)), *fields]
    if isinstance(block, bytes):
        header = _header(pairs, digest_of(block), len(block))
        return PackedRecord(record_id, zlib_ng.compress(b"".join((header, block, RECORD_END)), level, _GZIP))
    digest = digest_of_pieces(_pieces(block))
    compressor = zlib_ng.compressobj(level, wbits=_GZIP)
    member = TemporaryFile(dir=spool_dir)  # noqa: SIM115 (closed by the writer that appends it)
    try:
        member.write(compressor.compress(_header(pairs, digest, block.tell())))
        for piece in _pieces(block):
            member.write(compressor.compress(piece))
        member.write(compressor.compress(RECORD_END) + compressor.flush())
    except BaseException:
        member.close()
        raise
    return PackedRecord(record_id, member)


class WarcWriter:
    """Appends records to a series of files. Any thread may call it.

    A file is named `*.warc.gz.open` until it is finished, and begins with a warcinfo record of `info`.
    No file is made before there is a record for it. `on_finish` is told each file's path, size and SHA-256.
    """

    def __init__(
        self,
        folder: Path,
        prefix: str,
        info: Fields = (),
        max_size: int = 1_000_000_000,
        on_finish: Callable[[Path, int, str], None] | None = None,
    ) -> None:
        self._folder = folder
        self._prefix = prefix
        self._info = warc_fields(info)
        self._max_size = max_size
        self._on_finish = on_finish
        self._token = os.urandom(4).hex()
        self._lock = threading.Lock()
        self._serial = 0
        self._file: FileIO | None = None
        self._filename = ""
        self._size = 0
        self._digest = hashlib.sha256()

    def append(self, records: Sequence[PackedRecord]) -> list[Location]:
        """Write records side by side in one file. If the disk fails, none of them is left in it."""
        with self._lock:
            if self._size >= self._max_size:
                self._finish()
            return self._write(self._file or self._begin(), records)

    def sync(self) -> None:
        """Return once all that was appended is on disk. Other threads may append meanwhile."""
        with self._lock:
            if self._file is None:
                return
            descriptor = os.dup(self._file.fileno())
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def close(self, finish: bool = True) -> None:
        """Without `finish`, the file keeps its `.open` name."""
        with self._lock:
            if finish:
                self._finish()
            elif self._file:
                self._file.close()
                self._file = None

    def __enter__(self) -> "WarcWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self) -> FileIO:
        started = now()
        self._filename = f"{self._prefix}-{to_timestamp(started)}-{self._serial:05}-{self._token}.warc.gz"
        self._serial += 1
        make_folder(self._folder)
        path = self._folder / (self._filename + OPEN_SUFFIX)
        file = FileIO(path, "xb")
        fields = [("WARC-Filename", self._filename), ("Content-Type", "application/warc-fields")]
        try:
            self._write(file, [pack_record("warcinfo", new_record_id(), started, fields, self._info)])
        except BaseException:
            file.close()
            path.unlink()
            raise
        sync_folder(self._folder)
        self._file = file
        return file

    def _write(self, file: FileIO, records: Sequence[PackedRecord]) -> list[Location]:
        locations = []
        end = self._size
        unwritten: list[bytes] = []
        digest = self._digest.copy()

        def write(data: bytes) -> int:
            digest.update(data)
            return _write_all(file, data)

        try:
            for record in records:
                if isinstance(record.data, bytes):
                    unwritten.append(record.data)
                    length = len(record.data)
                else:
                    with record.data:
                        write(b"".join(unwritten))
                        unwritten.clear()
                        length = sum(map(write, _pieces(record.data)))
                locations.append(Location(self._filename, end, length))
                end += length
            write(b"".join(unwritten))
        except BaseException as error:
            file.truncate(self._size)
            file.seek(self._size)
            if isinstance(error, OSError):
                error.filename = error.filename or str(file.name)
            raise
        self._size, self._digest = end, digest
        return locations

    def _finish(self) -> None:
        if self._file is None:
            return
        file, size, digest = self._file, self._size, self._digest
        self._file, self._size, self._digest = None, 0, hashlib.sha256()
        with file:
            os.fsync(file.fileno())
        path = finish(self._folder / (self._filename + OPEN_SUFFIX))
        if self._on_finish:
            self._on_finish(path, size, digest.hexdigest())


def _header(pairs: list[tuple[str, str]], block_digest: str, length: int) -> bytes:
    fields = warc_fields([*pairs, ("WARC-Block-Digest", block_digest), ("Content-Length", str(length))])
    return b"WARC/1.1\r\n" + fields + b"\r\n"


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(_PIECE):
        yield piece


def _write_all(file: FileIO, data: bytes) -> int:
    written = file.write(data)
    while written < len(data):
        written += file.write(data[written:])
    return written
