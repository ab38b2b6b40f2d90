"""A reader's connection to the capture index. This is the one place where blocks are enforced.

While any block is in force, temporary views named `captures`, `sites` and `months` stand in front of the
tables, so no query can forget to ask. Only a query that says `main.captures` sees past them.
"""

import weakref
from pathlib import Path
from typing import Any

from heritrix_py.archive.blocks import BlockKind, BlockList, blocks_path, read_blocks
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import (
    SOURCE_OF_CONVERSION,
    database_path,
    open_empty,
    open_for_reading,
    variant_of,
)
from heritrix_py.archive.totals import IS_PAGE
from heritrix_py.web.surt import surt_host
from heritrix_py.web.urls import host_of

Stamp = tuple[int, int] | None

_MOST_REMEMBERED = 1000

_HIDE = "INSERT OR IGNORE INTO hidden SELECT id FROM main.captures WHERE +timestamp BETWEEN ? AND ?"
_HIDE_CONVERSIONS = """INSERT OR IGNORE INTO hidden SELECT made.id
    FROM main.captures AS source CROSS JOIN main.captures AS made USING (key, timestamp, date)
    WHERE source.id IN hidden AND +made.file = +source.file
    AND source.kind IN ('response', 'revisit') AND made.kind = 'conversion'"""
_COUNT_SITES = """INSERT INTO hidden_sites
    SELECT site, count(*), sum(is_page), min(timestamp), max(timestamp) FROM hidden_captures GROUP BY 1"""
_COUNT_MONTHS = """INSERT INTO hidden_months
    SELECT substr(timestamp, 1, 6), count(*), sum(is_page) FROM hidden_captures GROUP BY 1"""
_REDUCE_SITES = """INSERT INTO reduced_sites
    SELECT site, s.captures - h.captures, s.pages - h.pages,
        iif(h.first > s.first, s.first, NULL), iif(h.last < s.last, s.last, NULL), entry
    FROM hidden_sites h CROSS JOIN main.sites s USING (site) WHERE s.captures > h.captures"""
# A site's next capture in time is usually near. It is sought among no more than the site itself has.
_NEXT_IN_TIME = """SELECT timestamp FROM (
        SELECT id, site, timestamp FROM main.captures WHERE timestamp {} ORDER BY timestamp {} LIMIT :captures
    ) WHERE site = :site AND id NOT IN hidden LIMIT 1"""
_FIND_NEAR_DATES = f"""UPDATE reduced_sites SET
    first = ifnull(first, ({_NEXT_IN_TIME.format(">= :first", "ASC")})),
    last = ifnull(last, ({_NEXT_IN_TIME.format("<= :last", "DESC")})) WHERE site = :site"""
_UNDATED = """SELECT site, s.captures, s.first, s.last
    FROM reduced_sites r CROSS JOIN main.sites s USING (site) WHERE r.first IS NULL OR r.last IS NULL"""
# A site's keys go on from its host with ")" or ":".
_FIND_DATES = """UPDATE reduced_sites SET (first, last) = (
    SELECT min(timestamp), max(timestamp) FROM main.captures
    WHERE site = :site AND id NOT IN hidden AND (key >= :host || ')' AND key < :host || '*'
        OR key >= :host || ':' AND key < :host || ';')
) WHERE site = :site"""
_VIEWS = f"""
PRAGMA query_only = OFF;
CREATE TEMP VIEW captures AS SELECT * FROM main.captures WHERE NOT is_blocked(key, timestamp, digest)
    AND (kind != 'conversion'
        OR NOT EXISTS ({SOURCE_OF_CONVERSION} AND is_blocked(source.key, source.timestamp, source.digest)));
CREATE TEMP TABLE hidden (id INTEGER PRIMARY KEY);
CREATE TEMP VIEW hidden_captures AS
    SELECT site, timestamp, {IS_PAGE} AS is_page
    FROM hidden CROSS JOIN main.captures USING (id) WHERE site != '';
CREATE TEMP TABLE hidden_sites (site TEXT PRIMARY KEY, captures, pages, first, last);
CREATE TEMP TABLE hidden_months (month TEXT PRIMARY KEY, captures, pages);
-- What is left of the sites that blocks hide only in part.
CREATE TEMP TABLE reduced_sites (
    site TEXT PRIMARY KEY, captures INTEGER, pages INTEGER, first TEXT, last TEXT, entry INTEGER
);
-- As a union, so that a query can still read the other sites in the order of an index.
CREATE TEMP VIEW sites AS SELECT * FROM main.sites WHERE site NOT IN (SELECT site FROM hidden_sites)
    UNION ALL SELECT * FROM reduced_sites;
CREATE TEMP VIEW months AS
    SELECT month, m.captures - ifnull(h.captures, 0) AS captures, m.pages - ifnull(h.pages, 0) AS pages
    FROM main.months m LEFT JOIN hidden_months h USING (month) WHERE m.captures > ifnull(h.captures, 0);
"""


class Connection:
    """For one thread. It is good for as long as `is_current` says."""

    def __init__(self, collection: Collection, enforces_blocks: bool) -> None:
        self._database_path = database_path(collection)
        self._blocks_path = blocks_path(collection) if enforces_blocks else None
        self._stamps = self._current_stamps()
        self.blocks = BlockList(read_blocks(collection) if enforces_blocks else ())
        self._counted_at: int | None = None
        self._remembered_at: int | None = None
        self._remembered: dict[tuple[Any, ...], list[Any]] = {}
        self.sql = open_for_reading(self._database_path) if self._stamps[0] else open_empty()
        weakref.finalize(self, self.sql.close).atexit = False
        self.sql.create_function("variant_of", 1, variant_of, deterministic=True)
        if self.blocks.blocks:
            covering = self.blocks.covering
            self.sql.create_function("is_blocked", 3, lambda *capture: covering(*capture) is not None)
            self.sql.executescript(_VIEWS)

    def is_current(self) -> bool:
        """False once the database has been made anew, or the blocks have changed."""
        return self._stamps == self._current_stamps() and not self.sql.is_outdated()

    def remembered(self, query: str, *values: str | int) -> list[Any]:
        """A query's few rows, which are kept until the index changes. Don't change the list."""
        version = self.sql.execute("PRAGMA main.data_version").fetchone()[0]
        if version != self._remembered_at or len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered_at, self._remembered = version, {}
        if (key := (query, *values)) not in self._remembered:
            self._remembered[key] = self.sql.execute(query, values).fetchall()
        return self._remembered[key]

    def count_hidden(self) -> None:
        """Bring the table `hidden`, and with it the views of totals, up to date with the captures."""
        version = self.sql.execute("PRAGMA main.data_version").fetchone()[0] if self.blocks.blocks else None
        if version == self._counted_at:
            return
        with self.sql as sql:
            for table in ("hidden", "hidden_sites", "hidden_months", "reduced_sites"):
                sql.execute(f"DELETE FROM {table}")
            for block in self.blocks.blocks:
                # Only these cover less than their ranges, and a call for each of a site's captures is slow.
                fitting = " AND is_blocked(key, timestamp, digest)" if block.has_query else ""
                for keys in block.key_ranges():
                    sql.execute(f"{_HIDE} AND key BETWEEN ? AND ?{fitting}", [*block.period, *keys])
                if block.kind is BlockKind.DIGEST:
                    # Originals and revisits each have an index of their own.
                    for kind in ("kind != 'revisit'", "kind = 'revisit'"):
                        sql.execute(f"{_HIDE} AND digest = ? AND {kind}", [*block.period, block.value])
            # A conversion has its source's key and time, so only a block by digest can miss it.
            if any(block.kind is BlockKind.DIGEST for block in self.blocks.blocks):
                sql.execute(_HIDE_CONVERSIONS)
            for statement in (_COUNT_SITES, _COUNT_MONTHS, _REDUCE_SITES):
                sql.execute(statement)
            for search in (_FIND_NEAR_DATES, _FIND_DATES):
                for site, captures, first, last in sql.execute(_UNDATED).fetchall():
                    known = {"site": site, "captures": captures, "first": first, "last": last}
                    sql.execute(search, known | {"host": surt_host(host_of(f"http://{site}/"))})
        self._counted_at = version

    def _current_stamps(self) -> tuple[int | None, Stamp]:
        database = _stamp(self._database_path)
        return database and database[0], _stamp(self._blocks_path) if self._blocks_path else None


def _stamp(path: Path) -> Stamp:
    """The blocks' file only ever grows, so its size tells even where the time of change is coarse."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino or -1, status.st_size ^ status.st_mtime_ns
