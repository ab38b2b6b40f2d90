"""What a collection should hold and its indexes lack. An export can name only the cause."""

from collections.abc import Iterator

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.inventory import Inventory
from heritrix_py.archive.sources import survey
from heritrix_py.crawl.expected_warcs import read_accounts
from heritrix_py.warc.containers import container_of


def losses(captures: CaptureIndex) -> Iterator[str]:
    """A sentence for each file that is lost, for damage, and for access rules that can't be read."""
    collection = captures.collection
    inventory = Inventory(collection, read_accounts(collection).sizes)
    unrecorded = inventory.check(inventory.without_record())
    lost = {*inventory.lacking(), *(each.name for each in unrecorded if each.kind in ("missing", "short"))}
    yield from (
        f'warcs/{name} is missing or short. "heritrix-py verify" says what to do.' for name in sorted(lost)
    )
    if damaged := captures.count_damage():
        yield f"Damaged records in the collection's files were not read: {damaged:,}."
    yield from captures.policy.problems


def unread_files(captures: CaptureIndex, before: float) -> Iterator[str]:
    """A sentence for each archive finished before a time that the capture index has not read whole."""
    found, stamps = survey(captures.collection), captures.file_stamps()
    yield from (f"{error.filename} could not be read: {error.strerror}." for error in found.unlisted)
    for file in found.files:
        # By size alone: a collection that was copied to a read-only disk has new times, and keeps its index.
        if file.is_open or (stamps.get(file.name) or "").startswith(f"{file.size} "):
            continue
        try:
            if file.path.stat().st_mtime < before and container_of(file.path):
                yield f"{file.path} is not in the capture index, in whole or in part."
        except OSError as error:
            yield f"{file.path} could not be read: {error.strerror}."
