"""Bringing the capture index up to date with the files, reading only what is new."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from heritrix_py.archive.capture_writer import CaptureWriter, KnownFile
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import database_path, open_for_writing
from heritrix_py.archive.entries import CAPTURE_TYPES, Entry, RequestPairing, entry_for
from heritrix_py.archive.sources import ArchiveFile, archive_files
from heritrix_py.warc.reader import scan_records
from heritrix_py.warc.records import BrokenRecord, Damage, NotSeekable

Progress = Callable[[int, int], None]
"""Told how many bytes have been read, and how many there are to read."""

_BATCH = 5000
_PROGRESS_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class FileDamage:
    path: Path
    offset: int
    length: int
    reason: str

    def __str__(self) -> str:
        return (
            f"{self.path.name}: damaged record at offset {self.offset} ({self.reason})."
            f" Skipped {self.length:,} bytes."
        )


@dataclass(slots=True)
class UpdateReport:
    """What one update did. `waiting_revisits` counts all whose original is in none of the files."""

    files_read: int = 0
    captures_added: int = 0
    captures_removed: int = 0
    waiting_revisits: int = 0
    damage: list[FileDamage] = field(default_factory=list)


def update_captures(collection: Collection, progress: Progress | None = None) -> UpdateReport:
    """Waits for any other update. Readers see the captures as they come."""
    with collection.lock("captures"), closing(open_for_writing(database_path(collection))) as connection:
        return _Update(CaptureWriter(connection), progress).run(archive_files(collection))


class _Update:
    def __init__(self, writer: CaptureWriter, progress: Progress | None) -> None:
        self._writer = writer
        self._progress = progress or (lambda done, total: None)
        self._report = UpdateReport()
        self._done = self._total = 0

    def run(self, files: list[ArchiveFile]) -> UpdateReport:
        unread = self._reconcile(files)
        self._total = sum(file.size - known.read_to for file, known in unread)
        for file, known in unread:
            self._read(file, known)
            self._done += file.size - known.read_to
            self._progress(self._done, self._total)
        self._report.waiting_revisits = self._writer.resolve_waiting()
        return self._report

    def _reconcile(self, files: list[ArchiveFile]) -> list[tuple[ArchiveFile, KnownFile]]:
        """Forget what went away or changed, follow what moved, and return what has bytes left to read."""
        known = self._writer.files()
        gone = [known[name] for name in known.keys() - {file.name for file in files}]
        changed = []
        unread: list[tuple[ArchiveFile, KnownFile | None]] = []
        for file in files:
            before = known.get(file.name)
            if before and before.stamp == file.stamp:
                continue
            if before is None:
                before = next(
                    (old for old in gone if old.read_to == file.size and _starts_as(file, old)), None
                )
                if before:
                    gone.remove(before)
            elif not _starts_as(file, before):
                changed.append(before)
                before = None
            unread.append((file, before))
        self._report.captures_removed = self._writer.remove_files(gone + changed)
        return [(file, before or self._writer.add_file(file.name)) for file, before in unread]

    def _read(self, file: ArchiveFile, known: KnownFile) -> None:
        self._report.files_read += known.read_to < file.size
        base = self._done - known.read_to
        entries: list[Entry] = []
        damage: list[Damage] = []
        pairing = RequestPairing()
        end = reported = known.read_to
        try:
            for record in scan_records(file.path, known.read_to, file.size):
                if isinstance(record, Damage):
                    # The end of an open file is a record that is still being written.
                    if file.is_open and record.offset + record.length == file.size:
                        break
                    damage.append(record)
                elif record.type == "request":
                    pairing.add_request(record)
                elif record.type in CAPTURE_TYPES:
                    if len(entries) >= _BATCH and (len(entries) >= 2 * _BATCH or not pairing.is_waiting):
                        known = self._commit(file, known, end, entries, damage)
                        entries, damage = [], []
                    try:
                        entries.append(entry_for(file.path, record))
                        pairing.add_entry(entries[-1], record)
                    except BrokenRecord as error:
                        damage.append(Damage(record.offset, record.length, str(error)))
                end = record.offset + record.length
                if end - reported >= _PROGRESS_BYTES:
                    self._progress(base + end, self._total)
                    reported = end
        except NotSeekable:
            damage.append(Damage(end, file.size - end, "the file is not gzipped record by record"))
            end = file.size
        self._commit(file, known, end, entries, damage, file.stamp)

    def _commit(
        self,
        file: ArchiveFile,
        known: KnownFile,
        end: int,
        entries: list[Entry],
        damage: list[Damage],
        stamp: str | None = None,
    ) -> KnownFile:
        checksum = file.checksum(known.read_to, end, known.checksum)
        known = replace(known, path=file.name, stamp=stamp, read_to=end, checksum=checksum)
        self._writer.advance(known, entries, damage)
        self._report.captures_added += len(entries)
        self._report.damage += [FileDamage(file.path, d.offset, d.length, d.reason) for d in damage]
        return known


def _starts_as(file: ArchiveFile, known: KnownFile) -> bool:
    """Whether the bytes that were indexed are still the file's first."""
    return file.size >= known.read_to and file.checksum(0, known.read_to) == known.checksum
