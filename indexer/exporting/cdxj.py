"""A sorted CDXJ index, by which pywb replays the collection's files where they lie."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.request_keys import request_query
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.warc.writer import Location
from heritrix_py.web.surt import surt_key
from indexer.exporting.formats import Output
from indexer.exporting.note import Note
from indexer.exporting.selection import Selection
from indexer.exporting.subsets import NO_ORIGINAL

NO_KEY = "its request can't be read, so it has no index key ({})"

_ORIGINAL_BLOCKED = 'it is a revisit whose original is blocked; use "export warc"'
_NOT_REPLAYED = "dns: and conversion records, which are not replayed"


class _SortedIndex:
    """CDXJ lines, each once and in the order of their bytes. They wait in a temporary database."""

    def __init__(self, note: Note) -> None:
        self._note = note
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE lines (line BLOB)")

    def add(self, capture: Capture, location: Location) -> None:
        try:
            line = cdxj_line(pywb_key(capture), capture.timestamp, fields_of(capture, location))
        except (BrokenRecord, OSError) as error:
            self._note.leave_out(capture, NO_KEY.format(error))
        else:
            self._database.execute("INSERT INTO lines VALUES (?)", [line])

    def lines(self) -> Iterator[bytes]:
        return (
            line for (line,) in self._database.execute("SELECT line FROM lines GROUP BY line ORDER BY line")
        )

    def close(self) -> None:
        self._database.close()


def is_replayed(capture: Capture) -> bool:
    return capture.kind != "conversion" and not capture.url.startswith("dns:")


def write(selection: Selection, output: Output) -> None:
    note = selection.note
    names = _Names(selection.collection.warcs_dir)
    with closing(_SortedIndex(note)) as index:
        for capture in selection.captures():
            original = selection.index.original_of(capture)
            if not is_replayed(capture):
                note.passed_over[_NOT_REPLAYED] += 1
            elif original is None:
                note.leave_out(capture, NO_ORIGINAL)
            elif original is not capture and selection.index.get(original.id) is None:
                note.leave_out(capture, _ORIGINAL_BLOCKED, fault=False)
            elif packed := next((each for each in (capture, original) if each.path != each.source), None):
                note.leave_out(capture, f'{packed.source.name} has no random access; use "export warc"')
            else:
                for each in {capture, original}:
                    index.add(each, Location(names.of(each.source), each.offset, each.length))
        for line in index.lines():
            output.file.write(line)
            note.written += 1


class _Names:
    """A file goes by its place in `warcs/` or its bare name, and by its full path if that is taken."""

    def __init__(self, warcs_dir: Path) -> None:
        self._warcs_dir = warcs_dir
        self._owners: dict[str, Path] = {}

    def of(self, path: Path) -> str:
        if path.is_relative_to(self._warcs_dir):
            return path.relative_to(self._warcs_dir).as_posix()
        if path.name not in self._owners:
            inside = self._warcs_dir / path.name
            self._owners[path.name] = inside if inside.exists() else path
        return path.name if self._owners[path.name] == path else path.as_posix()


def cdxj_line(key: str, timestamp: str, fields: dict[str, str]) -> bytes:
    return f"{key} {timestamp} {json.dumps(fields)}\n".encode(errors="replace")


def pywb_key(capture: Capture) -> str:
    """Raises `BrokenRecord` or `OSError` if the request can't be read."""
    return capture.key if capture.method == "GET" else surt_key(as_get(capture, request_query(capture)))


def as_get(capture: Capture, query: str) -> str:
    """The URL under which replay tools look for the answer to a request with a body."""
    joint = "&" if "?" in capture.url else "?"
    return f"{capture.url}{joint}__wb_method={capture.method}{'&' if query else ''}{query}"


def fields_of(capture: Capture, location: Location) -> dict[str, str]:
    """Raises `BrokenRecord` or `OSError` if the request can't be read."""
    fields = {
        "url": capture.url,
        "mime": "warc/revisit" if capture.kind == "revisit" else capture.media_type or "unk",
        "status": str(capture.status),
        "digest": capture.digest.removeprefix("sha1:"),
        "length": str(location.length),
        "offset": str(location.offset),
        "filename": location.filename,
    }
    if capture.method != "GET":
        fields |= {"method": capture.method, "requestBody": request_query(capture)}
    if capture.interstitial:
        fields["interstitial"] = capture.interstitial
    return fields
