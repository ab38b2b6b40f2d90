"""What every reading of the capture index needs: this thread's connection, and rows made into captures."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from heritrix_py.archive.blocks import BlockList
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.connections import Connection
from heritrix_py.archive.database import FORMAT, database_path
from heritrix_py.archive.interstitials import INTERSTITIAL_OF_CAPTURE
from heritrix_py.archive.runs import RUN_OF_CAPTURE
from heritrix_py.storage.database import DatabaseDamaged

SELECT = f"""SELECT captures.id, key, url, timestamp, kind, status, media_type, digest, path, offset, length,
    record_id, date, truncated, redirect, method, request_offset, original_id, etag, last_modified, source,
    {RUN_OF_CAPTURE}, {INTERSTITIAL_OF_CAPTURE}
    FROM captures CROSS JOIN files ON files.id = file WHERE """
SELECT_PAST_BLOCKS = SELECT.replace("FROM captures", "FROM main.captures AS captures")
_PATH_COLUMN, _SOURCE_COLUMN = 8, 20


class CaptureRows:
    """The base of `CaptureIndex`, and of its parts."""

    def __init__(self, collection: Collection, with_blocked: bool = False) -> None:
        self._collection = collection
        self._enforces_blocks = not with_blocked
        self._local = threading.local()
        self._locate = lru_cache(maxsize=4096)(partial(_locate, collection))

    @property
    def identity(self) -> str:
        """Changes when the index is made anew, which gives its captures other IDs."""
        return str(self._rows("SELECT value FROM identity")[0][0])

    @property
    def blocks(self) -> BlockList:
        """The blocks in force now."""
        return self._connection().blocks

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
            connection = self._local.connection = Connection(self._collection, self._enforces_blocks)
        return connection


def _locate(collection: Collection, name: str | bytes | None) -> Path:
    if name is None:
        raise DatabaseDamaged.at(database_path(collection), "a file has no name", FORMAT.remedy)
    return collection.root / os.fsdecode(name)
