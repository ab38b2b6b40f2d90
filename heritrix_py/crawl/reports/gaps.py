"""Finds the pages that lack a requisite or hold uncaptured video.

The frontier knows only the first referrer of a URL. So when something is missing, the embeds in every
metadata record become a graph in temporary tables, and each gap is traced back through it to the pages.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.reports.causes import cause_of, cause_of_truncation, explain
from heritrix_py.crawl.reports.evidence import (
    IS_CAPTURED,
    IS_FAILED,
    IS_GOOD,
    IS_PAGE,
    LAST_HOP,
    MAY_LINK,
    Evidence,
)
from heritrix_py.crawl.reports.truncations import truncated_urls
from heritrix_py.crawl.reports.video import is_stream, is_video

MOST_PAGES = 100
_MOST_FOR_A_PAGE = 3
_REMEMBERED = 50_000
_EMBED = re.compile(r"\noutlink: (\S+) ([EX]) ([^\r]*)")
_REQUISITE_FILE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|woff2?|[ot]tf|mp[34]|webm|og[agv])(?:\?|$)", re.I
)
_TABLES = """
CREATE TEMP TABLE needs (child, parent, PRIMARY KEY (child, parent)) WITHOUT ROWID;
CREATE TEMP TABLE lacks (parent, url, video, cause, PRIMARY KEY (parent, url, video)) WITHOUT ROWID;
"""
_TRACE = f"""
CREATE INDEX temp.needed_by ON needs (parent);
CREATE TEMP TABLE incomplete AS
WITH RECURSIVE affected (id, video, cause) AS (
    SELECT parent, video, cause FROM lacks
    UNION SELECT parent, video, cause FROM affected JOIN needs ON child = id
) SELECT id, video, cause FROM affected JOIN urls USING (id) WHERE {IS_PAGE};
"""
_MISSING_FROM = """
WITH RECURSIVE parts (id) AS (SELECT ? UNION SELECT child FROM parts JOIN needs ON parent = id)
SELECT url, cause, count(*) OVER () FROM parts JOIN lacks ON parent = id
GROUP BY url ORDER BY max(video) DESC, url LIMIT ?
"""


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for which pages are incomplete."""

    cause: str
    pages: int
    reason: str
    remedy: str


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The pages that lack one kind of thing. A page may be counted under several causes."""

    pages: int = 0
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True, slots=True)
class IncompletePage:
    url: str
    lacks: int
    examples: tuple[tuple[str, str], ...]
    """The first missing URLs, each with the reason."""


@dataclass(frozen=True, slots=True)
class Gaps:
    """What the pages of a finished run lack."""

    requisites: Shortfall = Shortfall()
    video: Shortfall = Shortfall()
    pages: int = 0
    examples: tuple[IncompletePage, ...] = ()
    unreadable: int = 0
    """Metadata records that could not be read, so that the counts may be too low."""
    truncated: Shortfall = Shortfall()
    """Captures of any type that were cut short."""
    truncated_examples: tuple[tuple[str, str], ...] = ()
    """The first of those URLs, each with the reason."""


class _Target(NamedTuple):
    """Where an embedded URL ends, after its redirects."""

    id: int
    url: str
    cause: str | None
    is_open: bool = False
    """It was captured, and refers to more: a style sheet, a frame, a script or a manifest."""


def find_gaps(evidence: Evidence) -> Gaps | None:
    """None for an unfinished run: its requisites may yet come, and stopping it has to be quick."""
    if not evidence.fact("finished"):
        return None
    return _gaps_at(evidence.run, evidence.fact("log_length"), evidence.fact("seconds"))


@lru_cache(maxsize=1)
def _gaps_at(run: Run, *commit: object) -> Gaps:
    """`commit` tells the run's states apart, so that its summary and its report share one search."""
    with Evidence(run) as evidence:
        evidence.connection.execute("CREATE TEMP TABLE cut (url TEXT PRIMARY KEY, why) WITHOUT ROWID")
        evidence.connection.executemany("INSERT INTO cut VALUES (?, ?)", truncated_urls(run).items())
        gaps = _truncations(evidence)
        if not _may_have_gaps(evidence):
            return gaps
        _build_graph(evidence)
        evidence.connection.executescript(_TRACE)
        return replace(
            gaps,
            requisites=_shortfall(evidence, video=False),
            video=_shortfall(evidence, video=True),
            pages=evidence.rows("SELECT count(DISTINCT id) FROM incomplete")[0][0],
            examples=_examples(evidence),
            unreadable=evidence.unreadable,
        )


def _may_have_gaps(evidence: Evidence) -> bool:
    """A URL keeps the hop by which it was first found, so a linked image may be an embedded one too."""
    rows = evidence.connection.execute(
        f"SELECT url, {LAST_HOP}, media_type, {IS_GOOD} AND url NOT IN (SELECT url FROM cut) FROM urls"
    )
    for url, hop, media_type, is_whole in rows:
        if not is_whole and (hop == "E" or (hop not in ("I", "P") and _REQUISITE_FILE.search(url))):
            return True
        if (hop in ("E", "X") or not is_whole) and is_stream(url, media_type):
            return True
    return False


def _build_graph(evidence: Evidence) -> None:
    execute = evidence.connection.execute
    evidence.connection.executescript(_TABLES)
    target_of = lru_cache(_REMEMBERED)(lambda url: _follow(evidence, url))
    for parent, _, block in evidence.metadata():
        for url, hop, context in _EMBED.findall(block):
            if (target := target_of(url)) is None:
                continue
            if target.cause is None:
                if target.is_open:
                    execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", (target.id, parent))
            # Of a script's guesses, only a stream that proved to exist is known to be needed.
            elif hop == "E" or (target.cause == "stream" and target.is_open):
                video = target.cause == "stream" or is_video(url, context) or is_video(target.url, "")
                lack = (parent, target.url, video, target.cause)
                execute("INSERT OR IGNORE INTO lacks VALUES (?, ?, ?, ?)", lack)


def _follow(evidence: Evidence, url: str) -> _Target | None:
    """None if the frontier never took the URL in."""
    query = (
        f"SELECT id, state, status, CASE WHEN {IS_FAILED} THEN coalesce(problem, rule) ELSE rule END,"
        f" cut.why, redirect, media_type, {MAY_LINK} FROM urls LEFT JOIN cut USING (url) WHERE url = ?"
    )
    seen = set()
    while rows := evidence.rows(query, url):
        number, state, status, rule, truncated, redirect, media_type, may_link = rows[0]
        if url in seen:
            return _Target(number, url, "failed")
        seen.add(url)
        if state == State.CAPTURED and redirect:
            url = redirect
        elif state == State.REJECTED and rule.startswith("same-as:"):
            url = rule.removeprefix("same-as:")
        else:
            cause = cause_of(state, status, rule, truncated)
            # Fetching a player would not capture its video, so no other remedy is offered for one.
            if cause != "not_found" and is_stream(url, media_type):
                return _Target(number, url, "stream", cause is None)
            return _Target(number, url, cause, bool(may_link))
    return None


def _shortfall(evidence: Evidence, video: bool) -> Shortfall:
    pages = evidence.rows("SELECT count(DISTINCT id) FROM incomplete WHERE video = ?", video)[0][0]
    rows = evidence.rows(
        "SELECT cause, count(*) FROM incomplete WHERE video = ? GROUP BY 1 ORDER BY 2 DESC, 1", video
    )
    return Shortfall(pages, tuple(Cause(cause, n, *explain(cause, evidence.run)) for cause, n in rows))


def _truncations(evidence: Evidence) -> Gaps:
    source = f"FROM cut CROSS JOIN urls USING (url) WHERE {IS_CAPTURED}"
    causes = {}
    for note, count in evidence.rows(f"SELECT why, count(*) {source} GROUP BY 1 ORDER BY 2 DESC"):
        cause = cause_of_truncation(note)
        causes[note] = Cause(cause, count, *explain(cause, evidence.run))
    first = evidence.rows(f"SELECT url, why {source} LIMIT ?", MOST_PAGES)
    return Gaps(
        truncated=Shortfall(sum(cause.pages for cause in causes.values()), tuple(causes.values())),
        truncated_examples=tuple((url, causes[note].reason) for url, note in first),
    )


def _examples(evidence: Evidence) -> tuple[IncompletePage, ...]:
    pages = evidence.rows(
        "SELECT id, url FROM urls WHERE id IN (SELECT id FROM incomplete) ORDER BY id LIMIT ?", MOST_PAGES
    )
    examples = []
    for number, url in pages:
        rows = evidence.rows(_MISSING_FROM, number, _MOST_FOR_A_PAGE)
        missing = tuple((lacked, explain(cause, evidence.run)[0]) for lacked, cause, _ in rows)
        examples.append(IncompletePage(url, rows[0][2], missing))
    return tuple(examples)
