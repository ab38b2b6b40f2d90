"""The capture index's running totals, which spare every view from counting the captures.

They are changed in the transaction that changes the captures, at a cost that goes by what changed.
"""

import hashlib
import sqlite3
from functools import lru_cache

IS_PAGE = "(status = 200 AND kind != 'conversion' AND media_type IN ('text/html', 'application/xhtml+xml'))"
IS_COUNTED_PAGE = f"({IS_PAGE} AND id NOT IN (SELECT capture FROM interstitials))"
SCHEMES = "(SELECT 'http' AS scheme UNION ALL SELECT 'https')"

_ADD_TO_SITES = f"""INSERT INTO sites
    SELECT site, count(*), sum({IS_COUNTED_PAGE}), min(timestamp), max(timestamp),
        min(iif({IS_COUNTED_PAGE}, id, NULL))
    FROM captures WHERE {{}} AND site != '' GROUP BY site
    ON CONFLICT (site) DO UPDATE SET
        captures = captures + excluded.captures, pages = pages + excluded.pages,
        first = min(first, excluded.first), last = max(last, excluded.last),
        entry = coalesce(entry, excluded.entry)"""
_ADD_TO_MONTHS = f"""INSERT INTO months
    SELECT substr(timestamp, 1, 6), :sign * count(*), :sign * sum({IS_COUNTED_PAGE})
    FROM captures WHERE {{}} AND site != '' GROUP BY 1
    ON CONFLICT (month) DO UPDATE SET
        captures = captures + excluded.captures, pages = pages + excluded.pages"""


@lru_cache(maxsize=4096)
def origin_digest(origin: str) -> str:
    """Stands for an origin in a host name. No site can choose a name that has another's digest."""
    return hashlib.sha256(origin.encode()).hexdigest()[:24]


def count_added(connection: sqlite3.Connection, after: int) -> None:
    """Count the captures with IDs above `after`."""
    values = {"after": after, "sign": 1}
    connection.execute(
        f"""INSERT OR IGNORE INTO origins SELECT origin_digest(scheme || '://' || site), scheme, site
            FROM (SELECT DISTINCT site FROM captures WHERE id > :after AND site != '') CROSS JOIN {SCHEMES}
            WHERE site NOT IN (SELECT site FROM sites)""",
        values,
    )
    connection.execute(_ADD_TO_SITES.format("id > :after"), values)
    connection.execute(_ADD_TO_MONTHS.format("id > :after"), values)


def count_afresh(connection: sqlite3.Connection) -> None:
    """This alone reads every capture."""
    connection.execute("DELETE FROM sites")
    connection.execute("DELETE FROM months")
    count_added(connection, 0)


def count_as_page(connection: sqlite3.Connection, capture: int, is_page: bool) -> None:
    """For a capture that was counted as the opposite, before its original or its mark was found."""
    values = {"id": capture, "step": 1 if is_page else -1}
    connection.execute(
        """UPDATE sites SET pages = pages + :step,
           entry = iif(:step > 0, coalesce(entry, :id), nullif(entry, :id))
           WHERE site = (SELECT site FROM captures WHERE id = :id)""",
        values,
    )
    connection.execute(
        """UPDATE months SET pages = pages + :step
           WHERE month = (SELECT substr(timestamp, 1, 6) FROM captures WHERE id = :id AND site != '')""",
        values,
    )


def delete_counted(connection: sqlite3.Connection, condition: str) -> None:
    """Delete captures. Their sites are counted again, as dates and entry pages can't be subtracted."""
    connection.execute(_ADD_TO_MONTHS.format(condition), {"sign": -1})
    connection.execute("DELETE FROM months WHERE captures = 0")
    sites = connection.execute(
        f"SELECT DISTINCT site, substr(key, 1, instr(key, ')') - 1) FROM captures WHERE {condition}"
    ).fetchall()
    connection.execute(f"DELETE FROM captures WHERE {condition}")
    connection.executemany("DELETE FROM sites WHERE site = ?", [(site,) for site, _ in sites])
    of_site = "site = ? AND key >= ? || ')' AND key < ? || '*'"
    connection.executemany(
        _ADD_TO_SITES.format(of_site), [(site, host, host) for site, host in sites if site]
    )
