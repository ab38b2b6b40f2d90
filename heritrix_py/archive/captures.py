"""Looking captures up. Everything that reads the capture index goes through here."""

import os
import threading
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from heritrix_py.archive.blocks import BlockList
from heritrix_py.archive.capture import Capture, MonthSummary, Overview, SiteSummary, Timeline
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.connections import Connection
from heritrix_py.archive.database import HAS_PAYLOAD, SOURCE_OF_CONVERSION, variant_of
from heritrix_py.archive.nearness import rank
from heritrix_py.web.surt import LAST_CHARACTER, surt_key, surt_prefix
from heritrix_py.web.timestamps import pad_timestamp, parse_timestamp, to_timestamp

_SELECT = """SELECT captures.id, key, url, timestamp, kind, status, media_type, digest, path, offset, length,
    record_id, date, truncated, redirect, method, request_offset, original_id, etag, last_modified, source
    FROM captures CROSS JOIN files ON files.id = file WHERE """
_SELECT_PAST_BLOCKS = _SELECT.replace("FROM captures", "FROM main.captures AS captures")
_PATH_COLUMN = 8
_PAGE = 2000
_FIRST_PAGE = 32
_NEIGHBOURS = 6
_LONG_HISTORY = 200
_END_OF_TIME = "99991231235959"
_FIRST_CHARACTER = "\x01"
_LAST_ID = 2**63 - 1
_MOST_QUERIES_SEEN = 20_000
_MOST_QUERIES_GIVEN = 200
_STANDS_ALONE = f"(kind != 'conversion' OR NOT EXISTS ({SOURCE_OF_CONVERSION}))"
# What a reader can be shown in answer to a GET.
_SHOWABLE = f"method = 'GET' AND {HAS_PAYLOAD} AND {_STANDS_ALONE}"

Place = tuple[str, str, int]
"""Where a capture stands in the order of the index: its key, timestamp and ID."""


class KeyRange(NamedTuple):
    """A stretch of SURT keys, and a period. Both ends of both count."""

    first: str
    last: str
    earliest: str = ""
    latest: str = _END_OF_TIME

    def during(self, earliest: str, latest: str) -> "KeyRange":
        return KeyRange(self.first, self.last, earliest, latest)


class CaptureIndex:
    """A collection's captures. Any thread may use it, and it sees what is indexed after it was opened.

    Blocked captures are not there. Only work that shows nothing to anyone may ask for them `with_blocked`.
    """

    def __init__(self, collection: Collection, with_blocked: bool = False) -> None:
        self._collection = collection
        self._enforces_blocks = not with_blocked
        self._local = threading.local()
        self._locate = lru_cache(maxsize=4096)(lambda name: collection.root / os.fsdecode(name))

    @property
    def identity(self) -> str:
        """Changes when the index is made anew, which gives its captures other IDs."""
        return str(self._rows("SELECT value FROM identity")[0][0])

    @property
    def blocks(self) -> BlockList:
        """The blocks in force now."""
        return self._connection().blocks

    def blocked_ids(self) -> frozenset[int]:
        """The captures that blocks hide now, for what is derived from them, such as the text index."""
        return (
            frozenset(id for (id,) in self._totals("SELECT id FROM hidden"))
            if self.blocks.blocks
            else frozenset()
        )

    def get(self, capture_id: int) -> Capture | None:
        return self._one("captures.id = ?", [capture_id])

    def with_record_id(self, record_id: str) -> Capture | None:
        return self._one("record_id = ?", [record_id]) if record_id else None

    def at(self, path: Path, offset: int, url: str, moment: datetime) -> Capture | None:
        """The capture that a record in a file is, if it is one."""
        values = [surt_key(url), to_timestamp(moment), offset]
        found = self._select("key = ? AND timestamp = ? AND offset = ?", values)
        return next((capture for capture in found if capture.path == path), None)

    def files(self) -> list[tuple[Path, Path]]:
        """Each indexed file, and where its records are read: the same path, or that of a seekable copy."""
        rows = self._rows("SELECT source, path FROM files ORDER BY id")
        return [(self._locate(source), self._locate(path)) for source, path in rows]

    def original_of(self, capture: Capture) -> Capture | None:
        """The capture whose record holds the payload: itself, unless it is a revisit.

        It may be a blocked one: blocking one date or URL doesn't take the same payload from the others.
        """
        if capture.kind != "revisit":
            return capture
        current = capture if capture.original_id else self.get(capture.id)
        if current is None or current.original_id is None:
            return None
        return next(iter(self._select("captures.id = ?", [current.original_id], _SELECT_PAST_BLOCKS)), None)

    def continuations(self, record_id: str) -> tuple[list[tuple[Path, int]], bool]:
        """Where a segmented record goes on, in order and up to any gap, and whether that is all of it."""
        rows = self._rows(
            "SELECT number, is_last, path, offset FROM segments JOIN files ON id = file"
            " WHERE origin = ? AND number > 1 GROUP BY number ORDER BY number",
            [record_id],
        )
        places = []
        for expected, (number, is_last, path, offset) in enumerate(rows, 2):
            if number != expected:
                break
            places.append((self._locate(path), offset))
            if is_last:
                return places, True
        return places, False

    def count_attendants(self) -> int:
        """The number of requests, metadata records and the like in all files."""
        return int(self._rows("SELECT total(records) FROM attendants")[0][0])

    def count_damage(self) -> int:
        """The number of damaged records that were skipped in all files."""
        return int(self._rows("SELECT count(*) FROM damage")[0][0])

    def of_url(self, url: str) -> list[Capture]:
        """Every capture of a page, oldest first. Failing any, those of other spellings of its URL."""
        key, order = surt_key(url), "ORDER BY timestamp, date"
        exact = self._select(f"key = ? AND variant = ? {order}", [key, variant_of(url)])
        return exact or self._select(f"key = ? {order}", [key])

    def tally(self, url: str) -> tuple[int, int, int]:
        """For caches: how many captures have a URL's key, blocked or not, and two checksums of them."""
        query = "SELECT count(*), total(id), total(original_id) FROM main.captures WHERE key = ?"
        count, ids, originals = self._rows(query, [surt_key(url)])[0]
        return count, int(ids), int(originals)

    def last_of(self, url: str) -> Capture | None:
        """The latest answer to a GET of exactly this URL."""
        condition = "key = ? AND url = ? AND method = 'GET' AND kind != 'conversion'"
        return self._one(f"{condition} ORDER BY timestamp DESC, date DESC", [surt_key(url), url])

    def made_with(self, capture: Capture) -> list[Capture]:
        """The other captures in one's file with its very URL and date: a response, and its conversions."""
        found = self._select(
            "key = ? AND timestamp = ? AND captures.id != ? AND url = ? AND date = ?",
            [capture.key, capture.timestamp, capture.id, capture.url, capture.date],
        )
        return [each for each in found if each.path == capture.path]

    def with_payload(self, digest: str, url: str | None = None) -> list[Capture]:
        """A few whole responses that hold a payload: the latest of exactly this URL, or of any."""
        whole = "digest = ? AND kind != 'revisit' AND truncated IS NULL AND method = 'GET'"
        if url is None:
            return self._select(f"{whole} LIMIT ?", [digest, _NEIGHBOURS])
        condition = f"{whole} AND key = ? AND url = ? ORDER BY timestamp DESC LIMIT ?"
        return self._select(condition, [digest, surt_key(url), url, _NEIGHBOURS])

    def nearest(self, url: str, timestamp: str | None = None) -> Capture | None:
        """The capture to show for a URL at a moment; without one, the latest."""
        timestamp = pad_timestamp(timestamp) if timestamp else _END_OF_TIME
        key = surt_key(url)
        nearby = self._around(f"key = ? AND variant = ? AND {_SHOWABLE}", [key, variant_of(url)], timestamp)
        nearby = nearby or self._around(f"key = ? AND {_SHOWABLE}", [key], timestamp)
        nearby = nearby or self._around("key = ?", [key], timestamp)
        if len(nearby) < 2:
            return nearby[0] if nearby else None
        moment = parse_timestamp(timestamp)
        return min(nearby, key=lambda capture: rank(capture, url, moment))

    def answers_to(self, method: str, url: str, timestamp: str | None, limit: int) -> list[Capture]:
        """The answers to requests of one method for a URL: up to `limit` on either side of a moment."""
        timestamp = pad_timestamp(timestamp) if timestamp else _END_OF_TIME
        condition = f"key = ? AND method = ? AND {HAS_PAYLOAD}"
        return self._around(condition, [surt_key(url), method], timestamp, limit)

    def with_other_query(self, url: str, method: str, parts: Sequence[str]) -> list[tuple[str, str]]:
        """The URLs and timestamps of captures with the path of `url`, whose keys' queries hold all `parts`.

        Only so many are looked at, since one script may have millions of queries.
        """
        start = surt_key(url.partition("?")[0]) + "?"
        keys = "SELECT id, key FROM main.captures WHERE key > ? AND key < ? LIMIT ?"
        fitting = f"SELECT id FROM ({keys}) WHERE 1{' AND instr(key, ?)' * len(parts)}"
        return self._rows(
            f"SELECT url, timestamp FROM captures WHERE id IN ({fitting}) AND method = ? LIMIT ?",
            [start, start + LAST_CHARACTER, _MOST_QUERIES_SEEN, *parts, method, _MOST_QUERIES_GIVEN],
        )

    def withholds(self, url: str) -> bool:
        """Whether a block covers a URL now, or hides any capture of it."""
        if not self.blocks.blocks:
            return False
        hidden = "SELECT 1 FROM main.captures WHERE key = ? AND is_blocked(key, timestamp, digest) LIMIT 1"
        return bool(self.blocks.covering_url(url) or self._rows(hidden, [surt_key(url)]))

    def history(self, url: str) -> Iterator[Capture]:
        """The captures of the page that `nearest` finds which can be shown, oldest first."""
        if latest := self.nearest(url):
            page = f"variant = {variant_of(latest.url)} AND {_SHOWABLE}"
            yield from self._walk(KeyRange(latest.key, latest.key), False, None, 0, page)

    def within(
        self, keys: KeyRange, reverse: bool = False, after: Place | None = None, skip: int = 0
    ) -> Iterator[Capture]:
        """Captures by key and time, from just beyond the place `after`, less the first `skip`."""
        return self._walk(keys, reverse, after, skip, "1")

    def count_in(self, keys: KeyRange, most: int) -> int:
        """Counting stops at `most`."""
        rows = "SELECT 1 FROM captures WHERE key BETWEEN ? AND ? AND +timestamp BETWEEN ? AND ? LIMIT ?"
        values = [keys.first, keys.last, keys.earliest, keys.latest, most]
        return int(self._rows(f"SELECT count(*) FROM ({rows})", values)[0][0])

    def timeline(self, capture: Capture) -> Timeline:
        """The first, previous, next and last captures of the same page."""
        page, values = f"key = ? AND variant = ? AND {_SHOWABLE}", [capture.key, variant_of(capture.url)]
        # A redirect from http to https is a step on the way to the page, not a version of it.
        page += " AND (redirect IS NULL OR variant != variant_of(redirect))"
        earlier, later = f"{page} AND timestamp < ?", f"{page} AND timestamp > ?"
        around = [*values, capture.timestamp]
        others = f"SELECT count(DISTINCT timestamp) FROM captures WHERE {page} AND timestamp != ?"
        return Timeline(
            first=self._one(f"{earlier} ORDER BY timestamp", around) or capture,
            previous=self._one(f"{earlier} ORDER BY timestamp DESC", around),
            next=self._one(f"{later} ORDER BY timestamp", around),
            last=self._one(f"{later} ORDER BY timestamp DESC", around) or capture,
            counter=lambda: self._rows(others, around)[0][0] + 1,
        )

    def with_prefix(self, url_prefix: str, limit: int, after_key: str = "") -> list[Capture]:
        """Captures of URLs that start with a prefix, by key and time. `after_key` continues a listing."""
        found: list[Capture] = []
        for keys in _ranges_under(url_prefix, after_key):
            values = [keys.first, keys.last, limit - len(found)]
            found += self._select("key BETWEEN ? AND ? ORDER BY key, timestamp LIMIT ?", values)
        return found

    def keys_with_prefix(self, url_prefix: str, after_key: str = "") -> Iterator[str]:
        """The keys of those captures. Each costs one look-up, however long its history."""
        for first, last, *_ in _ranges_under(url_prefix, after_key):
            query = "SELECT key FROM captures WHERE key BETWEEN ? AND ? ORDER BY key LIMIT 1"
            while rows := self._rows(query, [first, last]):
                yield rows[0][0]
                first = rows[0][0] + _FIRST_CHARACTER

    def spellings_of(self, key: str) -> list[tuple[Capture, int]]:
        """For each URL that has a key: its latest capture, and how many it has.

        A long history whose latest captures all have one URL is counted as that URL's, without being read.
        """
        latest = (
            "SELECT id, url, timestamp FROM captures WHERE key = ? ORDER BY timestamp DESC, id DESC LIMIT ?"
        )
        query = f"SELECT id, count(*), max(timestamp) FROM ({latest}) GROUP BY url"
        rows = self._rows(query, [key, _LONG_HISTORY])
        if sum(count for _, count, _ in rows) == _LONG_HISTORY:
            total = "SELECT ?, count(*), NULL FROM captures WHERE key = ?"
            rows = self._rows(total, [rows[0][0], key]) if len(rows) == 1 else self._rows(query, [key, -1])
        return [(found, count) for id, count, _ in rows if (found := self.get(id))]

    def count_since(self, moment: str, latest: str, most: int) -> int:
        """How many captures were made after one timestamp, up to another. Counting stops at `most`."""
        rows = "SELECT 1 FROM captures WHERE timestamp > ? AND timestamp <= ? LIMIT ?"
        return int(self._rows(f"SELECT count(*) FROM ({rows})", [moment, latest, most])[0][0])

    def keys_since(self, moment: str, latest: str) -> set[str]:
        """The keys of those captures."""
        query = "SELECT DISTINCT +key FROM captures WHERE timestamp > ? AND timestamp <= ?"
        return {key for (key,) in self._rows(query, [moment, latest])}

    def after(self, capture_id: int) -> Iterator[Capture]:
        """The captures that were indexed after one, in that order. 0 gives all."""
        while page := self._select("captures.id > ? ORDER BY captures.id LIMIT ?", [capture_id, _PAGE]):
            yield from page
            capture_id = page[-1].id

    def count_after(self, capture_id: int) -> int:
        """How many captures `after` gives. IDs are given out without gaps, so none has to be read."""
        query = (
            "SELECT max(0, ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'captures'), 0) - ?1)"
            " - (SELECT count(*) FROM removed WHERE capture > ?1)"
        )
        if self.blocks.blocks:
            query += " - (SELECT count(*) FROM hidden WHERE id > ?1)"
        return int(self._totals(query, [capture_id])[0][0])

    def removed_after(self, serial: int) -> list[tuple[int, int]]:
        """The serial numbers and IDs of captures whose files went away or changed. 0 gives all."""
        return self._rows("SELECT serial, capture FROM removed WHERE serial > ? ORDER BY serial", [serial])

    def count(self) -> int:
        """The number of captures of web URLs."""
        return int(self._totals("SELECT total(captures) FROM months")[0][0])

    def overview(self) -> Overview:
        """All the sites together."""
        count = "(SELECT sites FROM overall)"
        if self.blocks.blocks:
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

    def close(self) -> None:
        """Let go of the file now, and not when the object is collected. Using it again reopens it."""
        self._local = threading.local()

    def _walk(
        self, keys: KeyRange, reverse: bool, after: Place | None, skip: int, condition: str
    ) -> Iterator[Capture]:
        """Read a page at a time, so that any thread may ask for the next and no transaction stays open."""
        beyond, before, direction = ("<", ">", "DESC") if reverse else (">", "<", "ASC")
        query = (
            f"(key, timestamp) {beyond}= (?, ?) AND (key, timestamp, captures.id) {beyond} (?, ?, ?)"
            f" AND key {before}= ? AND +timestamp BETWEEN ? AND ? AND {condition}"
            f" ORDER BY key {direction}, timestamp {direction}, captures.id {direction} LIMIT ? OFFSET ?"
        )
        place = (keys.last, keys.latest, _LAST_ID) if reverse else (keys.first, keys.earliest, 0)
        if after:
            place = min(place, after) if reverse else max(place, after)
        bounds, size = [keys.first if reverse else keys.last, keys.earliest, keys.latest], _FIRST_PAGE
        while True:
            page = self._select(query, [*place[:2], *place, *bounds, size, skip])
            yield from page
            if len(page) < size:
                return
            place, size, skip = (page[-1].key, page[-1].timestamp, page[-1].id), min(size * 4, _PAGE), 0

    def _around(
        self, condition: str, values: list[Any], timestamp: str, limit: int = _NEIGHBOURS
    ) -> list[Capture]:
        values = [*values, timestamp, limit]
        before = f"{_SELECT}{condition} AND timestamp <= ? ORDER BY timestamp DESC LIMIT ?"
        after = f"{_SELECT}{condition} AND timestamp > ? ORDER BY timestamp LIMIT ?"
        # Nearly every request comes here, and starting a statement costs more than running it.
        return self._select(f"SELECT * FROM ({before}) UNION ALL SELECT * FROM ({after})", values * 2, "")

    def _one(self, condition: str, values: Sequence[Any]) -> Capture | None:
        found = self._select(f"{condition} LIMIT 1", values)
        return found[0] if found else None

    def _select(self, condition: str, values: Sequence[Any], select: str = _SELECT) -> list[Capture]:
        captures = []
        for row in self._rows(select + condition, values):
            fields = list(row)
            fields[_PATH_COLUMN] = self._locate(fields[_PATH_COLUMN])
            fields[-1] = self._locate(fields[-1])
            captures.append(Capture(*fields))
        return captures

    def _rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._connection().sql.execute(query, values).fetchall()

    def _totals(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """Rows from the running totals, less what is blocked."""
        connection = self._connection()
        connection.count_hidden()
        return connection.sql.execute(query, values).fetchall()

    def _connection(self) -> Connection:
        connection: Connection | None = getattr(self._local, "connection", None)
        if connection is None or not connection.is_current():
            connection = self._local.connection = Connection(self._collection, self._enforces_blocks)
        return connection


def _ranges_under(url_prefix: str, after_key: str) -> Iterator[KeyRange]:
    prefix = surt_prefix(url_prefix)
    # A folder's own key has no trailing slash.
    if (folder := surt_key(url_prefix)) != prefix and folder > after_key:
        yield KeyRange(folder, folder)
    yield KeyRange(max(prefix, after_key and after_key + _FIRST_CHARACTER), prefix + LAST_CHARACTER)
