"""The lines of a WACZ's index, made so that ReplayWeb.page finds the right record.

It takes a URL's first capture at or after the time asked for, to the millisecond and whatever its status.
In an index of several blocks, it chooses the blocks by a SURT that keeps more of a URL than pywb's.
"""

import re
import sqlite3
from collections.abc import Iterator
from urllib.parse import unquote

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.nearness import Moment, is_whole
from heritrix_py.archive.request_keys import FORM, body_query, request_body
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.warc.writer import Location
from heritrix_py.web.surt import surt_host
from heritrix_py.web.urls import resolve, split
from indexer.exporting.cdxj import NO_KEY, as_get, cdxj_line, fields_of, is_replayed, pywb_key
from indexer.exporting.note import Note

BLOCK_LINES = 1000
"""A longer index is gzipped in blocks of this many lines, so that a reader fetches only those it needs."""

# The escapes that JavaScript's decodeURI undoes: all but those of #$&+,/:;=?@
_DECODED_ESCAPES = re.compile(r"(?:%(?!2[346BCF]|3[ABDF]|40)[0-9A-F]{2})+", re.IGNORECASE)
_LONGEST_QUERY = 4096
_SCHEMA = """CREATE TABLE entries (
    id INTEGER PRIMARY KEY, original INTEGER, better INTEGER, line BLOB, line_for_blocks BLOB)"""
# A revisit's original is found through the index too.
_DROP_FAILURES = """DELETE FROM entries WHERE better IN (SELECT id FROM entries)
    AND id NOT IN (SELECT original FROM entries WHERE original IS NOT NULL AND better IS NULL)"""


class WaczIndex:
    """Is told of each record that is written. The lines wait in a temporary database."""

    def __init__(self, captures: CaptureIndex, note: Note) -> None:
        self._captures = captures
        self._note = note
        self._database = sqlite3.connect("")
        self._database.execute(_SCHEMA)

    def add(self, capture: Capture, location: Location) -> None:
        if not is_replayed(capture):
            return
        try:
            key, fields, url = pywb_key(capture), fields_of(capture, location), capture.url
            if capture.method != "GET":
                fields["requestBody"] = _body_as_query(capture)
                url = as_get(capture, fields["requestBody"])
        except (BrokenRecord, OSError) as error:
            self._note.leave_out(capture, NO_KEY.format(error))
            return
        timestamp, other_key = capture.timestamp + capture.date[20:23], _block_key(url) or key
        lines = (
            cdxj_line(key, timestamp, fields),
            cdxj_line(other_key, timestamp, fields) if other_key != key else None,
        )
        values = [capture.id, capture.original_id, self._better_than(capture), *lines]
        self._database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?)", values)

    def lines(self) -> Iterator[bytes]:
        """Sorted, once all records have been added. A long index has a line under each of the two SURTs."""
        if dropped := self._database.execute(_DROP_FAILURES).rowcount:
            self._note.remarks.append(
                f"Failed captures that are in the WARC, but yield to better ones in its index: {dropped:,}."
            )
        query = "SELECT DISTINCT line FROM entries"
        if self._database.execute("SELECT count(*) FROM entries").fetchone()[0] > BLOCK_LINES:
            query += " UNION SELECT line_for_blocks FROM entries WHERE line_for_blocks IS NOT NULL"
        return (line for (line,) in self._database.execute(f"{query} ORDER BY 1"))

    def close(self) -> None:
        self._database.close()

    def _better_than(self, capture: Capture) -> int | None:
        """The capture that our own replay shows in place of a failed one."""
        if capture.method != "GET" or is_whole(capture) or (capture.redirect and not capture.has_failed):
            return None
        shown = self._captures.nearest(capture.url, Moment(capture.timestamp, None, True, capture.run))
        is_better = shown and shown.id != capture.id and shown.url == capture.url and not shown.has_failed
        return shown.id if shown and is_better else None


def _body_as_query(capture: Capture) -> str:
    content_type, body = request_body(capture)
    query = body.decode(errors="replace") if content_type.startswith(FORM) else body_query(content_type, body)
    return _DECODED_ESCAPES.sub(lambda escapes: unquote(escapes[0]), query[:_LONGEST_QUERY])


def _block_key(url: str) -> str | None:
    """Unlike pywb's key, it keeps a final slash, doubled slashes and escapes."""
    if (resolved := resolve(url.lower())) is None:
        return None
    parts = split(resolved)
    path, _, query = parts.target.partition("?")
    key = f"{surt_host(parts.host)}{parts.authority.removeprefix(parts.host)}){path}"
    return f"{key}?{'&'.join(sorted(query.split('&')))}" if query else key
