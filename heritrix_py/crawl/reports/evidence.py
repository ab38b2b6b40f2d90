"""Reads what a run left behind: its frontier, and the outlinks in its metadata records."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.jobs import Run
from heritrix_py.warc.reader import read_block
from heritrix_py.warc.records import BrokenRecord

# Conditions on a row of the frontier's `urls` table.
LAST_HOP = "substr(rtrim(hops, 'R'), -1)"
IS_CAPTURED = f"state = {State.CAPTURED:d}"
IS_FAILED = f"state = {State.FAILED:d}"
IS_GOOD = f"{IS_CAPTURED} AND status BETWEEN 200 AND 299"
IS_PAGE = (
    f"{IS_GOOD} AND media_type IN ('text/html', 'application/xhtml+xml')"
    f" AND {LAST_HOP} NOT IN ('E', 'X', 'P')"
)
MAY_LINK = (
    f"{IS_GOOD} AND metadata_offset IS NOT NULL AND (media_type LIKE '%ml' OR media_type = 'text/css'"
    " OR media_type LIKE '%script%')"
)
IS_NAMED = f"{LAST_HOP} NOT IN ('X', 'I', 'P')"
"""A page or the operator named the URL. A wrong guess of the crawler's own is nobody's fault."""


class Evidence(FrontierView):
    """A run as last committed. Only temporary tables are written, which SQLite keeps on disk."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.frontier_path)
        self.connection.execute("PRAGMA cache_size = -49152")
        self.run = run
        self.unreadable = 0
        """How many metadata records `metadata` could not read."""

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.connection.execute(query, values).fetchall()

    def count(self, condition: str) -> int:
        """How many URLs meet an SQL condition."""
        return int(self.rows(f"SELECT count(*) FROM urls WHERE {condition}")[0][0])

    def metadata(self) -> Iterator[tuple[int, str, str]]:
        """The ID, URL and metadata block of each capture that may have outlinks, in the order found."""
        rows = self.connection.execute(
            f"SELECT id, url, filename, metadata_offset FROM urls WHERE {MAY_LINK} ORDER BY id"
        )
        for filename, group in groupby(rows, lambda row: row[2]):
            path = self.run.warcs_dir / filename
            for number, url, _, offset in group:
                try:
                    block = b"".join(read_block(path, offset))
                except (OSError, BrokenRecord):
                    self.unreadable += 1
                else:
                    yield number, url, block.decode(errors="replace")
