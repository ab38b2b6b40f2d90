"""Changing the capture index: which files were read how far, and the captures that they gave."""

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from heritrix_py.archive.database import SIDE_TABLES
from heritrix_py.archive.entries import Entry, Haul
from heritrix_py.archive.interstitials import apply_marks, mark_indexed
from heritrix_py.archive.revisits import resolve_revisits, withdraw_guesses
from heritrix_py.archive.runs import add_spans, assign_runs
from heritrix_py.archive.totals import count_added, count_as_page, delete_counted

_STORED_APART = ("referral", "method", "has_login", "interstitial", "warcinfo_id", "flaws")
_COLUMNS = [field.name for field in fields(Entry) if field.name not in _STORED_APART]
_VALUES_OF = attrgetter(*_COLUMNS)
# If only the statement were undone on a conflict, SQLite would first copy each page it changes to a file.
_INSERT = f"INSERT OR ROLLBACK INTO captures (id, file, method, {', '.join(_COLUMNS)}) VALUES "
_ROW = f"(?, ?, ?{', ?' * len(_COLUMNS)})"
# A statement opens every index and updates the sequence of IDs, which costs as much as a row.
_ROWS_A_STATEMENT = 40
_CHANGES = "(SELECT ifnull(sum(seq), 0) FROM sqlite_sequence WHERE name IN ('captures', 'removed'))"
_WAITING = """(SELECT count(*) FROM captures INDEXED BY waiting_revisits
    WHERE kind = 'revisit' AND original_id IS NULL)"""


@dataclass(frozen=True, slots=True)
class KnownFile:
    """A file as the index knows it. Names are relative to the collection, or else absolute.

    Records are read from `path`, which is `source` or its seekable copy, and are indexed up to `read_to`.
    `checksum` is the CRC-32 of the source's first `size` bytes: those on which the index depends.
    `stamp` is the source's size and time of change, set once it has been read to its end.
    """

    id: int
    source: str
    path: str
    stamp: str | None = None
    read_to: int = 0
    size: int = 0
    checksum: int = 0

    @property
    def is_copied(self) -> bool:
        return self.path != self.source


class CaptureWriter:
    """Each method is one transaction, so a kill at any moment leaves the index true to the files."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def files(self) -> dict[str, KnownFile]:
        rows = self._connection.execute("SELECT id, source, path, stamp, read_to, size, checksum FROM files")
        files = (
            KnownFile(id, os.fsdecode(source), os.fsdecode(path), *rest) for id, source, path, *rest in rows
        )
        return {file.source: file for file in files}

    def add_file(self, source: str) -> KnownFile:
        with self._connection as connection:
            cursor = connection.execute(
                "INSERT INTO files (source, path) VALUES (?, ?)", [_stored(source)] * 2
            )
        return KnownFile(cursor.lastrowid or 0, source, source)

    def advance(self, file: KnownFile, haul: Haul) -> None:
        """Add what was found in a file, together with its new state."""
        with self._connection as connection:
            last = self._last_id()
            numbered = list(enumerate(haul.entries, last + 1))
            self._add_captures(file, numbered)
            connection.executemany(
                "INSERT INTO referrals VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (id, r.not_modified, r.record_id, r.key, r.timestamp, r.digest, e.etag)
                    for id, e in numbered
                    if (r := e.referral)
                ],
            )
            connection.execute(
                "UPDATE files SET (source, path, stamp, read_to, size, checksum) = (?, ?, ?, ?, ?, ?)"
                " WHERE id = ?",
                (
                    _stored(file.source),
                    _stored(file.path),
                    file.stamp,
                    file.read_to,
                    file.size,
                    file.checksum,
                    file.id,
                ),
            )
            connection.executemany(
                "INSERT INTO logins VALUES (?, ?)",
                [(id, file.id) for id, entry in numbered if entry.has_login],
            )
            connection.executemany(
                "INSERT INTO interstitials VALUES (?, ?, ?)",
                [(id, entry.interstitial, file.id) for id, entry in numbered if entry.interstitial],
            )
            self._add_side_rows(file, haul)
            add_spans(connection, file.id, file.source, haul.span_starts)
            apply_marks(connection, file.id, haul.marks, last)
            withdraw_guesses(connection, last)
            resolve_revisits(connection, last, guess=False)
            count_added(connection, last)

    def remove_files(self, files: Sequence[KnownFile]) -> int:
        """Forget files, and return how many captures went with them."""
        if not files:
            return 0
        chosen = f"({', '.join(str(file.id) for file in files)})"
        theirs = f"(SELECT id FROM captures WHERE file IN {chosen})"
        with self._connection as connection:
            count = connection.execute(f"INSERT INTO removed (capture) SELECT id FROM {theirs}").rowcount
            connection.execute(f"DELETE FROM files WHERE id IN {chosen}")
            if count:
                # A revisit has its original's digest, by which it can be found.
                connection.execute(
                    "UPDATE captures INDEXED BY revisits_by_digest SET original_id = NULL"
                    f" WHERE kind = 'revisit' AND original_id IN {theirs}"
                    f" AND digest IN (SELECT digest FROM captures WHERE file IN {chosen})"
                )
                connection.execute(f"DELETE FROM referrals WHERE capture IN {theirs}")
                delete_counted(connection, f"file IN {chosen}")
            for table in SIDE_TABLES:
                connection.execute(f"DELETE FROM {table} WHERE file IN {chosen}")
        return count

    def outdated_files(self) -> set[int]:
        """The IDs of the files that were read for an older format of the index."""
        return {file for (file,) in self._connection.execute("SELECT file FROM outdated")}

    def complete_outdated(self, file: KnownFile, haul: Haul) -> bool:
        """Add what the older format lacked, given all that the file holds.

        False, and nothing is changed, if its captures were read differently then, or any were skipped.
        """
        with self._connection as connection:
            stored = connection.execute(
                "SELECT id, offset, iif(capture, r.digest, status || ' ' || media_type)"
                " FROM captures LEFT JOIN referrals r ON capture = id WHERE file = ? ORDER BY offset",
                [file.id],
            ).fetchall()
            found = [
                (each.offset, each.referral.digest if each.referral else f"{each.status} {each.media_type}")
                for each in haul.entries
            ]
            is_damaged = connection.execute("SELECT 1 FROM damage WHERE file = ?", [file.id]).fetchone()
            if is_damaged or found != [row[1:] for row in stored]:
                return False
            for (capture, *_), entry in zip(stored, haul.entries, strict=True):
                if entry.interstitial:
                    mark_indexed(connection, capture, entry.interstitial)
            add_spans(connection, file.id, file.source, haul.span_starts)
            apply_marks(connection, file.id, haul.marks, self._last_id())
            connection.execute("DELETE FROM outdated WHERE file = ?", [file.id])
        return True

    def finish(self) -> int:
        """Settle what depends on all the files. Returns how many revisits still have no original."""
        with self._connection as connection:
            assign_runs(connection)
            if connection.execute(f"SELECT 1 FROM overall WHERE resolved_at IS NOT {_CHANGES}").fetchone():
                for revisit, is_page in resolve_revisits(connection):
                    count_as_page(connection, revisit, is_page)
                connection.execute(f"UPDATE overall SET waiting = {_WAITING}, resolved_at = {_CHANGES}")
            return int(connection.execute("SELECT waiting FROM overall").fetchone()[0])

    def forget_unread_damage(self, file: KnownFile) -> None:
        """A file that was cut short may have been completed since."""
        with self._connection as connection:
            connection.execute("DELETE FROM damage WHERE file = ? AND offset >= ?", (file.id, file.read_to))

    def damage_counts(self) -> dict[str, int]:
        """The number of damaged records in each file that has any."""
        query = "SELECT source, count(*) FROM damage JOIN files ON id = file GROUP BY file"
        return {os.fsdecode(source): count for source, count in self._connection.execute(query)}

    def _last_id(self) -> int:
        query = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'captures'"
        return int(self._connection.execute(query).fetchone()[0])

    def _add_captures(self, file: KnownFile, numbered: list[tuple[int, Entry]]) -> None:
        for first in range(0, len(numbered), _ROWS_A_STATEMENT):
            rows = numbered[first : first + _ROWS_A_STATEMENT]
            values: list[object] = []
            for id, entry in rows:
                values += id, file.id, entry.method or "GET"
                values += _VALUES_OF(entry)
            self._connection.execute(_INSERT + ", ".join([_ROW] * len(rows)), values)

    def _add_side_rows(self, file: KnownFile, haul: Haul) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO damage VALUES (?, ?, ?, ?)",
            [(file.id, damage.offset, damage.length, damage.reason) for damage in haul.damage],
        )
        self._connection.executemany(
            "INSERT INTO segments VALUES (?, ?, ?, ?, ?)", [(*segment, file.id) for segment in haul.segments]
        )
        self._connection.execute(
            "INSERT INTO attendants VALUES (?, ?)"
            " ON CONFLICT (file) DO UPDATE SET records = records + excluded.records",
            (file.id, haul.attendants),
        )


def _stored(name: str) -> str | bytes:
    """A file name on an old disk may not be valid Unicode, and SQLite's text must be."""
    return name if name.isprintable() else os.fsencode(name)
