"""A WARC that stands alone: the chosen captures, and every record that they refer to."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.companions import Warcinfos, companions_of
from heritrix_py.archive.content import MISSING_SEGMENT
from heritrix_py.archive.interstitials import mark_for
from heritrix_py.archive.pointers import Pointer
from heritrix_py.archive.repacking import Repacker
from heritrix_py.archive.robots_trails import RobotsTrails
from heritrix_py.audit.fetches import is_fetch, read_fetch
from heritrix_py.crawl.scope.sites import site_host, site_of
from heritrix_py.crawl.work.identity import software
from heritrix_py.warc.reader import read_record
from heritrix_py.warc.records import BrokenRecord, Record, is_continued
from heritrix_py.warc.spelling import warc_fields
from heritrix_py.warc.writer import Location, new_record_id, pack_record
from heritrix_py.web.timestamps import now, parse_warc_date
from heritrix_py.web.urls import host_of
from indexer.building.selection import completed_by
from indexer.exporting.redacted_records import redacted
from indexer.exporting.selection import NO_ORIGINAL, Selection
from indexer.exporting.standalone import standing_alone

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

OnCapture = Callable[[Capture, Location], None]


class Tally(BytesIO):
    """Passes bytes on to a stream that need not be seekable, and keeps their count and SHA-256."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__()
        self._stream = stream
        self._size = 0
        self.digest = hashlib.sha256()

    def write(self, data: "ReadableBuffer", /) -> int:
        piece = bytes(data)
        self._stream.write(piece)
        self.digest.update(piece)
        self._size += len(piece)
        return len(piece)

    def tell(self) -> int:
        return self._size


def write_subset(
    selection: Selection, output: Tally, filename: str, on_capture: OnCapture | None = None
) -> None:
    """`filename` is the name by which robots pointers cite the output."""
    with closing(sqlite3.connect("")) as database:
        subset = _Subset(selection, output, filename, database, on_capture)
        for capture in selection.captures():
            subset.add(capture)
        subset.finish(selection.takes_all)


class _Subset:
    """Whatever a record refers to is written before it, and nothing is written twice."""

    def __init__(
        self,
        selection: Selection,
        output: Tally,
        filename: str,
        database: sqlite3.Connection,
        on_capture: OnCapture | None,
    ) -> None:
        self._index, self._note = selection.index, selection.note
        self._may_copy, self._redactor = selection.may_copy, selection.redactor
        self._output = output
        self._on_capture = on_capture
        login_sites = {site_of(site_host(site)) for site in self._index.login_sites()}
        has_login = (lambda url: site_of(host_of(url)) in login_sites) if login_sites else None
        self._repacker = Repacker(self._index, output, filename, has_login)
        self._trails = RobotsTrails(self._index)
        self._warcinfos = Warcinfos()
        self._copied_infos: dict[object, str] = {}
        self._companions = self._made_whole = 0
        self._read_all = True
        self._database = database
        database.execute("CREATE TABLE seen (name TEXT PRIMARY KEY, is_whole INTEGER) WITHOUT ROWID")
        request = self._note.request
        info = {
            "software": software(),
            "format": "WARC File Format 1.1",
            "description": selection.collection.description,
            "export-query": request.query or "",
            "export-any-word": "true" if request.any_word else "",
            "export-by": request.by,
            "export-note": "The last record of this file lists what was left out.",
        }
        fields = [("WARC-Filename", filename), ("Content-Type", "application/warc-fields")]
        self._own_info = self._write(
            "warcinfo", fields, warc_fields(item for item in info.items() if item[1])
        )

    def add(self, capture: Capture) -> bool:
        """Copy a capture with what it needs, and say whether it is in the output."""
        name = str(capture.id)
        if row := self._database.execute("SELECT is_whole FROM seen WHERE name = ?", [name]).fetchone():
            return bool(row[0])
        self._database.execute("INSERT INTO seen VALUES (?, 1)", [name])
        if problem := self._copy(capture):
            self._database.execute("UPDATE seen SET is_whole = 0 WHERE name = ?", [name])
            self._note.leave_out(capture, problem)
        return not problem

    def finish(self, took_all: bool) -> None:
        strays = self._index.count_attendants() - self._companions
        # The records beside a capture that is withheld or unreadable would pass for strays.
        if took_all and self._read_all and strays > 0 and not self._note.withheld:
            self._note.remarks.append(f"Records that belong to no capture were not copied: {strays:,}.")
        if self._made_whole:
            self._note.remarks.append(
                f"Revisits whose original is blocked were written with their payload: {self._made_whole:,}."
            )
        with TemporaryFile() as block:
            block.writelines(self._note.json_chunks())
            fields = [("WARC-Refers-To", self._own_info), ("Content-Type", "application/json")]
            self._write("metadata", fields, block)

    def _copy(self, capture: Capture) -> str | None:
        """Returns the reason if it can't. Failing to write is not one: that ends the export."""
        try:
            record = read_record(capture.path, capture.offset)
            if record.url != capture.url:
                raise BrokenRecord("another record lies there now")
            companions = companions_of(self._index, capture, record.headers)
            warcinfo = self._warcinfos.of(capture, record.headers)
            self._companions += sum(not mark_for(each) for each in companions)
            segments = self._segments_of(capture, record)
            record, *companions = (self._redacted(capture, each) for each in (record, *companions))
            robots = list(self._robots_for(capture, record))
        except (BrokenRecord, OSError) as error:
            self._read_all = False
            cause = getattr(error, "strerror", None) or error
            return f"its record in {capture.source.name} can't be read ({cause})"
        original = self._index.original_of(capture)
        if original is None:
            return NO_ORIGINAL
        is_blocked = original is not capture and not self._may_copy(original)
        if not (original is capture or is_blocked or self.add(original)):
            return NO_ORIGINAL
        if self._is_repeat(record):
            self._note.passed_over["the same record in another place"] += 1
            return None
        for needed in filter(self._may_copy, robots):
            self.add(needed)
        belonging = {"WARC-Warcinfo-ID": self._place_info(capture, warcinfo)}
        dated = belonging if record.date else belonging | {"WARC-Date": capture.date}
        if is_blocked:
            with ExitStack() as stack:
                try:
                    whole = stack.enter_context(standing_alone(self._index, capture, record, original))
                except BrokenRecord as error:
                    return f"its payload can't be read ({error})"
                location = self._repacker.add(*whole, dated)
            capture = completed_by(capture, original)
            self._made_whole += 1
        else:
            referral = {} if original is capture else _referral(record, original)
            location = self._repacker.add(capture.path, record, dated | referral)
        for path, segment in segments:
            self._repacker.add(path, segment, belonging)
        for companion in companions:
            self._repacker.add(capture.path, companion, belonging)
        if capture.interstitial and capture.record_id and not any(map(mark_for, companions)):
            # The crawler's mark may lie anywhere in the run's files.
            about = [("WARC-Target-URI", capture.url), ("WARC-Concurrent-To", capture.record_id)]
            self._write("metadata", [*about, ("WARC-Interstitial", capture.interstitial)], b"")
        self._note.written += 1
        if self._on_capture:
            self._on_capture(capture, location)
        return None

    def _redacted(self, capture: Capture, record: Record) -> Record:
        return redacted(self._redactor, capture.path, record, capture.timestamp)

    def _segments_of(self, capture: Capture, record: Record) -> list[tuple[Path, Record]]:
        if not is_continued(record.headers):
            return []
        places, is_whole = self._index.continuations(record.id)
        if not is_whole:
            self._note.leave_out(capture, MISSING_SEGMENT)
        return [(path, read_record(path, offset)) for path, offset in places]

    def _is_repeat(self, record: Record) -> bool:
        """A record may lie in several files. Some tools reuse IDs and digests, so the block counts too."""
        if not record.id:
            return False
        name = f"{record.id} {record.date} {record.url} {record.size} {hashlib.sha1(record.head).hexdigest()}"
        return not self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [name]).rowcount

    def _robots_for(self, capture: Capture, record: Record) -> Iterator[Capture]:
        """The captures by which an audit judges this one."""
        if not is_fetch(capture):
            return
        pointer = Pointer.of(record.headers)
        if pointer is None:
            yield from self._trails.latest(capture.url, capture.date)
        elif pointer.outcome == "exempt":
            origin = read_fetch(self._index, capture, self._warcinfos).robots_for
            yield from self._trails.leading_to(origin, capture)[:-1]
        elif robots := pointer.follow(self._index):
            yield from self._trails.leading_to(capture.url, robots) or [robots]
        elif pointer.record_id and not self._index.withholds(pointer.url):
            self._note.leave_out(capture, "the robots.txt that it cites is in none of the files")

    def _place_info(self, capture: Capture, warcinfo: Record | None) -> str:
        """The ID in the output of the record that says which crawl made a capture."""
        if warcinfo is None:
            return self._own_info
        key = warcinfo.id or (capture.path, warcinfo.offset)
        if key not in self._copied_infos:
            warcinfo = self._redacted(capture, warcinfo)
            if warcinfo.id:
                self._repacker.add(capture.path, warcinfo)
            self._copied_infos[key] = warcinfo.id or self._write(
                "warcinfo",
                [("WARC-Filename", self._redactor.file(capture.source.name)), ("Content-Type", "text/plain")],
                warcinfo.head,
            )
        return self._copied_infos[key]

    def _write(self, kind: str, fields: list[tuple[str, str]], block: bytes | IO[bytes]) -> str:
        record = pack_record(kind, new_record_id(), now(), fields, block)
        with BytesIO(record.data) if isinstance(record.data, bytes) else record.data as member:
            member.seek(0)
            while piece := member.read(1 << 20):
                self._output.write(piece)
        return record.id


def _referral(revisit: Record, original: Capture) -> dict[str, str]:
    """Name the original outright: the revisit may have named another revisit, or only a digest."""
    is_named = original.record_id and revisit.headers.get("warc-refers-to") == original.record_id
    if is_named and parse_warc_date(revisit.headers.get("warc-refers-to-date", "")) == parse_warc_date(
        original.date
    ):
        return {}
    fields = {
        "WARC-Refers-To-Target-URI": original.url,
        "WARC-Refers-To-Date": original.date.replace(".000000", ""),
    }
    return fields | ({"WARC-Refers-To": original.record_id} if original.record_id else {})
