"""Finding the original of each revisit, by whatever the tool that wrote it chose to say."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from heritrix_py.archive.database import HAS_PAYLOAD
from heritrix_py.archive.totals import IS_PAGE

_BATCH = 5000
_ORIGINAL = "SELECT coalesce(original_id, id) FROM captures WHERE "
_BY_DIGEST = "kind != 'revisit' AND digest = :digest AND truncated IS NULL"
_EARLIER = f"key = :key AND timestamp <= :timestamp AND status = 200 AND method = 'GET' AND {HAS_PAYLOAD}"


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

    A `304` that names no original is given the latest earlier capture of its URL. That is a `guess`,
    to be made only when no file is left to read, since a later one may hold a better answer.
    Returns the revisits that turn out to be pages, or not to be, each with which of the two.
    """
    turned = []
    while waiting := _waiting(connection, after):
        for revisit in waiting:
            if original := _find_original(connection, revisit, guess):
                is_page = _join(connection, revisit.id, original)
                if is_page != revisit.is_page:
                    turned.append((revisit.id, is_page))
        after = waiting[-1].id
    return turned


def _waiting(connection: sqlite3.Connection, after: int) -> list[_Revisit]:
    rows = connection.execute(
        f"""SELECT id, c.key, variant, c.timestamp, digest, etag,
               not_modified, r.record_id, coalesce(r.key, c.key), r.timestamp, {IS_PAGE}
           FROM captures c INDEXED BY waiting_revisits JOIN referrals r ON capture = id
           WHERE kind = 'revisit' AND original_id IS NULL AND id > ? ORDER BY id LIMIT ?""",
        (after, _BATCH),
    )
    return [_Revisit(*row) for row in rows]


def _find_original(connection: sqlite3.Connection, revisit: _Revisit, guess: bool) -> int | None:
    values = revisit._asdict()
    for condition in _conditions(revisit, guess):
        if row := connection.execute(f"{_ORIGINAL}{condition} LIMIT 1", values).fetchone():
            return int(row[0])
    return None


def _conditions(revisit: _Revisit, guess: bool) -> Iterator[str]:
    """The ways to find an original, the surest first."""
    if revisit.record_id:
        yield f"record_id = :record_id AND {HAS_PAYLOAD}"
    if revisit.original_timestamp:
        at_that_time = f"key = :original_key AND timestamp = :original_timestamp AND {HAS_PAYLOAD}"
        yield f"{at_that_time} AND digest = :digest"
        # The digests may differ in algorithm. A redirect can share the key and the second.
        yield (
            f"{at_that_time} AND redirect IS NULL"
            " AND (:not_modified OR substr(digest, 1, 5) != substr(:digest, 1, 5))"
            " ORDER BY variant != :variant"
        )
    if not revisit.not_modified:
        yield f"{_BY_DIGEST} AND key = :original_key"
        yield _BY_DIGEST
    elif guess and not (revisit.record_id or revisit.original_timestamp):
        same_entity = "(etag IS NULL OR :etag IS NULL OR ltrim(etag, 'W/') = ltrim(:etag, 'W/'))"
        yield f"{_EARLIER} AND variant = :variant AND {same_entity} ORDER BY timestamp DESC"


def _join(connection: sqlite3.Connection, revisit: int, original: int) -> bool:
    """Whether it is a page now. One without headers of its own has status 0, and takes the original's."""
    connection.execute(
        """UPDATE captures AS r SET original_id = o.id, digest = o.digest,
               media_type = iif(r.status = 0 OR o.key = r.key OR r.media_type = '',
                                o.media_type, r.media_type),
               redirect = iif(r.status = 0, o.redirect, r.redirect),
               etag = iif(r.status = 0, coalesce(r.etag, o.etag), r.etag),
               last_modified = iif(r.status = 0, coalesce(r.last_modified, o.last_modified), r.last_modified),
               status = iif(r.status = 0, o.status, r.status),
               truncated = o.truncated
           FROM captures AS o WHERE o.id = ? AND r.id = ?""",
        (original, revisit),
    )
    return bool(connection.execute(f"SELECT {IS_PAGE} FROM captures WHERE id = ?", [revisit]).fetchone()[0])
