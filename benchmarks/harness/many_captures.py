"""A collection whose capture index is filled directly, to any size, around a few captures that are real."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zlib import crc32

from benchmarks.harness.corpus import html_record
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import database_path, open_for_writing
from heritrix_py.archive.totals import count_afresh, origin_digest
from heritrix_py.warc.writer import PackedRecord, WarcWriter
from indexer import build_index

SITE = "http://site1.test"
"""The largest. Its pages under /docs/ are real, and so is the latest capture of its /news."""
PAGE = f"{SITE}/docs/7.html"
HISTORY = f"{SITE}/docs/history.html"
NEWS = f"{SITE}/news"
VERSIONS = 150
ISOLATED_HOST = f"20260101000000-{origin_digest(SITE)}.archive.localhost"

_REAL = datetime(2026, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _SECONDS = 1_420_070_400, 10 * 365 * 86_400
# A site's size goes by the inverse of its number, as on the web. Of a site's captures, one
# in twenty is of /news, and the others go round its pages about three times. One in five is a revisit.
_FILL = """
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :count),
placed AS (SELECT n, n * 2654435761 % 4294967291 AS mixed FROM numbers),
sited AS (SELECT n, mixed, site_at(mixed % 100003 / 100003.0) AS number FROM placed LIMIT -1 OFFSET 0),
named AS (
    SELECT n, mixed, 'site' || number AS name, :first + n * :seconds / :count AS second,
        iif(n % 20 = 7, '/news', printf('/part%d/%d.html', n % 10, mixed / 7 % (1 + :count / 300 / number)))
            AS path
    FROM sited LIMIT -1 OFFSET 0)
INSERT INTO captures (key, variant, site, url, timestamp, kind, status, media_type, digest, file, offset,
    length, record_id, date, method, original_id)
SELECT 'test,' || name || ')' || path, crc32(name || '.test' || path), name || '.test',
    'http://' || name || '.test' || path, strftime('%Y%m%d%H%M%S', second, 'unixepoch'),
    iif(n % 5 = 4, 'revisit', 'response'), iif(n % 50 = 1, 404, 200), 'text/html',
    printf('sha1:%032X', (n - (n % 5 = 4)) * 2654435761 % 4294967291), 1, n * 9000, 9000,
    printf('<urn:uuid:%08x-0000-4000-8000-%012x>', mixed, n),
    strftime('%Y-%m-%dT%H:%M:%SZ', second, 'unixepoch'), 'GET', iif(n % 5 = 4, :last_id + n, NULL)
FROM named"""


def collection_of(folder: Path, count: int) -> Collection:
    """So many captures from ten years, and a site for every hundred. The real ones are later, and indexed."""
    collection = Collection.create(folder)
    with WarcWriter(collection.warcs_dir, "real", [("software", "heritrix-py benchmarks")]) as writer:
        real = len(writer.append(list(_real_records())))
    build_index(folder, workers=1)
    with closing(open_for_writing(database_path(collection))) as connection, connection:
        _fill(connection, count - real, real)
    return collection


def _real_records() -> Iterator[PackedRecord]:
    text = "".join(f'<p>Paragraph {n} links to <a href="/docs/{n}.html">a page</a>.' for n in range(30))
    urls = [f"http://site{n}.test/" for n in range(1, 21)] + [f"{SITE}/docs/{n}.html" for n in range(30)]
    for url in (*urls, NEWS):
        yield html_record(url, f"<title>{url}</title>{text}".encode(), _REAL)
    for day in range(VERSIONS):
        yield html_record(HISTORY, f"<p>Edition {day // 10}{text}".encode(), _REAL + timedelta(days=day))


def _fill(connection: sqlite3.Connection, count: int, last_id: int) -> None:
    """The indexes are made afterwards, which is many times quicker."""
    sites = max(20, count // 100)
    connection.create_function("site_at", 1, lambda place: int(sites**place))
    connection.create_function("crc32", 1, lambda address: crc32(address.encode()))
    indexes = connection.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = 'captures'"
    ).fetchall()
    connection.execute("PRAGMA journal_mode = OFF")
    for name, _ in indexes:
        connection.execute(f"DROP INDEX {name}")
    connection.execute(
        _FILL, {"count": count, "first": _FIRST_SECOND, "seconds": _SECONDS, "last_id": last_id}
    )
    for _, statement in indexes:
        connection.execute(statement)
    count_afresh(connection)
    connection.commit()
    connection.execute("PRAGMA journal_mode = WAL")
