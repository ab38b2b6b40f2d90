"""`state/watch.sqlite`: what each watch has seen, and the outbox.

They share a file so that one transaction both takes note of a run and queues its notices.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heritrix_py.archive.collection import Collection
from heritrix_py.storage.database import Format
from heritrix_py.storage.files import make_folder

_TABLES = """
CREATE TABLE IF NOT EXISTS watches (job TEXT PRIMARY KEY, memory TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS notices (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL,
    job TEXT NOT NULL,
    notice TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS notices_by_job ON notices (job);
CREATE TABLE IF NOT EXISTS deliveries (
    notice INTEGER NOT NULL REFERENCES notices,
    subscription TEXT NOT NULL,
    receiver TEXT NOT NULL,     -- a slow hash of the Apprise URL, never the URL
    is_done INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (notice, subscription, receiver)
);
CREATE INDEX IF NOT EXISTS undelivered ON deliveries (notice) WHERE NOT is_done;
"""
FORMAT = Format(
    version=1, tables=_TABLES, remedy="Restore it, or move it away to begin a new baseline.", has_wal=False
)


def database_path(collection: Collection) -> Path:
    return collection.state_dir / "watch.sqlite"


@contextmanager
def open_database(collection: Collection, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Changes last once the connection commits. A reader makes no file, and finds a missing one empty."""
    path = database_path(collection)
    if not read_only:
        make_folder(path.parent)
    with closing(FORMAT.read_or_empty(path) if read_only else FORMAT.open(path)) as connection:
        yield connection
