"""The captures that gave no text, and a running count of them by reason."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_ALL = """SELECT captures.id AS id, urls.url, timestamp, reason, 0 AS is_unread
    FROM captures JOIN payloads ON payloads.id = payload JOIN urls ON urls.id = payloads.url
    WHERE captures.version IS NULL
    UNION ALL SELECT id, url, timestamp, reason, 1 FROM waiting"""
_COUNTED = f"SELECT reason, count(*) FROM ({_ALL}) GROUP BY 1"
_ONE_MORE = "ON CONFLICT (reason) DO UPDATE SET captures = captures + 1"
_SCHEMA = f"""
CREATE TABLE reasons (reason TEXT PRIMARY KEY, captures INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO reasons {_COUNTED};
CREATE TRIGGER textless_added AFTER INSERT ON captures WHEN new.version IS NULL BEGIN
    INSERT INTO reasons SELECT reason, 1 FROM payloads WHERE id = new.payload {_ONE_MORE}; END;
CREATE TRIGGER textless_removed AFTER DELETE ON captures WHEN old.version IS NULL BEGIN
    UPDATE reasons SET captures = captures - 1
    WHERE reason = (SELECT reason FROM payloads WHERE id = old.payload); END;
CREATE TRIGGER waiting_added AFTER INSERT ON waiting BEGIN
    INSERT INTO reasons VALUES (new.reason, 1) {_ONE_MORE}; END;
CREATE TRIGGER waiting_removed AFTER DELETE ON waiting BEGIN
    UPDATE reasons SET captures = captures - 1 WHERE reason = old.reason; END;
"""
_IDS_AT_ONCE = 500


class TextlessCapture(NamedTuple):
    """It is not searchable though it might have been. `is_unread` says that a later build tries again."""

    id: int
    url: str
    timestamp: str
    reason: str
    is_unread: bool


def keep_count(database: sqlite3.Connection) -> None:
    """Have a writer's connection keep the count, which a catalog before format 3 lacks."""
    # Without this, a row that REPLACE takes away would stay counted.
    database.execute("PRAGMA recursive_triggers = ON")
    if not _has_count(database):
        database.executescript(f"BEGIN; {_SCHEMA} COMMIT")


def textless_captures(database: sqlite3.Connection) -> Iterator[TextlessCapture]:
    for capture, url, timestamp, reason, is_unread in database.execute(_ALL):
        yield TextlessCapture(capture, url, timestamp, reason, bool(is_unread))


def count_reasons(database: sqlite3.Connection, hidden: frozenset[int]) -> dict[str, int]:
    """How many captures have each reason, the commonest first, apart from the `hidden` ones."""
    rows = database.execute("SELECT * FROM reasons" if _has_count(database) else _COUNTED)
    counts = Counter[str](dict(rows))
    ids = sorted(hidden)
    for start in range(0, len(ids), _IDS_AT_ONCE):
        some = ", ".join(map(str, ids[start : start + _IDS_AT_ONCE]))
        counts.subtract(
            row[0] for row in database.execute(f"SELECT reason FROM ({_ALL}) WHERE id IN ({some})")
        )
    return dict(sorted((+counts).items(), key=lambda pair: (-pair[1], pair[0])))


def _has_count(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_master WHERE name = 'reasons'").fetchone() is not None
