"""Copying records into one new WARC, with their robots pointers corrected for it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from zlib_ng import zlib_ng

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.masked_records import MaskedBlock
from heritrix_py.archive.pointers import Pointer
from heritrix_py.warc.checking import has_irregular_date, payload_digest
from heritrix_py.warc.digests import digest_of_pieces
from heritrix_py.warc.reader import block_chunks, read_record
from heritrix_py.warc.records import RECORD_END, BrokenRecord, Record
from heritrix_py.warc.writer import Location, new_record_id, record_header
from heritrix_py.web.timestamps import warc_date

_KEPT_VERSIONS = ("WARC/1.0", "WARC/1.1")


class Repacker:
    """Writes each record as one gzip member, its block unchanged. An ARC record becomes a WARC record.

    A robots.txt goes in before the first record that cites it, and only once. `filename` is the final name
    of `output`, which the pointers will cite. Only the records of a URL that `has_login` change: their
    cookies and credentials are masked.
    """

    def __init__(
        self,
        captures: CaptureIndex,
        output: IO[bytes],
        filename: str,
        has_login: Callable[[str], bool] | None = None,
    ) -> None:
        self._has_login = has_login
        self._captures = captures
        self._output = output
        self._filename = filename
        self._cited: dict[str, Location | None] = {}

    def add(self, path: Path, record: Record, changes: Mapping[str, str] | None = None) -> Location:
        """Copy a record, with `changes` to its fields, and return where it now lies."""
        if written := self._cited.get(record.id):
            return written
        changes = {**_completions(path, record), **(changes or {})}
        pointer = Pointer.of(record.headers)
        if pointer and (cited := self._place_robots(pointer)):
            changes |= {"WARC-Robots-Filename": cited.filename, "WARC-Robots-Offset": str(cited.offset)}
        location = self._write(path, record, changes)
        if pointer and pointer.outcome == "exempt" and record.url.startswith("http"):
            self._cited[record.id] = location
        return location

    def _place_robots(self, pointer: Pointer) -> Location | None:
        if pointer.record_id not in self._cited:
            self._cited[pointer.record_id] = None
            if robots := pointer.follow(self._captures):
                try:
                    record = read_record(robots.path, robots.offset)
                except BrokenRecord:
                    return None
                self._cited[pointer.record_id] = self._write(robots.path, record, {})
        return self._cited[pointer.record_id]

    def _write(self, path: Path, record: Record, changes: Mapping[str, str]) -> Location:
        chunks = block_chunks(path, record)
        if self._has_login and self._has_login(record.url) and (block := MaskedBlock(path, record)).differs:
            chunks = block.chunks()
            changes = {
                **changes,
                "WARC-Block-Digest": digest_of_pieces(block.chunks()),
                "WARC-Credentials-Masked": "true",
                "Content-Length": str(block.size),
            }
        changed = {name.lower() for name in changes}
        fields = [(name, value) for name, value in record.headers if name.lower() not in changed]
        version = record.version if record.version in _KEPT_VERSIONS else "WARC/1.1"
        offset = self._output.tell()
        compressor = zlib_ng.compressobj(6, wbits=31)
        self._output.write(compressor.compress(record_header([*fields, *changes.items()], version)))
        for piece in chunks:
            self._output.write(compressor.compress(piece))
        self._output.write(compressor.compress(RECORD_END) + compressor.flush())
        return Location(self._filename, offset, self._output.tell() - offset)


def _completions(path: Path, record: Record) -> dict[str, str]:
    """The fields that a WARC record needs, and this one lacks or has wrong."""
    fields = {} if record.id else {"WARC-Record-ID": new_record_id()}
    if record.date and has_irregular_date(record):
        fields["WARC-Date"] = warc_date(record.date)
    if record.flaw:
        fields["Content-Length"] = str(record.size)
    if record.is_cut:
        fields["WARC-Truncated"] = record.headers.get("warc-truncated", "unspecified")
    elif record.version != "ARC":
        return fields
    digest = digest_of_pieces(block_chunks(path, record))
    fields |= {"WARC-Block-Digest": digest, "Content-Length": str(record.size)}
    if date := record.date:
        fields["WARC-Date"] = warc_date(date)
    if record.type == "revisit":
        return fields
    if record.type == "warcinfo" and record.version == "ARC":
        # A warcinfo record has no target, and the ARC's own description does.
        return fields | {"WARC-Type": "metadata"}
    return fields | {"WARC-Payload-Digest": payload_digest(path, record)}
