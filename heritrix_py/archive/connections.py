"""A reader's connection to the capture index. This is the one place where the access policy is enforced.

While any rule is in force, temporary views named `captures`, `sites` and `months` stand in front of the
tables, so no query can forget to ask. Only a query that says `main.captures` sees past them.
"""

import weakref
from typing import Any

from heritrix_py.archive.access import AccessPolicy, file_stamp, policy_watch
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import (
    SOURCE_OF_CONVERSION,
    database_path,
    open_empty,
    open_for_reading,
    variant_of,
)
from heritrix_py.archive.totals import IS_COUNTED_PAGE
from heritrix_py.web.normaliser import NOISE_MARKS
from heritrix_py.web.surt import surt_host
from heritrix_py.web.urls import host_of

_MOST_REMEMBERED = 1000

_SHOWS_ALL = AccessPolicy()

_HIDE = "INSERT OR IGNORE INTO hidden SELECT id FROM main.captures AS captures WHERE"
_IN_PERIOD = "+timestamp BETWEEN ? AND ?"
_IS_NOISY = f"({' OR '.join(f'instr(key, {mark!r})' for mark in NOISE_MARKS)})"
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
CREATE TEMP VIEW captures AS SELECT * FROM main.captures WHERE NOT {{hides_capture}}
    AND (kind != 'conversion'
        OR NOT EXISTS ({SOURCE_OF_CONVERSION} AND {{hides_source}}));
CREATE TEMP TABLE hidden (id INTEGER PRIMARY KEY);
CREATE TEMP VIEW hidden_captures AS
    SELECT site, timestamp, {IS_COUNTED_PAGE} AS is_page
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
        self._path = str(path := database_path(collection))
        self._current_policy = policy_watch(collection).current if enforces_blocks else lambda: _SHOWS_ALL
        self._file = self._current_file()
        self.policy = self._current_policy()
        self._counted_at: int | None = None
        self._remembered_at: int | None = None
        self._remembered: dict[tuple[Any, ...], list[Any]] = {}
        self.sql = open_empty() if self._file is None else open_for_reading(path)
        weakref.finalize(self, self.sql.close).atexit = False
        self.sql.create_function("variant_of", 1, variant_of, deterministic=True)
        if self.policy.in_force:
            self.sql.create_function("policy_hides", -1, self.policy.hides)
            hides = {"hides_capture": self._hides("captures"), "hides_source": self._hides("source")}
            self.sql.executescript(_VIEWS.format_map(hides))

    def is_current(self) -> bool:
        """False once the database has been made anew, or the policy has changed."""
        is_same = self._file == self._current_file() and self.policy is self._current_policy()
        return is_same and not self.sql.is_outdated()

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
        version = self.sql.execute("PRAGMA main.data_version").fetchone()[0] if self.policy.in_force else None
        if version == self._counted_at:
            return
        with self.sql as sql:
            for table in ("hidden", "hidden_sites", "hidden_months", "reduced_sites"):
                sql.execute(f"DELETE FROM {table}")
            for first, last, period, only_noisy in self.policy.scopes():
                # Asking the policy about each of a site's captures is slow, so it is spared where it can be.
                test = _IN_PERIOD if period else self._hides("captures")
                test = f"{_IS_NOISY} AND {test}" if only_noisy else test
                sql.execute(f"{_HIDE} key BETWEEN ? AND ? AND {test}", [first, last, *(period or ())])
            for block in self.policy.digests:
                # Originals and revisits each have an index of their own.
                for kind in ("kind != 'revisit'", "kind = 'revisit'"):
                    sql.execute(
                        f"{_HIDE} {_IN_PERIOD} AND digest = ? AND {kind}", [*block.period, block.value]
                    )
            if self.policy.hides_logins:
                sql.execute(f"{_HIDE} id IN (SELECT capture FROM logins)")
            # A conversion has its source's key and time, so a rule for a URL never misses it.
            if self.policy.digests or self.policy.hides_logins:
                sql.execute(_HIDE_CONVERSIONS)
            for statement in (_COUNT_SITES, _COUNT_MONTHS, _REDUCE_SITES):
                sql.execute(statement)
            for search in (_FIND_NEAR_DATES, _FIND_DATES):
                for site, captures, first, last in sql.execute(_UNDATED).fetchall():
                    known = {"site": site, "captures": captures, "first": first, "last": last}
                    sql.execute(search, known | {"host": surt_host(host_of(f"http://{site}/"))})
        self._counted_at = version

    def _hides(self, row: str) -> str:
        """The SQL test of a row of `main.captures`."""
        file = f", (SELECT f.source FROM files f WHERE f.id = {row}.file)" * self.policy.depends_on_files
        tests = {
            f"policy_hides({row}.key, {row}.timestamp, {row}.digest{file})": self.policy.has_rules,
            f"{row}.id IN (SELECT capture FROM logins)": self.policy.hides_logins,
        }
        return f"({' OR '.join(test for test, applies in tests.items() if applies)})"

    def _current_file(self) -> int | None:
        stamp = file_stamp(self._path)
        return stamp and stamp[0]
