"""What became of the files that the index knows: unchanged, grown, moved, changed, gone or out of reach."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from heritrix_py.archive.capture_writer import KnownFile
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import ArchiveFile, Places, Survey, absent_place
from heritrix_py.warc.containers import container_of


@dataclass(slots=True)
class Plan:
    """`unread` pairs each file that needs attention with what still holds of it in the index, if anything."""

    unread: list[tuple[ArchiveFile, KnownFile | None]] = field(default_factory=list)
    obsolete: list[KnownFile] = field(default_factory=list)
    absent_places: set[str] = field(default_factory=set)
    failures: list[OSError] = field(default_factory=list)
    other_files: list[ArchiveFile] = field(default_factory=list)
    """Files that are not archives."""


def reconcile(collection: Collection, found: Survey, known: dict[str, KnownFile]) -> Plan:
    plan = Plan(failures=list(found.unlisted))
    missing: defaultdict[int, list[KnownFile]] = defaultdict(list)
    for name in sorted(known.keys() - {file.name for file in found.files}):
        missing[known[name].size].append(known[name])
    for file in found.files:
        try:
            _plan_file(plan, collection, file, known.get(file.name), missing[file.size])
        except OSError as error:
            plan.failures.append(error)
    unlisted = [Path(error.filename) for error in found.unlisted if error.filename]
    places = Places(collection)
    for lost in (file for files in missing.values() for file in files):
        if place := absent_place(collection, lost.source, places):
            plan.absent_places.add(place)
        elif not any((collection.root / lost.source).is_relative_to(folder) for folder in unlisted):
            plan.obsolete.append(lost)
    return plan


def _plan_file(
    plan: Plan,
    collection: Collection,
    file: ArchiveFile,
    before: KnownFile | None,
    same_size: list[KnownFile],
) -> None:
    if before is None:
        if container_of(file.path) is None:
            plan.other_files.append(file)
            return
        checksum = file.checksum(0, file.size) if same_size else None
        alike = (old for old in same_size if old.checksum == checksum)
        before = next(
            (old for old in alike if not old.is_copied or (collection.root / old.path).exists()), None
        )
        if before:
            same_size.remove(before)
            before = replace(before, source=file.name, path=before.path if before.is_copied else file.name)
    elif before.stamp == file.stamp and (not before.is_copied or (collection.root / before.path).exists()):
        return
    elif not _still_holds(collection, file, before):
        plan.obsolete.append(before)
        before = None
    plan.unread.append((file, before))


def _still_holds(collection: Collection, file: ArchiveFile, known: KnownFile) -> bool:
    """Whether the bytes that were indexed are still the file's first. A copied file must not have grown."""
    if known.is_copied and (file.size != known.size or not (collection.root / known.path).exists()):
        return False
    return file.size >= known.size and file.checksum(0, known.size) == known.checksum
