"""The records that go with a capture: its request, its metadata, and the warcinfo of its crawl."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.entries import CAPTURE_TYPES
from heritrix_py.warc.containers import whole_records
from heritrix_py.warc.reader import read_record
from heritrix_py.warc.records import BrokenRecord, Record
from heritrix_py.web.headers import Headers

_MOST_NEIGHBOURS = 64
_NEAR_THE_START = 4 * 1024 * 1024


def companions_of(captures: CaptureIndex, capture: Capture, warc_headers: Headers) -> list[Record]:
    """The request and metadata records of a capture, among those between it and the captures beside it."""
    found = [record for record in _after(captures, capture) if _is_linked(record, capture, warc_headers)]
    if any(record.type == "request" for record in found):
        return found
    if capture.request_offset is not None:
        try:
            return [read_record(capture.path, capture.request_offset), *found]
        except BrokenRecord:
            return found
    before = _before(captures, capture)
    earlier = [r for r in before if r.type == "request" and _is_linked(r, capture, warc_headers)]
    return earlier[-1:] + found


def _after(captures: CaptureIndex, capture: Capture) -> Iterator[Record]:
    following = captures.get(capture.id + 1)
    end = following.offset if following and following.path == capture.path else None
    records = whole_records(capture.path, capture.offset + capture.length, end)
    for record in islice(records, _MOST_NEIGHBOURS):
        if record.type in CAPTURE_TYPES:
            return
        yield record


def _before(captures: CaptureIndex, capture: Capture) -> Iterator[Record]:
    previous = captures.get(capture.id - 1)
    if previous and previous.path == capture.path:
        return whole_records(capture.path, previous.offset + previous.length, capture.offset)
    return whole_records(capture.path, 0, capture.offset if capture.offset < _NEAR_THE_START else 0)


def _is_linked(record: Record, capture: Capture, warc_headers: Headers) -> bool:
    if record.type not in ("request", "metadata"):
        return False
    theirs = {*record.headers.get_all("warc-concurrent-to"), *record.headers.get_all("warc-refers-to")}
    ours = set(warc_headers.get_all("warc-concurrent-to"))
    if theirs or ours:
        return bool((theirs | {record.id}) & (ours | {capture.record_id}) - {""})
    return record.url == capture.url


class Warcinfos:
    """Finds the warcinfo record that describes a capture: the one that it names, or the last before it.

    Joined files have several. Only with `thorough` is a file read through for those that nothing names.
    """

    def __init__(self, thorough: bool = False) -> None:
        self._thorough = thorough
        self._in_file = lru_cache(maxsize=64)(_warcinfos)

    def of(self, capture: Capture, warc_headers: Headers) -> Record | None:
        named = warc_headers.get("warc-warcinfo-id")
        records = self._in_file(capture.path, self._thorough)
        if named and all(record.id != named for record in records):
            records = self._in_file(capture.path, True)
        earlier = (record for record in reversed(records) if record.offset < capture.offset)
        return next((record for record in records if record.id == named), None) or next(earlier, None)


def _warcinfos(path: Path, everywhere: bool) -> list[Record]:
    records = islice(whole_records(path), None if everywhere else 1)
    return [record for record in records if record.type == "warcinfo"]
