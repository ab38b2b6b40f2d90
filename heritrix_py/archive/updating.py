"""Bringing the capture index up to date with the files, reading only what is new."""

import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from heritrix_py.archive.batches import Batch, Committer
from heritrix_py.archive.capture_writer import CaptureWriter, KnownFile
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import database_path, open_for_writing
from heritrix_py.archive.entries import Haul
from heritrix_py.archive.pywb_folders import record_folders
from heritrix_py.archive.reconciling import reconcile
from heritrix_py.archive.scanning import ScanStretches, scan_file
from heritrix_py.archive.sources import ArchiveFile, name_in, survey
from heritrix_py.warc.containers import Container, UnreadableArchive, container_of
from heritrix_py.warc.records import Damage, NotSeekable
from heritrix_py.web.timestamps import now, warc_date

Progress = Callable[[int, int], None]
"""Told how many bytes have been read, and how many there are to read."""

_MOST_RECALLED = 5
_PROGRESS_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class FileDamage:
    """`in_copy`: the offset is one in the file's seekable copy. `records_after` it were read all the same."""

    path: Path
    offset: int
    length: int
    reason: str
    records_after: int = 0
    in_copy: bool = False

    def __str__(self) -> str:
        where = f"offset {self.offset}{' of its unpacked copy' * self.in_copy}"
        rest = f" and read the {self.records_after:,} record{'s' * (self.records_after > 1)} after it"
        return (
            f"{self.path}: damaged record at {where} ({self.reason})."
            f" Skipped {self.length:,} bytes{rest if self.records_after else ''}."
        )


@dataclass(slots=True)
class UpdateReport:
    """What one update did. `waiting_revisits` counts all whose original is in none of the files.

    `warnings` name the files that could not be read at all, the places that are out of reach, and the files
    in which earlier updates met damage.
    """

    files_read: int = 0
    other_files: list[Path] = field(default_factory=list)
    """Those in no archive format, the largest first."""
    captures_added: int = 0
    captures_removed: int = 0
    waiting_revisits: int = 0
    damage: list[FileDamage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    """What was malformed in captures that were kept all the same."""


def update_captures(
    collection: Collection,
    progress: Progress | None = None,
    outside: bool = True,
    share: ScanStretches | None = None,
) -> UpdateReport:
    """Waits for any other update. Readers see the captures as they come.

    Without `outside`, only the collection's own files are looked at: a crawl needs no more.
    `share` has other processes scan the stretches of large files.
    """
    with collection.lock("captures"), closing(open_for_writing(database_path(collection))) as connection:
        # The outside places may have been changed while this waited for the lock.
        current = Collection.open(collection.root)
        return _Update(current, CaptureWriter(connection), progress, share).run(outside)


class _Update:
    def __init__(
        self,
        collection: Collection,
        writer: CaptureWriter,
        progress: Progress | None,
        share: ScanStretches | None,
    ) -> None:
        self._share = share
        self._collection = collection
        self._copies = collection.index_dir / "copies"
        self._writer = writer
        self._progress = progress or (lambda done, total: None)
        self._report = UpdateReport()
        self._done = self._total = 0

    def run(self, outside: bool) -> UpdateReport:
        report = self._report
        known = {
            name: file
            for name, file in self._writer.files().items()
            if outside or not Path(name).is_absolute()
        }
        found = survey(self._collection, outside)
        if outside:
            report.warnings += record_folders(self._collection, (file.name for file in found.files), known)
        plan = reconcile(self._collection, found, known)
        report.other_files = [file.path for file in sorted(plan.other_files, key=lambda file: -file.size)]
        report.warnings += [
            f"{error.filename} could not be read: {error.strerror}." for error in plan.failures
        ]
        absent = [
            f"{place} is missing or empty, perhaps unmounted, so its captures stay in the index."
            " If it was moved, index its new place."
            ' If it is gone for good, give it to "heritrix-py index --forget".'
            for place in sorted(plan.absent_places)
        ]
        report.warnings += _shortened(absent, "places in collection.toml are missing")
        report.captures_removed = self._writer.remove_files(plan.obsolete)
        outdated = self._writer.outdated_files() if outside else set()
        self._total = sum(_bytes_left(file, before) for file, before in plan.unread)
        self._total += sum(file.size for file in known.values() if file.id in outdated)
        for file, before in plan.unread:
            self._take(file, before or self._writer.add_file(file.name))
            self._done += _bytes_left(file, before)
            self._progress(self._done, self._total)
        known = self._writer.files() if outdated else {}
        for file in found.files:
            if (before := known.get(file.name)) and before.id in outdated:
                self._read_outdated(file, before)
        report.waiting_revisits = self._writer.finish()
        self._delete_unused_copies()
        if outside:
            report.warnings += self._earlier_damage()
        return report

    def _earlier_damage(self) -> list[str]:
        reported = {damage.path for damage in self._report.damage}
        counts = {self._collection.root / name: n for name, n in self._writer.damage_counts().items()}
        lines = [
            f"{path} has {n:,} damaged record{'s' * (n > 1)}, skipped earlier."
            ' "heritrix-py verify" gives the offsets.'
            for path, n in counts.items()
            if path not in reported
        ]
        return _shortened(lines, "files have damaged records")

    def _take(self, file: ArchiveFile, known: KnownFile) -> None:
        """A file that can't be read costs only itself, and is tried again next time."""
        report = self._report
        report.files_read += _bytes_left(file, known) > 0
        added, damaged = report.captures_added, len(report.damage)
        try:
            try:
                self._read(file, known)
            except NotSeekable as cause:
                report.flaws += [f"{file.path} is read from a mended copy: {flaw}." for flaw in cause.args]
                del report.damage[damaged:]
                # Captures that this update added a moment ago count neither as added nor as removed.
                taken_back = report.captures_added - added
                report.captures_removed += self._writer.remove_files([known]) - taken_back
                report.captures_added = added
                self._read(file, self._copy(file))
        except NotSeekable:
            report.warnings.append(f"{file.path} could not be read: it mixes plain and compressed records.")
        except UnreadableArchive as error:
            report.warnings.append(f"{file.path} could not be read: {error}.")
        except OSError as error:
            report.warnings.append(f"{file.path} could not be read to its end: {error.strerror or error}.")

    def _read_outdated(self, file: ArchiveFile, known: KnownFile) -> None:
        """Unless its captures now read differently, they keep their IDs, and so stay in the text index."""
        batch = Batch(0, _date_of(file))
        # A file that can't be read stays outdated, and keeps its captures.
        with suppress(UnreadableArchive, OSError):
            with suppress(NotSeekable):
                for record in scan_file(self._collection.root / known.path, 0, known.read_to, self._share):
                    batch.add(record)
            if not self._writer.complete_outdated(known, batch.take()):
                self._report.captures_removed += self._writer.remove_files([known])
                self._take(file, self._writer.add_file(file.name))
        self._done += known.size
        self._progress(min(self._done, self._total), self._total)

    def _copy(self, file: ArchiveFile) -> KnownFile:
        from heritrix_py.warc.copies import write_seekable_copy

        known = self._writer.add_file(file.name)
        copy = self._copies / f"{known.id}.warc.gz"
        checksum = file.checksum(0, file.size)
        damage = write_seekable_copy(file.path, copy)
        known = replace(known, path=name_in(self._collection, copy), size=file.size, checksum=checksum)
        self._writer.advance(known, Haul(damage=damage))
        self._report.damage += [FileDamage(file.path, d.offset, d.length, d.reason) for d in damage]
        return known

    def _read(self, file: ArchiveFile, known: KnownFile) -> None:
        path = self._collection.root / known.path
        size = path.stat().st_size if known.is_copied else file.size
        batch = Batch(known.read_to, _date_of(file))
        start = reported = known.read_to
        # Progress counts the bytes of the source, though it may be a copy that is read.
        scale = _bytes_left(file, known) / max(size - start, 1)
        if start < size and not known.is_copied:
            self._writer.forget_unread_damage(known)
        with closing(Committer(replace(known, stamp=None), partial(self._commit, file))) as committer:
            for record in scan_file(path, start, size, self._share):
                if isinstance(record, Damage) and record.offset + record.length == size:
                    # Its last record may still be on its way, so a file that grows is read on from here.
                    if not file.is_open:
                        batch.add_damage(record)
                    break
                if batch.ends_before(record):
                    committer.begin(batch)
                batch.add(record)
                if batch.end - reported >= _PROGRESS_BYTES:
                    reported = batch.end
                    self._progress(self._done + int((reported - start) * scale), self._total)
            known = committer.wait()
        end = size if container_of(path) is Container.ZIP else batch.end
        known = self._commit(file, replace(known, stamp=file.stamp), batch.take(), end)
        if batch.ends_in_flaw and not known.is_copied:
            # No file has this checksum, so this one is read afresh if the rest of its last record comes.
            self._writer.advance(replace(known, checksum=-1), Haul())
        self._report.flaws += [_flaw_line(file.path, flaw, *where) for flaw, where in batch.flaws.items()]
        self._report.damage += [
            FileDamage(file.path, d.offset, d.length, d.reason, batch.records - before, known.is_copied)
            for d, before in batch.damage
        ]

    def _commit(self, file: ArchiveFile, known: KnownFile, haul: Haul, end: int) -> KnownFile:
        if not known.is_copied:
            known = replace(known, size=end, checksum=file.checksum(known.size, end, known.checksum))
        known = replace(known, read_to=end)
        self._writer.advance(known, haul)
        self._report.captures_added += len(haul.entries)
        return known

    def _delete_unused_copies(self) -> None:
        if self._copies.is_dir():
            used = {self._collection.root / file.path for file in self._writer.files().values()}
            for path in set(self._copies.iterdir()) - used:
                # Windows keeps a file that a reader has open. A later update takes it.
                with suppress(PermissionError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def _shortened(lines: list[str], others: str) -> list[str]:
    """Warnings that come back with every update must not bury the new ones."""
    more = len(lines) - _MOST_RECALLED
    return [*lines[:_MOST_RECALLED], f"{more:,} more {others}."] if more > 1 else lines


def _flaw_line(path: Path, flaw: str, first: int, count: int) -> str:
    more = f" So were {count - 1:,} more with that flaw." if count > 1 else ""
    return f"{path}: the record at offset {first} was kept, though {flaw}.{more}"


def _date_of(file: ArchiveFile) -> str:
    with suppress(OSError, ValueError, OverflowError):
        return warc_date(datetime.fromtimestamp(file.path.stat().st_mtime, UTC))
    return warc_date(now())


def _bytes_left(file: ArchiveFile, known: KnownFile | None) -> int:
    return file.size - known.size if known and (known.stamp or not known.is_copied) else file.size
