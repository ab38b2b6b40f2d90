"""The frontier as a whole: its tables, the facts about the run, and its one transaction."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from heritrix_py.crawl.frontier.origins import Origins
from heritrix_py.crawl.frontier.schema import connect
from heritrix_py.crawl.frontier.urls import Urls


class Frontier:
    """A run's state. Only the engine's thread uses it, and nothing lasts until `commit`."""

    def __init__(self, path: Path) -> None:
        self._connection = connect(path)
        self.urls = Urls(self._connection)
        self.origins = Origins(self._connection)

    def fact(self, name: str, default: Any = None) -> Any:
        """A value that `set_fact` stored."""
        row = self._connection.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_fact(self, name: str, value: object) -> None:
        self._connection.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def accounted(self) -> dict[str, int]:
        """For each WARC, the offset before which every record's outcome is in the frontier."""
        return dict(self._connection.execute("SELECT filename, accounted_to FROM warcs").fetchall())

    def account(self, offsets: Mapping[str, int]) -> None:
        self._connection.executemany("INSERT OR REPLACE INTO warcs VALUES (?, ?)", offsets.items())

    def commit(self) -> None:
        self._connection.commit()

    def close(self) -> None:
        """Close the file, dropping whatever was not committed."""
        self._connection.close()
