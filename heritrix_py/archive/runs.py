"""Which run of a crawler made each capture. A patch counts with the run that it mends.

A file is cut into spans, each described by one warcinfo record. Ours names its job and run. For other tools
a run is a series of numbered files, as Heritrix, wget and warcprox write, or else one WARC or one WACZ.
"""

import re
import sqlite3
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from heritrix_py.warc.records import Record
from heritrix_py.web.headers import parse_fields
from heritrix_py.web.timestamps import warc_date

RUN_OF_CAPTURE = """(SELECT run FROM spans
    WHERE spans.file = captures.file AND start <= captures.offset ORDER BY start DESC LIMIT 1)"""
"""A subquery for a row of `captures`."""

# Another tool's file may be an extract from many crawls.
_LONGEST_INFERRED_SECONDS = 7 * 86_400
_INFERRED = "inferred:"
_SERIAL = re.compile(r"(?:-[0-9]{14,20})?-([0-9]{5})(?=[-.])")
_LONGEST_WARCINFO = 16 * 1024


class Warcinfo(NamedTuple):
    """What a warcinfo record says of its crawl. `run` is empty unless the record is ours."""

    offset: int
    record_id: str
    date: str
    filename: str
    job: str
    run: str
    is_patch: bool


class WarcinfoReference(NamedTuple):
    """From `offset` on, captures name an earlier warcinfo record of their file, as those of an export do."""

    offset: int
    record_id: str


def warcinfo_for(record: Record) -> Warcinfo:
    fields = parse_fields(record.head[:_LONGEST_WARCINFO].decode("latin-1"))
    job, date = fields.get("job", ""), record.date
    return Warcinfo(
        record.offset,
        record.id,
        warc_date(date) if date else "",
        record.headers.get("warc-filename", ""),
        job or fields.get("ispartof", ""),
        fields.get("run", "") if job else "",
        "patchof" in fields,
    )


def is_inferred(run: str) -> bool:
    """Whether a run is another tool's, and so may be only a part of a crawl, or several crawls."""
    return run.startswith(_INFERRED)


def may_last(run: str, seconds: float) -> bool:
    """Whether two captures of a run, so far apart, were really made by one crawl."""
    return seconds <= _LONGEST_INFERRED_SECONDS or not is_inferred(run)


def add_spans(
    connection: sqlite3.Connection, file: int, source: str, starts: Iterable[Warcinfo | WarcinfoReference]
) -> None:
    """New spans have no run until `assign_runs`. A file begins with one, even without a warcinfo record."""
    name = PurePath(source).name
    columns = "INTO spans (file, start, record_id, series, begun, serial)"
    opening = _place(Warcinfo(0, "", "", "", "", "", False), file, name)
    connection.execute(f"INSERT OR IGNORE {columns} VALUES (?, 0, '', ?, ?, ?)", [file, *opening])
    for start in starts:
        values = [file, start.offset, start.record_id]
        if isinstance(start, Warcinfo):
            values += _place(start, file, name)
            connection.execute(f"REPLACE {columns} VALUES (?, ?, ?, ?, ?, ?)", values)
        else:
            connection.execute(
                f"REPLACE {columns} SELECT file, ?, '', series, begun, serial FROM spans"
                " WHERE file = ? AND record_id = ? LIMIT 1",
                [start.offset, file, start.record_id],
            )


def assign_runs(connection: sqlite3.Connection) -> None:
    """In each series that has grown, a run begins wherever the serial numbers start again."""
    for (series,) in connection.execute("SELECT DISTINCT series FROM spans WHERE run IS NULL").fetchall():
        parts = "SELECT DISTINCT begun, serial FROM spans WHERE series = ? ORDER BY begun, serial"
        run, before = "", 0
        for begun, serial in connection.execute(parts, [series]).fetchall():
            if not run or serial == 0 or serial < before:
                run = f"{series}/{begun}"
            before = serial
            connection.execute(
                "UPDATE spans SET run = :run"
                " WHERE series = :series AND begun = :begun AND serial = :serial AND run IS NOT :run",
                {"run": run, "series": series, "begun": begun, "serial": serial},
            )


def _place(warcinfo: Warcinfo, file: int, own_name: str) -> tuple[str, str, int]:
    """A span's series, when it began, and its serial number there."""
    if warcinfo.run:
        # A patch always mends its job's latest run.
        return warcinfo.job, warcinfo.run, int(warcinfo.is_patch)
    if own_name.lower().endswith(".wacz"):
        return f"{_INFERRED}{file}", "", 0
    name = warcinfo.filename or own_name
    if numbered := _SERIAL.search(name):
        series = f"{_INFERRED}{warcinfo.job} {_SERIAL.sub('', name, 1)!a}"
        return series, warcinfo.date or numbered[0], int(numbered[1])
    return f"{_INFERRED}{file}", str(warcinfo.offset), 0
