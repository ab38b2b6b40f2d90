"""Captures that hold something in place of the page: a bot check, or a demand to log in.

The crawler marks one with a metadata record, which may lie in another file and be indexed before or after it.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from heritrix_py.archive.totals import IS_PAGE, count_as_page
from heritrix_py.warc.records import Record

BOT_CHECK = "bot-check"
LOGIN = "login"

INTERSTITIAL_OF_CAPTURE = f"""(SELECT interstitial FROM interstitials WHERE capture = captures.id
    UNION ALL SELECT interstitial FROM interstitials
    WHERE capture = captures.original_id AND interstitial = '{BOT_CHECK}')"""
"""A subquery for a row of `captures`. A revisit of a login form may be that form's own page."""

_NAMES = {BOT_CHECK: "a bot check", LOGIN: "a login page"}


class Mark(NamedTuple):
    """A metadata record's word that the capture with this record ID is an interstitial."""

    record_id: str
    interstitial: str


def mark_for(record: Record) -> Mark | None:
    interstitial = record.headers.get("warc-interstitial", "").lower()
    capture = interstitial and record.headers.get("warc-concurrent-to")
    return Mark(capture, interstitial) if capture and interstitial in _NAMES else None


def name_of(interstitial: str) -> str:
    """What readers are told that it is."""
    return _NAMES[interstitial]


def apply_marks(connection: sqlite3.Connection, file: int, marks: Sequence[Mark], last: int) -> None:
    """Match a file's new marks with all captures, and all marks with the captures whose IDs pass `last`."""
    connection.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", [(*mark, file) for mark in marks])
    for mark in marks:
        marked = "SELECT id FROM captures WHERE record_id = ? AND id <= ?"
        for (capture,) in connection.execute(marked, [mark.record_id, last]).fetchall():
            mark_indexed(connection, capture, mark.interstitial)
    if connection.execute("SELECT 1 FROM marks").fetchone():
        connection.execute(
            "INSERT OR REPLACE INTO interstitials SELECT id, interstitial, captures.file"
            " FROM captures CROSS JOIN marks USING (record_id) WHERE id > ?",
            [last],
        )


def mark_indexed(connection: sqlite3.Connection, capture: int, interstitial: str) -> None:
    """Mark a capture that the text index may have read already."""
    query = "INSERT OR IGNORE INTO interstitials SELECT id, ?, file FROM captures WHERE id = ?"
    if connection.execute(query, [interstitial, capture]).rowcount:
        connection.execute("INSERT INTO removed (capture) VALUES (?)", [capture])
        if connection.execute(f"SELECT 1 FROM captures WHERE id = ? AND {IS_PAGE}", [capture]).fetchone():
            count_as_page(connection, capture, False)
