"""Questions about what became of a run's URLs, for its summary, its report and a watch. Only reads."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from heritrix_py.crawl.frontier.schema import IS_PAGE, LAST_HOP, State
from heritrix_py.crawl.statuses import Status

_IS_CAPTURED = f"state = {State.CAPTURED:d}"
_IS_FAILED = f"state = {State.FAILED:d}"
_IS_GOOD = f"{_IS_CAPTURED} AND status BETWEEN 200 AND 299"
_IS_CAPTURED_PAGE = f"{_IS_CAPTURED} AND {IS_PAGE}"
_MAY_LINK = (
    f"{_IS_GOOD} AND metadata_offset IS NOT NULL AND (media_type LIKE '%ml' OR media_type = 'text/css'"
    " OR media_type LIKE '%script%')"
)
# A page or the operator named the URL. A wrong guess of the crawler's own is nobody's fault.
_IS_NAMED = f"{LAST_HOP} NOT IN ('X', 'I', 'P')"
_IS_FAILURE = f"{_IS_FAILED} AND {_IS_NAMED}"
_IS_BROKEN_LINK = f"{_IS_CAPTURED} AND status >= 400 AND {_IS_NAMED} AND rtrim(hops, 'R') != ''"
_RULE = "CASE WHEN rule LIKE 'same-as:%' THEN 'same-as' ELSE rule END"


class Tally(NamedTuple):
    """A run's URLs, counted."""

    captured: int
    bytes: int
    pages: int
    unchanged: int
    """Captures that are revisits."""
    failures: int
    """Failed URLs that a page or the operator named."""
    failed_guesses: int
    broken_links: int
    wrong_guesses: int
    """Errors that answered the crawler's own requests: guesses from scripts, sitemaps and robots.txt."""


class Outcome(NamedTuple):
    """What became of one URL."""

    id: int
    state: int
    status: int | None
    rule: str
    """For a URL that failed, the message."""
    redirect: str | None
    media_type: str | None
    may_link: bool
    filename: str | None
    metadata_offset: int | None


class Source(NamedTuple):
    """A capture that may have outlinks, and where its metadata record lies."""

    id: int
    url: str
    is_page: bool
    filename: str
    metadata_offset: int


class Outcomes:
    """The `urls` table, summed up. Most answers cost one pass over it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    def tally(self) -> Tally:
        conditions = (
            _IS_CAPTURED_PAGE,
            f"{_IS_CAPTURED} AND revisit IS NOT NULL",
            _IS_FAILURE,
            f"{_IS_FAILED} AND NOT {_IS_NAMED}",
            _IS_BROKEN_LINK,
            f"{_IS_CAPTURED} AND status >= 400 AND NOT {_IS_NAMED}",
        )
        sums = ", ".join(f"total({condition})" for condition in conditions)
        row = self._execute(
            f"SELECT total({_IS_CAPTURED}), total(size * ({_IS_CAPTURED})), {sums}"
            f" FROM urls WHERE {_IS_CAPTURED} OR {_IS_FAILED}"
        ).fetchone()
        return Tally(*map(int, row))

    def count(self, state: State, rule_prefix: str = "") -> int:
        query = "SELECT count(*) FROM urls WHERE state = ? AND substr(rule, 1, ?) = ?"
        return int(self._execute(query, (state, len(rule_prefix), rule_prefix)).fetchone()[0])

    def of(self, url: str) -> Outcome | None:
        row = self._execute(
            f"SELECT id, state, status, CASE WHEN {_IS_FAILED} THEN coalesce(problem, rule) ELSE rule END,"
            f" redirect, media_type, {_MAY_LINK}, filename, metadata_offset FROM urls WHERE url = ?",
            (url,),
        ).fetchone()
        return Outcome(*row) if row else None

    def fetched_at(self, url: str) -> float | None:
        row = self._execute("SELECT fetched_at FROM urls WHERE url = ?", (url,)).fetchone()
        return row[0] if row else None

    def every_url(self) -> Iterator[tuple[str, str, str | None, bool]]:
        """Each URL with its last hop before any redirects, its media type, and whether it gave a 2xx."""
        return self._execute(f"SELECT url, {LAST_HOP}, media_type, {_IS_GOOD} FROM urls")

    def sources(self) -> Iterator[Source]:
        """In the order found."""
        query = (
            f"SELECT id, url, {IS_PAGE}, filename, metadata_offset FROM urls WHERE {_MAY_LINK} ORDER BY id"
        )
        return map(Source._make, self._execute(query))

    def period(self) -> tuple[float, float]:
        """When the first and the last capture were made."""
        query = f"SELECT min(fetched_at), max(fetched_at) FROM urls WHERE {_IS_CAPTURED}"
        first, last = self._execute(query).fetchone()
        return first or 0.0, last or 0.0

    def captures_by_step(self, first: float, steps_a_second: float) -> dict[int, int]:
        query = (
            f"SELECT CAST((fetched_at - ?) * ? AS INT), count(*) FROM urls WHERE {_IS_CAPTURED} GROUP BY 1"
        )
        return dict(self._rows(query, first, steps_a_second))

    def media_types(self) -> list[tuple[str | None, int, float]]:
        """The type, count and bytes of successful responses, the commonest first."""
        return self._rows(
            f"SELECT media_type, count(*), total(size) FROM urls WHERE {_IS_GOOD} GROUP BY 1 ORDER BY 2 DESC"
        )

    def origins(self, limit: int) -> list[tuple[str, int, int, float, int]]:
        """The busiest origins, with their captures, failures and bytes, and how many origins there are."""
        return self._rows(
            "SELECT origins.origin, captured, failed, size, count(*) OVER () FROM origins JOIN ("
            f" SELECT origin AS id, sum({_IS_CAPTURED}) AS captured, sum({_IS_FAILED}) AS failed,"
            " total(size) AS size FROM urls GROUP BY 1) USING (id) ORDER BY 2 DESC, 1 LIMIT ?",
            limit,
        )

    def problems(self) -> Iterator[tuple[str, int]]:
        """The reasons for which named URLs failed, the commonest first."""
        return self._execute(
            f"SELECT coalesce(problem, rule), count(*) FROM urls WHERE {_IS_FAILURE}"
            " GROUP BY 1 ORDER BY 2 DESC"
        )

    def failures(self, limit: int) -> list[tuple[str, str, str]]:
        """Named URLs that failed, each with the reason and the first referrer."""
        query = f"SELECT url, coalesce(problem, rule), via FROM urls WHERE {_IS_FAILURE} LIMIT ?"
        return self._rows(query, limit)

    def broken_links(self, limit: int) -> list[tuple[str, int]]:
        """URLs that a page names and that were answered with an error, each with the status."""
        return self._rows(f"SELECT url, status FROM urls WHERE {_IS_BROKEN_LINK} LIMIT ?", limit)

    def rules(self, state: State, limit: int) -> list[tuple[str, int, int]]:
        """The rules that put most URLs in a state, each with its count, and how many rules there are."""
        return self._rows(
            f"SELECT {_RULE}, count(*), count(*) OVER () FROM urls WHERE state = ?"
            " GROUP BY 1 ORDER BY 2 DESC LIMIT ?",
            state,
            limit,
        )

    def rules_and_urls(self, state: State) -> Iterator[tuple[str, str]]:
        return self._execute(f"SELECT {_RULE}, url FROM urls WHERE state = ?", (state,))

    def listed_dates(self, rule: str) -> dict[str, float | None]:
        """The URLs that a rule decided, each with its date in a sitemap or feed."""
        return dict(self._rows("SELECT url, modified FROM urls WHERE rule = ?", rule))

    def found_in(self, context: str) -> set[str]:
        return {url for (url,) in self._execute("SELECT url FROM urls WHERE context = ?", (context,))}

    def fetches(self) -> list[tuple[str, str, str, str, int, str, float, float | None]]:
        """All that was tried but robots.txt: URL, via, seed, last hop, status, type, time, listed date."""
        return self._rows(
            f"SELECT url, via, seed, {LAST_HOP}, coalesce(status, 0), coalesce(media_type, ''), fetched_at,"
            f" modified FROM urls WHERE ({_IS_CAPTURED} OR {_IS_FAILED}) AND {LAST_HOP} != 'P'"
        )

    def answered(self, limit: int = -1) -> list[str]:
        query = f"SELECT url FROM urls WHERE {_IS_CAPTURED} LIMIT ?"
        return [url for (url,) in self._execute(query, (limit,))]

    def page_attempts(self) -> list[tuple[str, int, str | None]]:
        """The seeds and links that were tried, or whose robots.txt was, with their statuses and problems."""
        return self._rows(
            # A bot check is a failure, whatever its status.
            f"SELECT url, CASE WHEN {_IS_FAILED} THEN min(status, 0) ELSE status END, problem"
            f" FROM urls WHERE status AND {_IS_NAMED} AND {LAST_HOP} != 'E'"
            f" AND ({_IS_CAPTURED} OR {_IS_FAILED} OR status = {Status.ROBOTS_UNREACHABLE:d}) ORDER BY id"
        )

    def files(self) -> list[str]:
        """The names of the WARCs that the run wrote."""
        return [name for (name,) in self._execute("SELECT filename FROM warcs")]

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._execute(query, values).fetchall()
