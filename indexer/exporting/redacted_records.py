"""A record without the withheld addresses that the crawler wrote into it. What a site sent stays."""

from pathlib import Path

from heritrix_py.crawl.redaction import Redactor
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.reader import block_chunks
from heritrix_py.warc.records import Record
from heritrix_py.web.headers import Headers
from heritrix_py.web.messages import find_head_end

_FILE_FIELDS = ("warc-filename", "warc-robots-filename")
_BINARY = ("image/", "audio/", "video/")


def redacted(redactor: Redactor, path: Path, record: Record, at: str) -> Record:
    """If its block changes, all of that is in `head`. `at` is the timestamp of the capture that it is for."""
    if not redactor.policy.in_force:
        return record
    fields = [
        (name, redactor.file(value) if name.lower() in _FILE_FIELDS else value)
        for name, value in record.headers
    ]
    if redactor.hides(record.headers.get("warc-robots-target-uri", ""), at):
        fields = [field for field in fields if not field[0].lower().startswith("warc-robots-")]
    record = record._replace(headers=Headers(fields))
    if not _is_crawlers_own(record):
        return record
    block = b"".join(block_chunks(path, record))
    # A request's body is a part of the key by which its answer is found.
    end = find_head_end(block) if record.type == "request" else 0
    own, rest = (block[:end], block[end:]) if end > 0 else (block, b"")
    text = redactor.text(own.decode(errors="surrogateescape"), *filter(None, [record.url]), at=at)
    if (changed := text.encode(errors="surrogateescape") + rest) == block:
        return record
    stale = {"content-length", "warc-block-digest", *(["warc-payload-digest"] * (record.type != "request"))}
    fields = [field for field in fields if field[0].lower() not in stale]
    fields += [("WARC-Block-Digest", digest_of(changed)), ("Content-Length", str(len(changed)))]
    return record._replace(headers=Headers(fields), head=changed, size=len(changed))


def _is_crawlers_own(record: Record) -> bool:
    """Other crawlers keep their logs and lists of URLs as resources under names such as `urn:pageinfo:`."""
    if record.headers.get("content-type", "").startswith(_BINARY):
        return False
    is_note = record.type == "resource" and not record.url.startswith(("http:", "https:", "ftp:"))
    return is_note or record.type in ("request", "metadata", "warcinfo")
