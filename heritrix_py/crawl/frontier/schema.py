"""The frontier's tables and its format version."""

from enum import IntEnum

from heritrix_py.storage.database import Format


class State(IntEnum):
    """Where a URL stands. In a finished run none is queued, leased or waiting."""

    QUEUED = 0
    LEASED = 1
    WAITING = 2  # for its next attempt
    CAPTURED = 3  # a response is in a WARC, whatever its status
    FAILED = 4
    REJECTED = 5  # by the scope or a block; another path may be accepted, unless it was for its response
    DISALLOWED = 6  # by robots.txt
    OVER_BUDGET = 7


LAST_HOP = "substr(rtrim(hops, 'R'), -1)"
"""`Candidate.last_hop` in SQL."""
IS_PAGE = (
    "status BETWEEN 200 AND 299 AND media_type IN ('text/html', 'application/xhtml+xml')"
    f" AND {LAST_HOP} NOT IN ('E', 'X', 'P')"
)
"""`Outcome.is_page` in SQL. It holds whether or not the response was stored."""

_TABLES = """
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    plain_url TEXT,              -- without session IDs and tracking parameters, if it has any
    origin INTEGER,              -- the queue; none while the URL is rejected
    state INTEGER NOT NULL,
    priority REAL NOT NULL,      -- the lowest leaves its queue first
    via TEXT NOT NULL,
    hops TEXT NOT NULL,
    seed TEXT NOT NULL,
    context TEXT NOT NULL,
    rule TEXT NOT NULL,          -- the scope rule, robots.txt line or budget that had the last word
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL,             -- of the next attempt, in seconds since 1970
    status INTEGER,              -- HTTP's, or Heritrix's negative codes
    problem TEXT,
    media_type TEXT,
    size INTEGER,
    digest TEXT,
    fetched_at REAL,
    redirect TEXT,
    sets_cookie INTEGER,
    revisit TEXT,                -- why the payload is in an earlier record; `status` is then that record's
    modified REAL,               -- when a sitemap or feed says that it last changed
    filename TEXT,
    offset INTEGER,              -- of the response record
    metadata_offset INTEGER      -- of the metadata record, which lists the outlinks
);
CREATE INDEX queues ON urls (origin, priority) WHERE state = 0;
CREATE INDEX plain_urls ON urls (plain_url) WHERE plain_url IS NOT NULL;
CREATE INDEX waiting ON urls (not_before) WHERE state = 2;

CREATE TABLE origins (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL UNIQUE,
    not_before REAL NOT NULL DEFAULT 0,   -- no request before this time, even after a resume
    robots TEXT,                          -- a RobotsPointer as JSON
    robots_body BLOB,
    robots_checked_at REAL
);

-- Every record before `accounted_to` is reflected in `urls`.
CREATE TABLE warcs (filename TEXT PRIMARY KEY, accounted_to INTEGER NOT NULL);

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The sitemaps that a robots.txt has named, until the scope has judged them.
CREATE TABLE leads (url TEXT, via TEXT, hops TEXT, seed TEXT, context TEXT);
"""
FORMAT = Format(
    version=1, tables=_TABLES, remedy="Restore it from a backup, or start another run with crawl --new."
)
