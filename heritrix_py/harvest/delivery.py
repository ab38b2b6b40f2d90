"""Compares what a run found with the folder's history, and saves what is new or changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from msgspec.structs import replace

from heritrix_py.archive.updating import Progress
from heritrix_py.harvest.findings import Document, Find, Findings
from heritrix_py.harvest.folder import Folder
from heritrix_py.harvest.history import Record


class Change(StrEnum):
    """How a document stands, against the last harvest into the same folder."""

    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    VANISHED = "vanished"
    NOT_CHECKED = "not checked"
    """It was not found, but this run cannot show that it is gone."""


@dataclass(slots=True)
class Delivery:
    """The folder's documents after a run."""

    saved: dict[str, tuple[Record, Change]] = field(default_factory=dict)
    """By final address."""
    absent: list[tuple[Record, Change | None]] = field(default_factory=list)
    """Those of earlier runs that this one did not find. One that had vanished before has no change."""

    @property
    def documents(self) -> list[tuple[Record, Change | None]]:
        return [*self.saved.values(), *self.absent]

    @property
    def records(self) -> list[Record]:
        return [record for record, _ in self.documents]


def deliver(
    findings: Mapping[str, Findings],
    records: list[Record],
    folder: Folder,
    criteria: str,
    progress: Progress,
) -> Delivery:
    """Save the documents of every seed. `criteria` is the digest of those that this run applied."""
    found = ways_to_documents(findings)
    left = {record.url: record for record in records}
    # A link may lead to another address each time, such as a signed one, and still be one document.
    moved = {link: record.url for record in records if record.url not in found for link in record.links}
    delivery = Delivery()
    for url, ways in found.items():
        links = list(dict.fromkeys(find.link for _, find in ways))
        known = [left[each] for each in dict.fromkeys([url, *map(moved.get, links)]) if each in left]
        known.sort(key=lambda record: record.is_early)
        before = left.pop(known[0].url) if known else None
        # Saved early under a new link, it has turned out to be a document that the folder had.
        for twin in (record for record in known[1:] if record.is_early):
            folder.withdraw(left.pop(twin.url).current)
        record = folder.save(ways[0][1], before)
        record = replace(record, links=links, seeds=[seed for seed, _ in ways], criteria=criteria)
        delivery.saved[url] = record, _change(before, record, ways[0][1].document)
        progress(len(delivery.saved), len(found))
    for record in left.values():
        if record.has_vanished:
            delivery.absent.append((record, None))
        elif record.criteria == criteria and all(
            _is_gone(record, findings.get(seed)) for seed in record.seeds
        ):
            delivery.absent.append((replace(record, has_vanished=True), Change.VANISHED))
        else:
            delivery.absent.append((record, Change.NOT_CHECKED))
    return delivery


def ways_to_documents(findings: Mapping[str, Findings]) -> dict[str, list[tuple[str, Find]]]:
    """For each document's final address, the seeds that lead to it, each with its link."""
    found: dict[str, list[tuple[str, Find]]] = {}
    for seed, each in findings.items():
        for find in each.finds:
            found.setdefault(find.document.capture.url, []).append((seed, find))
    return found


def _change(before: Record | None, now: Record, document: Document) -> Change:
    if before is None or before.is_early:
        return Change.NEW
    if before.current.sha256 != now.current.sha256:
        return Change.CHANGED
    if before.has_vanished:
        return Change.NEW
    # Only a patch meets the very capture that brought a version, and it counts with the run that it mends.
    if now.current.record_id == document.capture.record_id:
        return Change.CHANGED if now.earlier else Change.NEW
    return Change.UNCHANGED


def _is_gone(record: Record, findings: Findings | None) -> bool:
    """Whether a seed's pages were all read, and they either lack the link or it leads to nothing."""
    if findings is None or findings.note:
        return False
    if any(not (miss.is_gone and miss.page) for miss in findings.unread):
        return False
    failed = {miss.link for miss in (*findings.misses, *findings.unchecked) if not miss.is_gone}
    return failed.isdisjoint([record.url, *record.links])
