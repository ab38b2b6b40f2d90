"""Collections made from pages that a test writes down, without a crawl."""

from dataclasses import dataclass
from http import HTTPStatus

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.updating import update_captures
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.writer import WarcWriter, new_record_id, pack_record
from heritrix_py.web.timestamps import parse_timestamp

IDENTICAL_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
TO_FORMAT_2 = """
DROP TABLE spans; DROP TABLE interstitials; DROP TABLE marks; DROP TABLE guesses; DROP TABLE outdated;
CREATE TABLE older (capture INTEGER PRIMARY KEY, not_modified, record_id, key, timestamp);
INSERT INTO older SELECT capture, not_modified, record_id, key, timestamp FROM referrals;
DROP TABLE referrals; ALTER TABLE older RENAME TO referrals; PRAGMA user_version = 2;
"""


@dataclass
class Page:
    """A capture. With `revisit`, only its head and digest are stored. `fields` go in the WARC header."""

    url: str
    body: str | bytes = b""
    timestamp: str = "20260101000000"
    content_type: str | None = "text/html; charset=utf-8"
    status: int = 200
    headers: dict | list | tuple = ()
    revisit: bool = False
    fields: tuple = ()

    def packed(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = list(self.headers.items() if isinstance(self.headers, dict) else self.headers)
        if self.content_type:
            headers.append(("Content-Type", self.content_type))
        headers.append(("Content-Length", len(body)))
        lines = [f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}"]
        head = "\r\n".join([*lines, *(f"{name}: {value}" for name, value in headers), "", ""]).encode(
            "latin-1"
        )
        fields = [("WARC-Payload-Digest", digest_of(body)), *self.fields]
        if self.revisit:
            return record(
                "revisit", self.url, head, self.timestamp, [*fields, ("WARC-Profile", IDENTICAL_PAYLOAD)]
            )
        return record("response", self.url, head + body, self.timestamp, fields)


def record(kind, url, block, timestamp="20260101000000", fields=(), record_id=None):
    """Any record, with exactly this block."""
    fields = [("WARC-Target-URI", url), *fields]
    if not any(name == "Content-Type" for name, _ in fields):
        message = "request" if kind == "request" else "response"
        fields.append(("Content-Type", f"application/http; msgtype={message}"))
    return pack_record(kind, record_id or new_record_id(), parse_timestamp(timestamp), fields, block)


def mark_of(capture, url, timestamp, kind="bot-check"):
    """The metadata record by which the crawler marks a packed capture as an interstitial."""
    fields = [("WARC-Concurrent-To", capture.id), ("WARC-Interstitial", kind)]
    return record("metadata", url, b"", timestamp, [*fields, ("Content-Type", "application/warc-fields")])


def write_warc(folder, pages, **warcinfo):
    """Write pages, or packed records, into one new WARC, and return its path."""
    with WarcWriter(folder, "test", [("software", "heritrix-py tests"), *warcinfo.items()]) as writer:
        locations = writer.append([page.packed() if isinstance(page, Page) else page for page in pages])
    return folder / locations[0].filename


def add_pages(collection, pages, **warcinfo):
    path = write_warc(collection.warcs_dir, pages, **warcinfo)
    update_captures(collection)
    return path


def build_collection(path, pages=()):
    collection = Collection.create(path)
    if pages := list(pages):
        add_pages(collection, pages)
    return collection
