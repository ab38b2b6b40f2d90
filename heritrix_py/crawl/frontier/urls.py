"""The `urls` table: the queues, and what became of each URL."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import IS_PAGE, LAST_HOP, State
from heritrix_py.crawl.leases import Outcome, Task
from heritrix_py.crawl.statuses import UNAVAILABLE

BROKE_OFF = "the response broke off"
"""The problem of a URL whose last attempt was cut short by the server."""
_CANDIDATE = "url, via, hops, seed, context"
_ENTRY = (
    f"{_CANDIDATE}, state, rule, attempts, status, problem, redirect, sets_cookie, filename, metadata_offset"
)
# A response that a filter or a block kept out of the WARC counts against the budgets too.
_WAS_ANSWERED = "(state = 3 OR (state = 5 AND status > 0))"


@dataclass(frozen=True, slots=True)
class Entry:
    """What the frontier knows about one URL."""

    candidate: Candidate
    state: State
    rule: str
    attempts: int
    status: int | None
    problem: str | None
    redirect: str | None
    sets_cookie: bool | None
    filename: str | None
    metadata_offset: int | None


def _entry(row: tuple[Any, ...]) -> Entry:
    return Entry(Candidate(*row[:5]), State(row[5]), *row[6:])


class Urls:
    """Every URL discovered. A URL is known by its exact text."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._execute_many = connection.executemany
        self._may_have_leads = True

    def add(self, found: Candidate, origin: int | None, state: State, priority: float, rule: str) -> bool:
        """Enter a URL unless it is known, and say whether it was new."""
        cursor = self._execute(
            f"INSERT OR IGNORE INTO urls ({_CANDIDATE}, origin, state, priority, rule)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*found, origin, int(state), priority, rule),
        )
        return cursor.rowcount == 1

    def reroute(self, found: Candidate, origin: int, state: State, priority: float, rule: str) -> None:
        """Replace the path by which a known URL was reached."""
        self._execute(
            "UPDATE urls SET via = ?, hops = ?, seed = ?, context = ?, origin = ?, state = ?, priority = ?,"
            " rule = ? WHERE url = ?",
            (found.via, found.hops, found.seed, found.context, origin, int(state), priority, rule, found.url),
        )

    def get(self, url: str) -> Entry | None:
        row = self._execute(f"SELECT {_ENTRY} FROM urls WHERE url = ?", (url,)).fetchone()
        return _entry(row) if row else None

    def path_to(self, url: str) -> Candidate | None:
        """The path by which a known URL was reached."""
        row = self._execute(f"SELECT {_CANDIDATE} FROM urls WHERE url = ?", (url,)).fetchone()
        return Candidate(*row) if row else None

    def standing(self, url: str) -> tuple[int, str] | None:
        """The state and hops of a URL, or None if neither it nor a variant of it is known.

        A URL that is known only through a variant stands as rejected.
        """
        row: tuple[int, str] | None = self._execute(
            "SELECT state, hops FROM urls WHERE url = ?"
            " UNION ALL SELECT 5, '' FROM urls WHERE plain_url = ? LIMIT 1",
            (url, url),
        ).fetchone()
        return row

    def place_of(self, url: str) -> tuple[str, int] | None:
        """The file and offset of a URL's last response or revisit record."""
        query = "SELECT filename, offset FROM urls WHERE url = ? AND filename IS NOT NULL"
        place: tuple[str, int] | None = self._execute(query, (url,)).fetchone()
        return place

    def fetched_at(self, url: str) -> float:
        """When the last recorded request for a URL began, or 0."""
        row = self._execute("SELECT fetched_at FROM urls WHERE url = ?", (url,)).fetchone()
        return (row[0] or 0.0) if row else 0.0

    def set_plain_url(self, url: str, plain_url: str | None) -> None:
        self._execute("UPDATE urls SET plain_url = ? WHERE url = ?", (plain_url, url))

    def set_modified(self, dates: Iterable[tuple[str, float]]) -> None:
        """Keep the latest date that any listing gives for each of some known URLs."""
        self._execute_many(
            "UPDATE urls SET modified = max(?, coalesce(modified, ?)) WHERE url = ?",
            ((date, date, url) for url, date in dates),
        )

    def add_lead(self, found: Candidate) -> None:
        """Keep a URL until the scope can judge it."""
        self._execute("INSERT INTO leads VALUES (?, ?, ?, ?, ?)", found)
        self._may_have_leads = True

    def take_leads(self) -> list[Candidate]:
        if not self._may_have_leads:
            return []
        rows = self._execute(f"SELECT {_CANDIDATE} FROM leads ORDER BY rowid").fetchall()
        self._execute("DELETE FROM leads")
        self._may_have_leads = False
        return [Candidate(*row) for row in rows]

    def variant_of(self, plain_url: str) -> str | None:
        """An accepted URL that is this one, or would be without its session ID and tracking parameters."""
        row = self._execute(
            "SELECT url FROM urls WHERE url = :plain AND state != 5"
            " UNION ALL SELECT url FROM urls WHERE plain_url = :plain LIMIT 1",
            {"plain": plain_url},
        ).fetchone()
        return row[0] if row else None

    def follow_redirects(self, url: str) -> list[Entry]:
        """A URL and those that it led to by redirects, each once."""
        chain: dict[str, Entry] = {}
        following: str | None = url
        while following and following not in chain and (entry := self.get(following)):
            chain[following] = entry
            following = entry.redirect
        return list(chain.values())

    def peek(self, origin: int, limit: int) -> list[Task]:
        """The next URLs in an origin's queue, which stay there until they are leased or closed."""
        rows = self._execute(
            f"SELECT {_CANDIDATE}, attempts FROM urls WHERE state = 0 AND origin = ?"
            " ORDER BY priority, id LIMIT ?",
            (origin, limit),
        )
        return [Task(Candidate(*row[:5]), row[5] + 1) for row in rows]

    def set_priorities(self, priorities: Iterable[tuple[float, str]]) -> None:
        """Move unfetched pages in their queues. Seeds and requisites, at zero and below, keep the lead."""
        self._execute_many(
            "UPDATE urls SET priority = ? WHERE url = ? AND +state IN (0, 1, 2) AND priority > 0", priorities
        )

    def leading(self, origin: int, limit: int) -> list[tuple[float, str]]:
        """The priorities and URLs of the first pages in an origin's queue, after seeds and requisites."""
        return self._execute(
            "SELECT priority, url FROM urls WHERE state = 0 AND origin = ? AND priority > 0"
            " ORDER BY priority, id LIMIT ?",
            (origin, limit),
        ).fetchall()

    def move(self, url: str, state: State) -> None:
        self._execute("UPDATE urls SET state = ? WHERE url = ?", (int(state), url))

    def lease(self, urls: Sequence[str]) -> None:
        marks = ", ".join("?" * len(urls))
        self._execute(f"UPDATE urls SET state = 1 WHERE url IN ({marks})", urls)

    def close(self, url: str, state: State, status: int, rule: str) -> None:
        """End a URL without a further request."""
        self._execute(
            "UPDATE urls SET state = ?, status = ?, rule = ? WHERE url = ?", (int(state), status, rule, url)
        )

    def record(self, outcome: Outcome, state: State, not_before: float | None = None) -> None:
        """Store the result of an attempt."""
        stored = outcome.stored
        place = (stored.filename, stored.offset, stored.metadata_offset) if stored else (None, None, None)
        self._execute(
            "UPDATE urls SET state = ?, not_before = ?, attempts = ?, status = ?, problem = ?,"
            " media_type = ?, size = ?, digest = ?, fetched_at = ?, redirect = ?, sets_cookie = ?,"
            " revisit = ?, filename = ?, offset = ?, metadata_offset = ? WHERE url = ?",
            (
                int(state),
                not_before,
                outcome.task.attempt,
                outcome.status,
                outcome.problem,
                outcome.media_type,
                outcome.size,
                outcome.digest,
                outcome.started,
                outcome.redirect,
                outcome.sets_cookie,
                outcome.revisit or None,
                *place,
                outcome.task.candidate.url,
            ),
        )

    def next_retry(self) -> float | None:
        """When the first waiting URL may be tried again."""
        when: float | None = self._execute("SELECT min(not_before) FROM urls WHERE state = 2").fetchone()[0]
        return when

    def release_retries(self, now: float) -> list[int]:
        """Queue the waiting URLs whose time has come, and return their origins."""
        due = "state = 2 AND not_before <= ?"
        origins = {row[0] for row in self._execute(f"SELECT origin FROM urls WHERE {due}", (now,))}
        self._execute(f"UPDATE urls SET state = 0 WHERE {due}", (now,))
        return list(origins)

    def release_leases(self) -> None:
        """Queue every leased URL again, because its worker is gone."""
        self._execute("UPDATE urls SET state = 0 WHERE state = 1")

    def queued_origins(self) -> list[int]:
        return [row[0] for row in self._execute("SELECT DISTINCT origin FROM urls WHERE state = 0")]

    def unfinished(self) -> Iterator[Entry]:
        """The queued and waiting URLs. They may be changed meanwhile."""
        return map(_entry, self._in_batches(_ENTRY, "+state IN (0, 2)"))

    def captured(self) -> Iterator[Entry]:
        return map(_entry, self._in_batches(_ENTRY, "state = 3"))

    def without_success(self) -> Iterator[Entry]:
        """The URLs that failed, were left out, or were answered with an error."""
        return map(_entry, self._in_batches(_ENTRY, "state > 3 OR (state = 3 AND status >= 400)"))

    def unavailable(self) -> Iterator[Entry]:
        """The URLs that got no answer, part of one, a bot check, or word to come back later.

        Those of an origin that has never given a robots.txt or a page are left out: it may not exist.
        """
        query = f"SELECT DISTINCT origin FROM urls WHERE state = 3 AND status = 200 AND {LAST_HOP} != 'P'"
        served = ", ".join(str(origin) for (origin,) in self._execute(query))
        failed = (
            "state = 4 AND (status > 0 OR status IN (-1, -2, -3, -4, -8)"
            f" OR (status = -61 AND origin IN ({served})))"
        )
        answered = f"state = 3 AND (status IN {UNAVAILABLE} OR problem = '{BROKE_OFF}')"
        return map(_entry, self._in_batches(_ENTRY, f"({failed}) OR ({answered})"))

    def latest_good(self, largest: int) -> list[tuple[Candidate, bool]]:
        """Of each origin, the last page (True) and other URL (False) with a 200 of at most that size."""
        rows = self._execute(
            f"SELECT {_CANDIDATE}, {IS_PAGE}, max(fetched_at) FROM urls WHERE state = 3 AND status = 200"
            f" AND size <= ? AND {LAST_HOP} NOT IN ('X', 'I', 'P') GROUP BY origin, 6",
            (largest,),
        )
        return [(Candidate(*row[:5]), bool(row[5])) for row in rows]

    def last_offsets(self) -> list[tuple[str, int]]:
        """Each file that holds captures, with the offset of the last metadata record in it."""
        query = "SELECT filename, max(metadata_offset) FROM urls WHERE state = 3 GROUP BY filename"
        return self._execute(query).fetchall()

    def revisits(self) -> Iterator[tuple[Any, ...]]:
        """The URL and payload digest of each capture whose payload lies in an earlier record."""
        return self._in_batches("url, digest", "state = 3 AND revisit IS NOT NULL")

    def fetched_since(self, moment: float) -> Iterator[Entry]:
        """The URLs whose outcome is that of a request made after a time."""
        return map(_entry, self._in_batches(_ENTRY, "attempts > 0 AND fetched_at > ?", moment))

    def stored_in(self, filename: str, start: int) -> Iterator[Entry]:
        """The captured URLs whose records in a file reach beyond an offset."""
        condition = "state = 3 AND filename = ? AND metadata_offset >= ?"
        return map(_entry, self._in_batches(_ENTRY, condition, filename, start))

    def columns(self, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Some columns of every URL, in the order of discovery."""
        return self._in_batches(", ".join(names), "1")

    def forget_outcome(self, url: str) -> tuple[int, int]:
        """Make a URL untried. Returns the pages and the bytes that `spending` had counted for it."""
        query = f"SELECT {IS_PAGE}, size FROM urls WHERE url = ? AND {_WAS_ANSWERED}"
        pages, size = self._execute(query, (url,)).fetchone() or (0, 0)
        self._execute(
            "UPDATE urls SET attempts = 0, status = NULL, problem = NULL, redirect = NULL, filename = NULL,"
            " offset = NULL, metadata_offset = NULL WHERE url = ?",
            (url,),
        )
        return pages or 0, size or 0

    def spending(self) -> list[tuple[int, int, int]]:
        """For each origin: the pages and the bytes that count against the budgets."""
        return self._execute(
            f"SELECT origin, sum({IS_PAGE}), sum(size) FROM urls WHERE {_WAS_ANSWERED} GROUP BY 1"
        ).fetchall()

    def count_by_state(self) -> dict[State, int]:
        counts = dict(self._execute("SELECT state, count(*) FROM urls GROUP BY state").fetchall())
        return {state: counts.get(state, 0) for state in State}

    def count_by_status(self) -> dict[int, int]:
        """How many captured URLs have each HTTP status."""
        return dict(self._execute("SELECT status, count(*) FROM urls WHERE state = 3 GROUP BY 1").fetchall())

    def _in_batches(self, columns: str, condition: str, *values: object) -> Iterator[tuple[Any, ...]]:
        """No transaction is open between batches, so a slow reader never makes the write-ahead log grow."""
        last = 0
        query = f"SELECT id, {columns} FROM urls WHERE id > ? AND ({condition}) ORDER BY id LIMIT 1000"
        while rows := self._execute(query, (last, *values)).fetchall():
            last = rows[-1][0]
            yield from (row[1:] for row in rows)
