"""A WACZ 1.1.1 package: one WARC, its index and a list of pages, which ReplayWeb.page opens."""

import gzip
import hashlib
import json
import shutil
import struct
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, Any

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.audit.fetches import is_fetch
from heritrix_py.crawl.work.identity import software
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.warc.writer import Location
from heritrix_py.web.media import is_html
from indexer.exporting.formats import Output
from indexer.exporting.selection import Selection
from indexer.exporting.subsets import Tally, write_subset
from indexer.exporting.wacz_index import BLOCK_LINES, WaczIndex

_WARC_NAME = "data.warc.gz"
_BLOCKS_NAME = "index.cdx.gz"
_TITLE_BYTES = 64 * 1024


class _Package:
    """A ZIP file that lists its members' sizes and digests. They are stored, so that ranges can be read."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.resources: list[dict[str, Any]] = []

    @contextmanager
    def member(self, path: str, may_be_large: bool = True) -> Iterator[Tally]:
        info = zipfile.ZipInfo(path, time.gmtime()[:6])
        info.external_attr = 0o644 << 16
        # ReplayWeb.page takes a member with no extra field in the ZIP's directory to have none in its own
        # header, where ZIP64 puts one. Any extra field, here the time, makes it look.
        info.extra = struct.pack("<2sHBI", b"UT", 5, 1, int(time.time()))
        with self._archive.open(info, "w", force_zip64=may_be_large) as stream:
            yield (tally := Tally(stream))
        digest = f"sha256:{tally.digest.hexdigest()}"
        # Without a type, validators try to read a member as a table.
        self.resources.append(
            {
                "name": PurePosixPath(path).name,
                "path": path,
                "hash": digest,
                "bytes": tally.tell(),
                "type": "file",
            }
        )

    def add_json(self, path: str, value: dict[str, Any]) -> None:
        with self.member(path, may_be_large=False) as member:
            member.write(json.dumps(value, indent=2).encode())


def write(selection: Selection, output: Output) -> None:
    with (
        zipfile.ZipFile(output.file, "w") as archive,
        closing(WaczIndex(selection.index, selection.note)) as index,
        (output.scratch / "pages").open("w+b") as pages,
        (output.scratch / "blocks").open("w+b") as blocks,
    ):

        def enter(capture: Capture, location: Location) -> None:
            index.add(capture, location)
            if _is_page(capture):
                pages.write(_json_line(_page(selection.index, capture)))

        package = _Package(archive)
        pages.write(_json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}))
        with package.member(f"archive/{_WARC_NAME}") as member:
            write_subset(selection, member, _WARC_NAME, enter)
        _add_index(package, index.lines(), blocks)
        _add_file(package, "pages/pages.jsonl", pages)
        package.add_json("datapackage.json", _description(selection, output, package))
        described = package.resources[-1]
        package.add_json("datapackage-digest.json", {"path": described["path"], "hash": described["hash"]})


def _add_index(package: _Package, lines: Iterator[bytes], blocks: IO[bytes]) -> None:
    first = list(islice(lines, BLOCK_LINES + 1))
    if len(first) <= BLOCK_LINES:
        with package.member("indexes/index.cdx", may_be_large=False) as member:
            member.write(b"".join(first))
        return
    lines = chain(first, lines)
    blocks.write(b"!meta 0 " + _json_line({"format": "cdxj-gzip-1.0", "filename": _BLOCKS_NAME}))
    with package.member(f"indexes/{_BLOCKS_NAME}") as member:
        while block := list(islice(lines, BLOCK_LINES)):
            packed = gzip.compress(b"".join(block), 6, mtime=0)
            digest = f"sha256:{hashlib.sha256(packed).hexdigest()}"
            key, timestamp, _ = block[0].split(b" ", 2)
            place = {"offset": member.tell(), "length": len(packed), "digest": digest}
            blocks.write(b" ".join([key, timestamp, _json_line(place)]))
            member.write(packed)
    _add_file(package, "indexes/index.idx", blocks)


def _add_file(package: _Package, path: str, file: IO[bytes]) -> None:
    file.seek(0)
    with package.member(path) as member:
        shutil.copyfileobj(file, member)


def _is_page(capture: Capture) -> bool:
    has_listed_type = is_html(capture.media_type) or capture.media_type == "application/pdf"
    is_document = (
        capture.status == 200 and not capture.interstitial and capture.method == "GET" and has_listed_type
    )
    is_on_the_web = is_fetch(capture) or (capture.kind == "resource" and capture.url.startswith("http"))
    return is_document and is_on_the_web and not capture.url.endswith("/robots.txt")


def _page(captures: CaptureIndex, capture: Capture) -> dict[str, str]:
    return {
        "id": hashlib.sha256(f"{capture.id} {capture.date} {capture.url}".encode()).hexdigest()[:32],
        "url": capture.url,
        "ts": f"{capture.date[:23]}Z",
        "title": _title(captures, capture) or capture.url,
    }


def _title(captures: CaptureIndex, capture: Capture) -> str:
    if not is_html(capture.media_type):
        return ""
    try:
        content = load_content(captures, capture)
        start = content.read(_TITLE_BYTES)
    except UnreadableCapture:
        return ""
    return extract_html(start, content.charset, capture.url).title


def _description(selection: Selection, output: Output, package: _Package) -> dict[str, Any]:
    note = selection.note
    return {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "title": selection.collection.description or output.name,
        "description": note.headline(),
        "created": note.created,
        "software": software(),
        "export": note.summary(),
        "resources": package.resources,
    }


def _json_line(value: dict[str, Any]) -> bytes:
    return json.dumps(value).encode() + b"\n"
