"""The whole of `verify`: each file against its fixity record, each record in it, and the capture index."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import check_database
from heritrix_py.archive.fixity import Fixity
from heritrix_py.archive.inventory import Accepted, Discrepancy, Inventory
from heritrix_py.archive.repacking import Repacker
from heritrix_py.archive.scratch import collection_around, index_around, scratch_index
from heritrix_py.archive.updating import Progress
from heritrix_py.archive.verifying import Fault, FileVerdict, Verifier
from heritrix_py.command_lines import command_line
from heritrix_py.crawl.expected_warcs import Accounts, read_accounts
from heritrix_py.crawl.jobs import Run, runs_of
from heritrix_py.errors import BadInput
from heritrix_py.storage.database import DatabaseDamaged
from heritrix_py.storage.files import new_file
from heritrix_py.warc.records import OPEN_SUFFIX

_MOST_NAMED = 3


@dataclass(slots=True)
class Verification:
    """`unreadable` names what could not be read at all. Each counts as a fault; the `warnings` do not."""

    files: list[FileVerdict] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    @property
    def faults(self) -> int:
        return sum(verdict.fault_count for verdict in self.files) + len(self.unreadable)


def verify_files(
    collection_dir: Path, places: Sequence[str], repair_to: Path | None, stage: Callable[[str], Progress]
) -> Verification:
    """Check some files, folders and patterns, or without any the whole collection."""
    result, accepted, discrepancies = Verification(), Accepted(), []
    collection = collection_around(collection_dir, places) if places else Collection.open(collection_dir)
    with ExitStack() as stack:
        output = stack.enter_context(new_file(repair_to, is_large=True)) if repair_to else None
        if collection:
            accounts = read_accounts(collection)
            inventory = Inventory(collection, accounts.sizes, stage("Checking fixity"))
            names = _names_in(inventory, places) if places else inventory.names
            discrepancies = inventory.check(names)
            accepted = inventory.accepted(discrepancies)
            result.warnings += [*accounts.problems, *inventory.warnings] if names else []
        captures, reading = stack.enter_context(
            scratch_index(collection_dir, places, stage("Reading"), bool(discrepancies or accepted.files))
        )
        repacker = Repacker(captures, output, repair_to.name) if output and repair_to else None
        if around := index_around(collection_dir, places):
            stack.enter_context(closing(around))
        result.files = Verifier(captures, around, repacker, accepted).verify(reading, stage("Checking"))
        result.unreadable += reading.warnings
    if collection:
        _add_faults(result.files, collection, discrepancies)
        result.advice = _advice(collection, result.files, discrepancies, accounts)
    if collection and not places:
        try:
            check_database(collection)
        except DatabaseDamaged as error:
            result.unreadable.append(str(error))
    return result


def accept_losses(
    collection: Collection, places: Sequence[str], reason: str, progress: Progress | None = None
) -> dict[Path, Fixity | None]:
    """Expect some of the collection's own files as they are now, or absent. Gives what was accepted.

    A folder or a pattern stands for those of its files that are missing, short or altered.
    """
    inventory = Inventory(collection, read_accounts(collection).sizes, progress)
    known, chosen = set(inventory.names), set()
    for place in places:
        spellings = (place, str(collection.root / place), str(collection.warcs_dir / place))
        names = next(filter(None, (_names_in(inventory, [each]) for each in spellings)), None)
        if not names:
            raise BadInput(f"{place} is none of the files that {collection.warcs_dir} has or should have.")
        is_named = len(names) == 1 and Path(names[0]).name == Path(place).name.removesuffix(OPEN_SUFFIX)
        chosen |= (
            set(names) if is_named else {each.name for each in inventory.check(names) if not each.is_open}
        )
    # Only the files that were recorded before a loss may refer to it.
    inventory.check(known.intersection(inventory.without_record()) - chosen)
    return {collection.warcs_dir / name: inventory.accept(name, reason) for name in sorted(chosen)}


def _names_in(inventory: Inventory, places: Sequence[str]) -> list[str]:
    """The files, present or not, that lie at or under some paths or patterns."""
    top = Path(os.path.realpath(inventory.collection.warcs_dir))
    wanted = set()
    for place in places:
        path = Path(place.removesuffix(OPEN_SUFFIX)).expanduser()
        # A file that is itself a link keeps its own name.
        wanted.add(
            os.path.realpath(path) if path.is_dir() else str(Path(os.path.realpath(path.parent), path.name))
        )
    patterns = [each for each in wanted if not os.path.lexists(each) and set(each) & set("*?[")]
    return [
        name
        for name in inventory.names
        if not wanted.isdisjoint(map(str, (top / name, *(top / name).parents)))
        or any(fnmatchcase(str(top / name), pattern) for pattern in patterns)
    ]


def _add_faults(verdicts: list[FileVerdict], collection: Collection, found: Sequence[Discrepancy]) -> None:
    by_path = {os.path.realpath(verdict.path): verdict for verdict in verdicts}
    for each in found:
        path = collection.warcs_dir / each.name
        if (verdict := by_path.get(os.path.realpath(path))) is None:
            verdicts.append(verdict := FileVerdict(str(path), unpacked=False))
        verdict.faults.insert(0, Fault(each.size, each.kind, each.message))
        verdict.fault_count += 1


def _advice(
    collection: Collection, verdicts: list[FileVerdict], found: Sequence[Discrepancy], accounts: Accounts
) -> list[str]:
    """What to do about the faults in the collection's own files."""
    lost = [each for each in found if not each.is_open]
    faulty = [Path(each.path) for each in verdicts if each.fault_count and Path(each.path).exists()]
    paths = [collection.warcs_dir / each.name for each in lost] or [
        path for path in faulty if path.is_relative_to(collection.warcs_dir)
    ]
    advice = ["Restore the files from a backup, if you have one."] if paths else []
    runs = {accounts.runs.get(each.name) for each in found if each.kind in ("missing", "short")}
    commands = sorted(command for run in runs if run and (command := _command_to_fetch_again(run)))
    advice += [f"To fetch the lost URLs again: {command}" for command in commands[:_MOST_NAMED]]
    if paths:
        named = paths if len(paths) <= _MOST_NAMED else [collection.warcs_dir] if lost else ["FILE..."]
        shown = [os.path.relpath(each, collection.root) if isinstance(each, Path) else each for each in named]
        command = command_line("verify", collection.root, "--accept", *shown, "--reason", "WHY")
        advice.append(f"To accept a loss, or a change that you made: {command}")
    return advice


def _command_to_fetch_again(run: Run) -> str | None:
    """Only a job's last run can be resumed or patched. A later one has asked for the URLs anyway."""
    last = runs_of(run.collection, run.job, latest=1)[0]
    mended: Run | None = last
    while mended and mended != run:
        mended = mended.patched_run()
    if not mended or run.harvest_path.exists() or last.frontier_damage():
        return None
    return last.command("crawl", "--patch") if last.is_finished() else last.command("crawl")
