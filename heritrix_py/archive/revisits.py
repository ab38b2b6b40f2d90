"""Finding the original of each revisit, by whatever the tool that wrote it chose to say.

No revisit is joined to a payload that contradicts its digest, and the order of indexing doesn't matter.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heritrix_py.archive.database import HAS_PAYLOAD
from heritrix_py.archive.totals import IS_COUNTED_PAGE

_BATCH = 5000
_ORIGINAL = "SELECT coalesce(original_id, id) FROM captures WHERE "
_BY_DIGEST = "kind != 'revisit' AND digest = :digest AND truncated IS NULL"
# Digests of different algorithms say nothing about each other.
_AGREES = """(digest = :digest OR :digest = ''
    OR substr(digest, 1, instr(digest, ':')) != substr(:digest, 1, instr(:digest, ':')))"""
_PAGE = f"key = :original_key AND status = 200 AND method = 'GET' AND {HAS_PAYLOAD}"
_SAME_ENTITY = "(etag IS NULL OR :etag IS NULL OR ltrim(etag, 'W/') = ltrim(:etag, 'W/'))"
_GUESS = f"""{_PAGE} AND timestamp <= :timestamp AND variant = :variant AND {_SAME_ENTITY} AND {_AGREES}
    ORDER BY timestamp DESC, date DESC"""
_DOUBTFUL = """SELECT capture FROM (
        SELECT key, min(timestamp) AS earliest FROM captures WHERE id > :last AND status IN (0, 200)
        GROUP BY +key
    ) AS added CROSS JOIN guesses USING (key) WHERE timestamp >= earliest"""


class _Revisit(NamedTuple):
    id: int
    key: str
    variant: int
    timestamp: str
    digest: str
    etag: str | None
    not_modified: bool
    record_id: str | None
    original_key: str
    original_timestamp: str | None
    is_page: bool


def resolve_revisits(
    connection: sqlite3.Connection, after: int = 0, guess: bool = True
) -> list[tuple[int, bool]]:
    """Join the waiting revisits with IDs above `after` to their originals, where those are indexed.

    A `304` that names no original and no payload is given the latest earlier capture of its URL. That is a
    `guess`, to be made only when no file is left to read, since a later one may hold a better answer.
    Returns the revisits that turn out to be pages, or not to be, each with which of the two.
    """
    turned = []
    while waiting := _waiting(connection, after):
        for revisit in waiting:
            original = _first(connection, revisit, _conditions(revisit))
            if original is None and guess:
                original = _guess(connection, revisit)
            if original and (is_page := _join(connection, revisit, original)) != revisit.is_page:
                turned.append((revisit.id, is_page))
        after = waiting[-1].id
    return turned


def withdraw_guesses(connection: sqlite3.Connection, last: int) -> None:
    """Let the revisits wait again for which a capture with an ID above `last` may be a better guess."""
    if connection.execute("SELECT 1 FROM guesses").fetchone():
        doubtful = connection.execute(_DOUBTFUL, {"last": last}).fetchall()
        connection.executemany("UPDATE captures SET original_id = NULL WHERE id = ?", doubtful)
        connection.executemany("DELETE FROM guesses WHERE capture = ?", doubtful)
        connection.executemany("INSERT INTO removed (capture) VALUES (?)", doubtful)


def _waiting(connection: sqlite3.Connection, after: int) -> list[_Revisit]:
    rows = connection.execute(
        f"""SELECT id, c.key, variant, c.timestamp, r.digest, r.etag,
               not_modified, r.record_id, coalesce(r.key, c.key), r.timestamp, {IS_COUNTED_PAGE}
           FROM captures c INDEXED BY waiting_revisits JOIN referrals r ON capture = id
           WHERE kind = 'revisit' AND original_id IS NULL AND id > ? ORDER BY id LIMIT ?""",
        (after, _BATCH),
    )
    return [_Revisit(*row) for row in rows]


def _first(connection: sqlite3.Connection, revisit: _Revisit, conditions: Iterable[str]) -> int | None:
    values = revisit._asdict()
    for condition in conditions:
        if row := connection.execute(f"{_ORIGINAL}{condition} LIMIT 1", values).fetchone():
            return int(row[0])
    return None


def _conditions(revisit: _Revisit) -> Iterator[str]:
    """The ways to find an original, the surest first."""
    if revisit.record_id:
        yield f"record_id = :record_id AND {HAS_PAYLOAD} AND {_AGREES}"
    if revisit.original_timestamp:
        at_that_time = f"key = :original_key AND timestamp = :original_timestamp AND {HAS_PAYLOAD}"
        yield f"{at_that_time} AND digest = :digest"
        # A redirect can share the key and the second.
        yield f"{at_that_time} AND redirect IS NULL AND {_AGREES} ORDER BY variant != :variant"
    if revisit.digest:
        # A 304 takes its original's status, and stands for a 200.
        by_digest = _BY_DIGEST + " AND status = 200" * revisit.not_modified
        yield f"{by_digest} AND key = :original_key"
        yield by_digest


def _guess(connection: sqlite3.Connection, revisit: _Revisit) -> int | None:
    if not revisit.not_modified or revisit.record_id or revisit.original_timestamp:
        return None
    if original := _first(connection, revisit, [_GUESS]):
        connection.execute(
            "REPLACE INTO guesses SELECT id, ?, timestamp, file FROM captures WHERE id = ?",
            [revisit.original_key, revisit.id],
        )
    return original


def _join(connection: sqlite3.Connection, revisit: _Revisit, original: int) -> bool:
    """Whether it is a page now. A 304, and one without headers of its own, takes the original's status."""
    bare = "(r.status = 0 OR :not_modified)"
    connection.execute(
        f"""UPDATE captures AS r SET original_id = o.id, digest = o.digest,
               media_type = iif({bare} OR o.key = r.key OR r.media_type = '', o.media_type, r.media_type),
               redirect = iif({bare}, o.redirect, r.redirect),
               etag = iif({bare}, coalesce(:etag, o.etag), r.etag),
               last_modified = iif({bare}, coalesce(r.last_modified, o.last_modified), r.last_modified),
               status = iif({bare}, o.status, r.status),
               truncated = o.truncated
           FROM captures AS o WHERE o.id = :original AND r.id = :id""",
        {"original": original, "id": revisit.id, "not_modified": revisit.not_modified, "etag": revisit.etag},
    )
    return bool(
        connection.execute(f"SELECT {IS_COUNTED_PAGE} FROM captures WHERE id = ?", [revisit.id]).fetchone()[0]
    )
