"""A sorted CDXJ index, by which pywb replays the collection's files where they lie."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.request_keys import request_query
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.warc.reader import open_archive
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.warc.writer import Location
from heritrix_py.web.surt import surt_key
from indexer.exporting.formats import Output
from indexer.exporting.note import Note
from indexer.exporting.selection import NO_ORIGINAL, Selection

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
    names = _Names(selection.collection, selection.redactor)
    with closing(_SortedIndex(note)) as index:
        for capture in selection.captures():
            original = selection.index.original_of(capture)
            if not is_replayed(capture):
                note.passed_over[_NOT_REPLAYED] += 1
            elif original is None:
                note.leave_out(capture, NO_ORIGINAL)
            elif original is not capture and not selection.may_copy(original):
                note.leave_out(capture, _ORIGINAL_BLOCKED, fault=False)
            elif packed := next((each for each in (capture, original) if each.path != each.source), None):
                note.leave_out(capture, f'{packed.source.name} has no random access; use "export warc"')
            elif problem := names.problem_with(capture) or names.problem_with(original):
                note.leave_out(capture, problem)
            else:
                for each in {capture, original}:
                    index.add(each, Location(names.of(each.source), each.offset, each.length))
        for line in index.lines():
            output.file.write(line)
            note.written += 1


class _Names:
    """A file goes by its place in `warcs/` or its bare name, and by its full path if that is taken."""

    def __init__(self, collection: Collection, redactor: Redactor) -> None:
        self._warcs_dir, self._links_dir = collection.warcs_dir, collection.index_dir / "aliases"
        self._redactor = redactor
        self._owners: dict[str, Path] = {}
        self._known: dict[Path, tuple[str, int] | OSError] = {}

    def problem_with(self, capture: Capture) -> str | None:
        """Why a line for it would lead to no record. No record is read, so only the file's size can tell."""
        path = capture.source
        if path not in self._known:
            try:
                with open_archive(path) as file:
                    self._known[path] = self._shown_name(path), file.seek(0, os.SEEK_END)
            except OSError as error:
                self._known[path] = error
        known = self._known[path]
        if isinstance(known, OSError):
            return f"its record in {path.name} can't be read ({known.strerror})"
        return (
            f"{path.name} is too short to hold its record"
            if known[1] < capture.offset + capture.length
            else None
        )

    def of(self, path: Path) -> str:
        """For a file that has no `problem_with` it."""
        known = self._known[path]
        assert not isinstance(known, OSError)
        return known[0]

    def _shown_name(self, path: Path) -> str:
        """A name that tells of a withheld address gives way to a link, which is found from `warcs/`."""
        name = self._plain_name(path)
        if (alias := self._redactor.file(name)) == name:
            return name
        link = self._links_dir / alias.replace("/", "-")
        if not (link.exists() and link.samefile(path)):
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(os.path.relpath(path.resolve(), link.parent.resolve()))
        return Path(os.path.relpath(link.parent.resolve(), self._warcs_dir.resolve()), link.name).as_posix()

    def _plain_name(self, path: Path) -> str:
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
