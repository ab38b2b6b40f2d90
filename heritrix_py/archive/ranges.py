"""Going through stretches of the capture index: by key, by time, or in the order of indexing."""

from collections.abc import Iterator
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.rows import CaptureRows
from heritrix_py.web.surt import LAST_CHARACTER, surt_key, surt_starts
from heritrix_py.web.timestamps import END_OF_TIME

_PAGE = 2000
_FIRST_PAGE = 32
_LONG_HISTORY = 200
_FIRST_CHARACTER = "\x01"
_LAST_ID = 2**63 - 1

Place = tuple[str, str, int]
"""Where a capture stands in the order of the index: its key, timestamp and ID."""


class KeyRange(NamedTuple):
    """A stretch of SURT keys, and a period. Both ends of both count."""

    first: str
    last: str
    earliest: str = ""
    latest: str = END_OF_TIME

    def during(self, earliest: str, latest: str) -> "KeyRange":
        return KeyRange(self.first, self.last, earliest, latest)


class CaptureRanges(CaptureRows):
    """A part of `CaptureIndex`."""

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
            remembered = self._connection().remembered
            rows = remembered(total, rows[0][0], key) if len(rows) == 1 else remembered(query, key, -1)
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

    def removed_after(self, serial: int) -> list[tuple[int, int]]:
        """The serial numbers and IDs of captures whose files went away or changed. 0 gives all."""
        return self._rows("SELECT serial, capture FROM removed WHERE serial > ? ORDER BY serial", [serial])

    def _walk(
        self, keys: KeyRange, reverse: bool, after: Place | None, skip: int, condition: str
    ) -> Iterator[Capture]:
        """Read a page at a time, so that any thread may ask for the next and no transaction stays open."""
        beyond, before, direction = ("<", ">", "DESC") if reverse else (">", "<", "ASC")
        query = (
            f"(key, timestamp) {beyond}= (?, ?) AND (key, timestamp, captures.id) {beyond} (?, ?, ?)"
            f" AND (key, timestamp) {before}= (?, ?) AND +timestamp BETWEEN ? AND ? AND {condition}"
            f" ORDER BY key {direction}, timestamp {direction}, captures.id {direction} LIMIT ? OFFSET ?"
        )
        place = (keys.last, keys.latest, _LAST_ID) if reverse else (keys.first, keys.earliest, 0)
        if after:
            place = min(place, after) if reverse else max(place, after)
        end = (keys.first, keys.earliest) if reverse else (keys.last, keys.latest)
        bounds, size = [*end, keys.earliest, keys.latest], _FIRST_PAGE
        while True:
            page = self._select(query, [*place[:2], *place, *bounds, size, skip])
            yield from page
            if len(page) < size:
                return
            place, size, skip = (page[-1].key, page[-1].timestamp, page[-1].id), min(size * 4, _PAGE), 0


def _ranges_under(url_prefix: str, after_key: str) -> Iterator[KeyRange]:
    starts = surt_starts(url_prefix)
    # A folder's own key has no trailing slash.
    if (folder := surt_key(url_prefix)) not in starts and folder > after_key:
        yield KeyRange(folder, folder)
    for start in starts:
        yield KeyRange(max(start, after_key and after_key + _FIRST_CHARACTER), start + LAST_CHARACTER)
