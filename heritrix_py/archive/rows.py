"""What every reading of the capture index needs: this thread's connection, and rows made into captures."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from heritrix_py.archive.access import WITHHELD, AccessPolicy
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.connections import Connection
from heritrix_py.archive.database import FORMAT, database_path
from heritrix_py.archive.interstitials import INTERSTITIAL_OF_CAPTURE
from heritrix_py.archive.runs import RUN_OF_CAPTURE
from heritrix_py.storage.database import DatabaseDamaged
from heritrix_py.web.surt import LAST_CHARACTER, surt_key
from heritrix_py.web.urls import resolve

SELECT = f"""SELECT captures.id, key, url, timestamp, kind, status, media_type, digest, path, offset, length,
    record_id, date, truncated, redirect, method, request_offset, original_id, etag, last_modified, source,
    {RUN_OF_CAPTURE}, {INTERSTITIAL_OF_CAPTURE}
    FROM captures CROSS JOIN files ON files.id = file WHERE """
SELECT_PAST_BLOCKS = SELECT.replace("FROM captures", "FROM main.captures AS captures")
_TIMESTAMP_COLUMN, _PATH_COLUMN, _REDIRECT_COLUMN, _SOURCE_COLUMN = 3, 8, 14, 20
_HELD_AND_SHOWN = """SELECT EXISTS (SELECT 1 FROM main.captures WHERE key BETWEEN ? AND ?),
    EXISTS (SELECT 1 FROM captures WHERE key BETWEEN ? AND ?)"""


class CaptureRows:
    """The base of `CaptureIndex`, and of its parts."""

    def __init__(self, collection: Collection, with_blocked: bool = False) -> None:
        self.collection = collection
        self._enforces_blocks = not with_blocked
        self._local = threading.local()
        self._locate = lru_cache(maxsize=4096)(partial(_locate, collection))

    @property
    def identity(self) -> str:
        """Changes when the index is made anew, which gives its captures other IDs."""
        return str(self._rows("SELECT value FROM identity")[0][0])

    @property
    def policy(self) -> AccessPolicy:
        """The one in force now."""
        return self._connection().policy

    def hides_address(self, url: str, timestamp: str | None = None) -> bool:
        """Whether a URL may not be named: all its captures are hidden, or it has none and a rule covers it.

        `timestamp` is when it was met, for the rules that hold for a period.
        """
        if not (policy := self.policy).in_force:
            return False
        key = surt_key(url)
        is_held, is_shown = self._rows(_HELD_AND_SHOWN, [key, key] * 2)[0]
        return not is_shown if is_held else policy.covers(url) or policy.covers(url, timestamp)

    def hides_site(self, origin: str) -> bool:
        """The same for a host and port, given as a URL without a path."""
        if not (policy := self.policy).in_force or not (root := resolve(origin)):
            return False
        key = surt_key(root)
        is_held, is_shown = self._rows(_HELD_AND_SHOWN, [key, key + LAST_CHARACTER] * 2)[0]
        return not is_shown if is_held else policy.covers_site(root)

    def get(self, capture_id: int) -> Capture | None:
        return self._one("captures.id = ?", [capture_id])

    def close(self) -> None:
        """Let go of the file now, and not when the object is collected. Using it again reopens it."""
        self._local = threading.local()

    def _one(self, condition: str, values: Sequence[Any]) -> Capture | None:
        found = self._select(f"{condition} LIMIT 1", values)
        return found[0] if found else None

    def _select(self, condition: str, values: Sequence[Any], select: str = SELECT) -> list[Capture]:
        captures = []
        for row in self._rows(select + condition, values):
            fields = list(row)
            fields[_PATH_COLUMN] = self._locate(fields[_PATH_COLUMN])
            fields[_SOURCE_COLUMN] = self._locate(fields[_SOURCE_COLUMN])
            if (target := fields[_REDIRECT_COLUMN]) and self.hides_address(target, fields[_TIMESTAMP_COLUMN]):
                fields[_REDIRECT_COLUMN] = WITHHELD
            captures.append(Capture(*fields))
        return captures

    def _rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._connection().sql.execute(query, values).fetchall()

    def _totals(self, query: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        """Rows from the running totals, less what is blocked."""
        connection = self._connection()
        connection.count_hidden()
        return connection.sql.execute(query, values).fetchall()

    def _connection(self) -> Connection:
        connection: Connection | None = getattr(self._local, "connection", None)
        if connection is None or not connection.is_current():
            connection = self._local.connection = Connection(self.collection, self._enforces_blocks)
        return connection


def _locate(collection: Collection, name: str | bytes | None) -> Path:
    if name is None:
        raise DatabaseDamaged.at(database_path(collection), "a file has no name", FORMAT.remedy)
    return collection.root / os.fsdecode(name)
