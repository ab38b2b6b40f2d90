"""The tables that a focused crawl adds to its frontier. Any run may ask whether it has them."""

import sqlite3

from heritrix_py.errors import HeritrixError

FORMAT_VERSION = 1
_TABLES = (
    "topic_links (url TEXT NOT NULL UNIQUE, relevance REAL, evidence TEXT NOT NULL)",
    "topic_notes (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID",
)


def has_topic(connection: sqlite3.Connection) -> bool:
    """Whether a frontier is a focused crawl's. Raises `HeritrixError` if a newer version made it one."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'topic_notes'").fetchone():
        return False
    row = connection.execute(
        "SELECT value FROM topic_notes WHERE kind = 'run' AND name = 'format'"
    ).fetchone()
    if row and int(row[0]) > FORMAT_VERSION:
        raise HeritrixError(
            "This run's topic was saved by a newer heritrix-py. Upgrade, or start another with crawl --new."
        )
    return True


def make_tables(connection: sqlite3.Connection) -> None:
    if not has_topic(connection):
        for table in _TABLES:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
