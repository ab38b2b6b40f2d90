"""What a collection should hold, by its fixity records and its runs' frontiers, against what is on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.fixity import DamagedRecord, Event, Fixity, FixityRecords, Kind, fixity_of
from heritrix_py.archive.sources import ArchiveFile, survey
from heritrix_py.errors import BadInput
from heritrix_py.warc.containers import container_of

DISCREPANCIES = ("missing", "short", "altered", "unchecked")


@dataclass(frozen=True, slots=True)
class Discrepancy:
    """A file that is not as it should be. `size` is how much of it is there."""

    name: str
    kind: str
    """One of `DISCREPANCIES`."""
    message: str
    size: int = 0
    is_open: bool = False


@dataclass(frozen=True, slots=True)
class Accepted:
    """The files that the operator accepted as they are, and those that may refer to what was given up."""

    files: frozenset[Path] = frozenset()
    earlier_files: frozenset[Path] = frozenset()


class Inventory:
    """One look at a collection's own files. A file's `name` is its path within `warcs/`.

    `accounted` has the number of bytes of each WARC that a frontier accounts for. Read it first: a running
    crawl's files only grow, so none can then seem short.
    """

    def __init__(
        self,
        collection: Collection,
        accounted: Mapping[str, int],
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.collection = collection
        self.warnings: set[str] = set()
        """Why records could not be written."""
        self._accounted = accounted
        self._progress = progress
        self._records = FixityRecords(collection)
        self._recorded = self._records.names()
        self._files = {file.name.removeprefix("warcs/"): file for file in survey(collection, False).files}
        self._fixities: dict[Path, Fixity] = {}
        self._done = self._total = 0

    @property
    def names(self) -> list[str]:
        """Of all the files that are there, or should be."""
        return sorted({*self._recorded, *self._accounted, *self._files})

    def without_record(self) -> list[str]:
        """The finished archives that have no fixity record, and the files that only a frontier knows."""
        unrecorded = (name for name in self.names if name not in self._recorded)
        return [name for name in unrecorded if name in self._accounted or self._is_finished(name)]

    def check(self, names: Iterable[str]) -> list[Discrepancy]:
        """Read some files whole. One without a record gets it now, unless it is known to be short."""
        names = list(names)
        self._total += sum(self._files[name].size for name in names if name in self._files)
        found = []
        for name in names:
            try:
                found.append(self._check(name, self._records.events(name)))
            except DamagedRecord as error:
                found.append(Discrepancy(name, "unchecked", str(error)))
            except OSError as error:
                found.append(
                    Discrepancy(name, "unchecked", f"its fixity cannot be checked: {error.strerror or error}")
                )
        return [discrepancy for discrepancy in found if discrepancy]

    def lacking(self) -> Iterator[str]:
        """The recorded files that are missing or short, going only by names and sizes."""
        for name in sorted(self._recorded):
            with suppress(DamagedRecord, OSError):
                for last in self._records.events(name)[-1:]:
                    places = [self._files[name]] if name in self._files else self._alike(name, last.size)
                    if last.size and all(file.size < last.size for file in places):
                        yield name

    def accept(self, name: str, reason: str) -> Fixity | None:
        """From now on, expect a file as it is, or expect it to be absent."""
        file = self._files.get(name)
        if file and file.is_open:
            raise BadInput(f"{file.path} is still open. Resume its crawl, which fetches again what it lacks.")
        fixity = self._fixity(file) if file else None
        self._records.add(name, "accepted", fixity, reason)
        return fixity

    def accepted(self, discrepancies: Iterable[Discrepancy]) -> Accepted:
        """What holds after a check that found these. A file that has changed since is not accepted."""
        histories = {}
        for name in self._records.names():
            with suppress(DamagedRecord, OSError):
                histories[name] = self._records.events(name)
        dates = {name: e[-1].date for name, e in histories.items() if e and e[-1].kind == "accepted"}
        latest, folder = max(dates.values(), default=""), self.collection.warcs_dir
        return Accepted(
            frozenset(folder / name for name in dates.keys() - {each.name for each in discrepancies}),
            frozenset(folder / name for name, e in histories.items() if e and e[0].date <= latest),
        )

    def _check(self, name: str, events: list[Event]) -> Discrepancy | None:
        file, last = self._files.get(name), events[-1] if events else None
        if last and last.kind == "accepted":
            return self._check_accepted(name, file, events)
        least = max(self._accounted.get(name, 0), last.size or 0 if last else 0)
        source = f"recorded on {last.date[:10]}" if last and last.size == least else "its crawl accounts for"
        if file is None:
            if self._has_moved(name, last, least):
                return None
            return Discrepancy(name, "missing", f"the file is missing, with the {least:,} bytes {source}")
        if file.size < least:
            message = f"the file is short: it has {file.size:,} of the {least:,} bytes {source}"
            return Discrepancy(name, "short", message, file.size, file.is_open)
        if file.is_open or (last and self._fixity(file) == last.fixity):
            return None
        if last and not (last.kind == "found" and fixity_of(file.path, last.size) == last.fixity):
            return _altered(name, file, last)
        if self._is_finished(name):
            self._record(name, "finished" if name in self._accounted else "found", file, events)
        return None

    def _check_accepted(self, name: str, file: ArchiveFile | None, events: list[Event]) -> Discrepancy | None:
        last = events[-1]
        if file is None:
            if last.size is None or self._has_moved(name, last, last.size):
                return None
            message = f"the file is missing, with the {last.size:,} bytes accepted on {last.date[:10]}"
            return Discrepancy(name, "missing", message)
        if file.is_open or self._fixity(file) == last.fixity:
            return None
        # What was given up may yet come back from a backup.
        original = next((event for event in reversed(events) if event.kind != "accepted"), None)
        if original and self._fixity(file) == original.fixity:
            self._record(name, original.kind, file, events)
        elif not original and file.size >= self._accounted.get(name, file.size + 1) > (last.size or 0):
            self._record(name, "finished", file, events)
        else:
            return _altered(name, file, last)
        return None

    def _record(self, name: str, kind: Kind, file: ArchiveFile, events: list[Event]) -> None:
        fixity = self._fixity(file)
        try:
            # Its writer may have recorded it while it was being read.
            if self._records.events(name) == events:
                self._records.add(name, kind, fixity)
        except OSError as error:
            self.warnings.add(
                f"Sizes and SHA-256 digests could not be recorded in {self.collection.state_dir}:"
                f" {error.strerror or error}."
            )

    def _is_finished(self, name: str) -> bool:
        file = self._files[name]
        with suppress(OSError):
            return not file.is_open and (name in self._accounted or container_of(file.path) is not None)
        return False

    def _has_moved(self, name: str, last: Event | None, least: int) -> bool:
        """Whether the file lies elsewhere in the collection, perhaps among its outside archives."""
        alike = (file for file in self._alike(name, last.size if last else None) if file.size >= least)
        return any(last is None or self._fixity(file) == last.fixity for file in alike)

    def _alike(self, name: str, size: int | None) -> list[ArchiveFile]:
        return [*self._anywhere[Path(name).name], *self._anywhere[size]]

    @cached_property
    def _anywhere(self) -> defaultdict[str | int | None, list[ArchiveFile]]:
        """All the collection's files, by name and by size."""
        files = defaultdict[str | int | None, list[ArchiveFile]](list)
        for file in survey(self.collection).files:
            files[file.path.name].append(file)
            files[file.size].append(file)
        return files

    def _fixity(self, file: ArchiveFile) -> Fixity:
        if file.path not in self._fixities:
            self._fixities[file.path] = fixity_of(file.path, on_read=self._advance)
        return self._fixities[file.path]

    def _advance(self, length: int) -> None:
        self._done += length
        if self._progress:
            self._progress(self._done, max(self._done, self._total))


def _altered(name: str, file: ArchiveFile, last: Event) -> Discrepancy:
    message = f"the file is altered: its SHA-256 is not the one recorded on {last.date[:10]}"
    return Discrepancy(name, "altered", message, file.size)
