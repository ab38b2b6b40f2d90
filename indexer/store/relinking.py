"""Captures that repeat a version's text with other links. A version has the links of its latest capture."""

import sqlite3
from itertools import groupby
from operator import itemgetter

from indexer.attributes.table import Attributes
from indexer.store.packs import TextLocation

SCHEMA = """
-- Payloads whose anchors are not those stored with their version's text, and the captures of those payloads.
CREATE TABLE IF NOT EXISTS other_links (
    payload INTEGER PRIMARY KEY, version INTEGER NOT NULL, pack TEXT NOT NULL, offset INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS relinked_captures (
    version INTEGER, capture INTEGER, payload INTEGER NOT NULL, PRIMARY KEY (version, capture)) WITHOUT ROWID;
-- The versions for which the link graph took such a payload's anchors.
CREATE TABLE IF NOT EXISTS chosen_links (version INTEGER PRIMARY KEY, payload INTEGER NOT NULL);
"""


class Relinking:
    """Works in the catalog writer's transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_payload(self, payload: int, version: int, anchors: TextLocation) -> None:
        self._database.execute("INSERT INTO other_links VALUES (?, ?, ?, ?)", (payload, version, *anchors))

    def add_capture(self, capture: int, payload: int, version: int) -> None:
        self._database.execute("REPLACE INTO relinked_captures VALUES (?, ?, ?)", (version, capture, payload))

    def choose(self, attributes: Attributes) -> None:
        """Give each version the links of its latest capture."""
        rows = self._database.execute("SELECT version, capture, payload FROM relinked_captures ORDER BY 1")
        for version, relinked in groupby(rows, itemgetter(0)):
            _, latest = max(attributes.log.of(version), default=(0, None))
            payload = next((payload for _, capture, payload in relinked if capture == latest), None)
            if payload is None:
                self._database.execute("DELETE FROM chosen_links WHERE version = ?", (version,))
            else:
                self._database.execute(
                    "INSERT INTO chosen_links VALUES (?, ?)"
                    " ON CONFLICT (version) DO UPDATE SET payload = excluded.payload"
                    " WHERE payload != excluded.payload",
                    (version, payload),
                )

    def remove_orphans(self) -> None:
        for table in ("other_links", "relinked_captures", "chosen_links"):
            self._database.execute(f"DELETE FROM {table} WHERE version IN orphans")
