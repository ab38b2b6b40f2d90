"""Proving archive files sound: framing, fields, digests, revisit targets and robots pointers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import MISSING_SEGMENT
from heritrix_py.archive.inventory import Accepted
from heritrix_py.archive.pointers import CITING_OUTCOMES, OUTCOMES, Pointer
from heritrix_py.archive.repacking import Repacker
from heritrix_py.archive.updating import Progress, UpdateReport
from heritrix_py.warc.checking import Remark, check_record, digest_covers_original, payload_digest
from heritrix_py.warc.containers import whole_records
from heritrix_py.warc.digests import normalise_digest
from heritrix_py.warc.records import OPEN_SUFFIX, Record, is_continued

MOST_LISTED = 1000
"""Faults beyond this many in one file are counted, but not listed."""
_NO_ORIGINAL = "is in none of the files"
_NO_ROBOTS = "is missing or damaged"
_REFERS_TO_NOTHING = (_NO_ORIGINAL, _NO_ROBOTS, MISSING_SEGMENT)


@dataclass(frozen=True, slots=True)
class Fault:
    offset: int
    kind: str
    message: str
    url: str = ""


@dataclass(slots=True)
class FileVerdict:
    """`notes` counts the records that show each harmless habit. With `unpacked`, the file is not gzipped by
    record, and a record's offset is one in a copy that is."""

    path: str
    unpacked: bool
    records: int = 0
    fault_count: int = 0
    faults: list[Fault] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)
    left_out: int = 0
    """Records and damaged stretches that a repaired copy does not have."""

    def add_fault(self, fault: Fault) -> None:
        self.fault_count += 1
        if len(self.faults) < MOST_LISTED:
            self.faults.append(fault)

    def add_note(self, note: str) -> None:
        self.notes[note] = self.notes.get(note, 0) + 1


class Verifier:
    """Checks the files of a scratch index. An original may also lie in the collection `around` them.

    The faults that follow from a loss which the operator has `accepted` are only notes.
    """

    def __init__(
        self,
        captures: CaptureIndex,
        around: CaptureIndex | None,
        repacker: Repacker | None,
        accepted: Accepted,
    ) -> None:
        self._accepted = accepted
        self._captures = captures
        self._around = around
        self._repacker = repacker
        self._check_pointer: Callable[[Pointer, Path], Remark | None] = lru_cache(1024)(self._pointer_remark)

    def verify(self, reading: UpdateReport, progress: Progress) -> list[FileVerdict]:
        """`reading` is the report of making the index, which found what is wrong with the framing."""
        files = self._captures.files()
        verdicts = {source: FileVerdict(str(source), path != source) for source, path in files}
        for damage in reading.damage:
            # A record without a date or a URL is whole, and is reported with the other missing fields.
            if not damage.reason.startswith("it has no valid WARC-"):
                message = f"damaged record ({damage.reason}); {damage.length:,} bytes can't be read"
                self._add_fault(verdicts[damage.path], damage.path, Fault(damage.offset, "framing", message))
                verdicts[damage.path].left_out += 1
        sizes = [_size(path) for _, path in files]
        done, total = 0, sum(sizes)
        for (source, path), size in zip(files, sizes, strict=True):
            for record in _records(path):
                self._check(verdicts[source], source, path, record)
                progress(done + record.offset, total)
            done += size
            verdicts[source].faults.sort(key=lambda fault: fault.offset)
            if not source.exists():
                verdicts[source].notes[
                    "the file is still open: a crawl is writing it, or must be resumed"
                ] = 1
        return list(verdicts.values())

    def _check(self, verdict: FileVerdict, source: Path, path: Path, record: Record) -> None:
        verdict.records += 1
        remarks = check_record(path, record)
        if record.type == "revisit":
            remarks = self._check_revisit(path, record, remarks)
        if is_continued(record.headers) and not self._has_all_segments(record):
            remarks.append(Remark("segment", MISSING_SEGMENT))
        if (pointer := Pointer.of(record.headers)) and (remark := self._check_pointer(pointer, source)):
            remarks.append(remark)
        for remark in remarks:
            if remark.is_fault:
                self._add_fault(
                    verdict, source, Fault(record.offset, remark.kind, remark.message, record.url)
                )
            else:
                verdict.add_note(remark.message)
        if self._repacker and not _repair(self._repacker, path, record, remarks):
            verdict.left_out += 1

    def _add_fault(self, verdict: FileVerdict, source: Path, fault: Fault) -> None:
        if source in self._accepted.files:
            verdict.add_note(f"it was accepted with its {fault.kind} faults")
        elif source in self._accepted.earlier_files and fault.message.endswith(_REFERS_TO_NOTHING):
            verdict.add_note("it refers to a record that is lost, and a loss was accepted")
        else:
            verdict.add_fault(fault)

    def _has_all_segments(self, record: Record) -> bool:
        return any(index.continuations(record.id)[1] for index in (self._captures, self._around) if index)

    def _check_revisit(self, path: Path, record: Record, remarks: list[Remark]) -> list[Remark]:
        """The record's own remarks, in the light of its original."""
        date = record.date
        revisit = self._captures.at(path, record.offset, record.url, date) if date else None
        if revisit is None:
            return remarks
        original = self._captures.original_of(revisit)
        if original is None and self._around:
            known = self._around.with_record_id(record.headers.get("warc-refers-to") or record.id)
            original = self._around.original_of(known) if known else None
        if original is None:
            # The index joins no revisit to a record that contradicts its digest.
            named = self._captures.with_record_id(record.headers.get("warc-refers-to", ""))
            why = "has another payload" if named and named.kind != "revisit" else _NO_ORIGINAL
            return [*remarks, Remark("revisit", f"it is a revisit whose original {why}")]
        if "identical-payload" in record.headers.get("warc-profile", ""):
            digest = normalise_digest(record.headers.get("warc-payload-digest", "")) or ""
            if digest[:5] == original.digest[:5] and digest != original.digest:
                return [*remarks, Remark("revisit", "it is a revisit whose original has another payload")]
        others = [remark for remark in remarks if remark.kind != "block-digest"]
        if others != remarks and digest_covers_original(record, original.path, original.offset):
            habit = "a revisit's block digest covers the payload that it leaves out, as in Webrecorder"
            return [*others, Remark("revisit-digest", habit, is_fault=False)]
        return remarks

    def _pointer_remark(self, pointer: Pointer, source: Path) -> Remark | None:
        if pointer.outcome not in OUTCOMES:
            return Remark("robots", f'its WARC-Robots-Outcome "{pointer.outcome}" is unknown')
        if not pointer.record_id:
            is_needed = pointer.outcome in CITING_OUTCOMES
            return Remark("robots", "it does not cite the robots.txt that governed it") if is_needed else None
        beside = source.with_name(Path(pointer.filename).name or source.name)
        if pointer.holds_in(beside):
            return None
        robots = pointer.follow(self._captures) or (self._around and pointer.follow(self._around))
        if not robots:
            return Remark("robots", f"the robots.txt that it cites in {pointer.filename} {_NO_ROBOTS}")
        if robots.source.name != pointer.filename or robots.path != robots.source:
            return Remark(
                "robots-moved",
                "the cited robots.txt was found by its ID, in a renamed or repacked file",
                False,
            )
        if robots.offset != pointer.offset:
            return Remark(
                "robots", f"it cites robots.txt at offset {pointer.offset}, but that is at {robots.offset}"
            )
        return None


def _repair(repacker: Repacker, path: Path, record: Record, remarks: list[Remark]) -> bool:
    """Copy a record if its content can be trusted. A missing original or robots.txt is not its fault."""
    faults = {remark.kind for remark in remarks if remark.is_fault}
    is_identified = (
        record.type and record.date and all("Record-ID" in r.message for r in remarks if r.kind == "field")
    )
    is_vouched_for = (
        normalise_digest(record.headers.get("warc-block-digest", "")) and "block-digest" not in faults
    )
    if not is_identified or "block-digest" in faults or ("payload-digest" in faults and not is_vouched_for):
        return False
    changes = {"WARC-Payload-Digest": payload_digest(path, record)} if "payload-digest" in faults else {}
    repacker.add(path, record, changes)
    return True


def _records(path: Path) -> Iterator[Record]:
    """A file that can't be opened has been reported by the indexing."""
    with suppress(PermissionError):
        yield from whole_records(path)


def _size(path: Path) -> int:
    return (path if path.exists() else Path(f"{path}{OPEN_SUFFIX}")).stat().st_size
