"""The capture index as a whole: its counts, sites, months and files. No capture is read for these."""

import os
from collections.abc import Iterable
from pathlib import Path

from heritrix_py.archive.capture import MonthSummary, Overview, SiteSummary
from heritrix_py.archive.rows import CaptureRows
from heritrix_py.warc.digests import digest_of


class CaptureSummaries(CaptureRows):
    """A part of `CaptureIndex`."""

    def count(self) -> int:
        """The number of captures of web URLs."""
        return int(self._totals("SELECT total(captures) FROM months")[0][0])

    def count_after(self, capture_id: int) -> int:
        """How many captures `after` gives. IDs are given out without gaps, so none has to be read."""
        query = (
            "SELECT max(0, ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'captures'), 0) - :id)"
            " - (SELECT count(DISTINCT capture) FROM removed"
            " WHERE capture > :id AND capture NOT IN (SELECT id FROM main.captures))"
        )
        if self.policy.in_force:
            query += " - (SELECT count(*) FROM hidden WHERE id > :id)"
        return int(self._totals(query, {"id": capture_id})[0][0])

    def overview(self) -> Overview:
        """All the sites together."""
        count = "(SELECT sites FROM overall)"
        if self.policy.in_force:
            count += " - (SELECT count(*) FROM hidden_sites) + (SELECT count(*) FROM reduced_sites)"
        first, last = "first FROM sites ORDER BY 1", "last FROM sites ORDER BY 1 DESC"
        return Overview(
            *self._totals(f"SELECT {count}, (SELECT {first} LIMIT 1), (SELECT {last} LIMIT 1)")[0]
        )

    def sites(self, limit: int = -1, skip: int = 0) -> list[SiteSummary]:
        """The sites, those with the most pages first."""
        order = "ORDER BY pages DESC, captures DESC, site"
        rows = self._totals(
            "SELECT site, captures, pages, first, last, (SELECT url FROM captures WHERE id = entry)"
            f" FROM (SELECT * FROM sites {order} LIMIT ? OFFSET ?) {order}",
            [limit, skip],
        )
        return [SiteSummary(*row) for row in rows]

    def origin_with(self, digest: str) -> str | None:
        """The origin of one of the sites, by its `origin_digest`."""
        for scheme, site in self._rows("SELECT scheme, site FROM origins WHERE digest = ?", [digest]):
            if self._totals("SELECT 1 FROM sites WHERE site = ?", [site]):
                return f"{scheme}://{site}"
        return None

    def months(self) -> list[MonthSummary]:
        return [
            MonthSummary(*row) for row in self._totals("SELECT month, captures, pages FROM months ORDER BY 1")
        ]

    def blocked_ids(self) -> frozenset[int]:
        """The captures that blocks hide now, for what is derived from them, such as the text index."""
        return (
            frozenset(id for (id,) in self._totals("SELECT id FROM hidden"))
            if self.policy.in_force
            else frozenset()
        )

    def blocked_urls(self) -> dict[int, str]:
        """The URL of each of `blocked_ids`. These are for look-ups, and never to be shown."""
        query = "SELECT id, url FROM hidden CROSS JOIN main.captures USING (id)"
        return dict(self._totals(query)) if self.policy.in_force else {}

    def blocked_captures(self) -> list[tuple[str, str]]:
        """The URL and timestamp of each of `blocked_ids`, for taking them out of other places."""
        query = "SELECT DISTINCT url, timestamp FROM hidden CROSS JOIN main.captures USING (id)"
        return self._totals(query) if self.policy.in_force else []

    def sharing_payloads(self, capture_ids: Iterable[int]) -> dict[str, str]:
        """The URLs of shown captures that have the payload of one of some captures, each with its digest."""
        query = """SELECT DISTINCT url, digest FROM captures WHERE digest = :digest AND kind != 'revisit'
            UNION SELECT url, digest FROM captures WHERE digest = :digest AND kind = 'revisit'"""
        of_page = "SELECT digest FROM main.captures WHERE id = ? AND status = 200 AND digest NOT IN ('', ?)"
        digests = {row[0] for each in capture_ids for row in self._rows(of_page, [each, digest_of(b"")])}
        sql = self._connection().sql
        return dict(row for digest in digests for row in sql.execute(query, {"digest": digest}))

    def files(self) -> list[tuple[Path, Path]]:
        """Each indexed file, and where its records are read: the same path, or that of a seekable copy."""
        rows = self._rows("SELECT source, path FROM files ORDER BY id")
        return [(self._locate(source), self._locate(path)) for source, path in rows]

    def file_stamps(self) -> dict[str, str | None]:
        """By each file's name, its `ArchiveFile.stamp` when it was last read to its end."""
        return {os.fsdecode(name): stamp for name, stamp in self._rows("SELECT source, stamp FROM files")}

    def count_attendants(self) -> int:
        """The number of requests, metadata records and the like in all files."""
        return int(self._rows("SELECT total(records) FROM attendants")[0][0])

    def count_logins(self) -> dict[str, int]:
        """For each site, how many of its captures were made with a login. Most first."""
        if not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'logins'"):
            return {}
        query = "SELECT site, count(*) FROM logins CROSS JOIN captures ON id = capture GROUP BY 1"
        return dict(self._rows(f"{query} ORDER BY 2 DESC"))

    def login_sites(self) -> list[str]:
        """The sites at which any capture was made with a login, blocked or not. Never show these."""
        if not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'logins'"):
            return []
        query = "SELECT DISTINCT site FROM logins CROSS JOIN main.captures ON id = capture"
        return [site for (site,) in self._rows(query)]

    def count_damage(self) -> int:
        """The number of damaged records that were skipped in all files."""
        return int(self._rows("SELECT count(*) FROM damage")[0][0])
