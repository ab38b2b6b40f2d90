"""What must hold for any bytes. `run.py` feeds these from atheris, and the tests replay its findings."""

import gzip
import tempfile
from contextlib import suppress
from pathlib import Path

from heritrix_py.archive.entries import CAPTURE_TYPES, entry_for
from heritrix_py.warc.checking import check_record
from heritrix_py.warc.reader import read_record, scan_records
from heritrix_py.warc.records import BrokenRecord, NotSeekable, Record
from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.codings import decode_content
from heritrix_py.web.framing import BodyFramer
from heritrix_py.web.media import parse_content_type, sniff_media_type
from heritrix_py.web.messages import MalformedMessage, find_head_end, parse_request_head, parse_response_head
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_http_date
from heritrix_py.web.urls import resolve_header
from indexer.attributes.selections import Selection
from indexer.errors import QueryError
from indexer.query.expansion import expand
from indexer.query.parser import parse_query
from indexer.query.spelling import suggest
from indexer.query.windows import date_window, without_dates


def http_message(data):
    """A message is refused as malformed, or gives the same payload however its bytes arrive."""
    end = max(find_head_end(data), 0)
    with suppress(MalformedMessage):
        parse_request_head(data[:end])
    try:
        head = parse_response_head(data[:end])
    except MalformedMessage:
        return
    at_once, by_byte = BodyFramer(head), BodyFramer(head)
    payload = at_once.feed(data[end:])
    assert payload == b"".join(by_byte.feed(data[at : at + 1]) for at in range(end, len(data)))
    assert (at_once.done, at_once.surplus) == (by_byte.done, by_byte.surplus)
    body = decode_content(payload, head.headers, 100_000).data
    media_type, label = parse_content_type(head.headers.get("content-type"))
    decode_text(body, sniff_charset(body, label, sniff_media_type(body, media_type)))
    surt_key(resolve_header(head.headers.get("location", ""), "http://h.test/") or "")
    parse_http_date(head.headers.get("date", ""))


def warc_framing(data):
    """Entries follow one another, and each record is found again at its offset. Tried plain and gzipped."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x")
        for packed in (data, b"".join(gzip.compress(part, 1) for part in data.split(b"\xff\xff"))):
            path.write_bytes(packed)
            with suppress(NotSeekable):
                _check_entries(path, len(packed))


def _check_entries(path, size):
    end = 0
    for entry in scan_records(path):
        assert end <= entry.offset < entry.offset + entry.length <= size
        end = entry.offset + entry.length
        if isinstance(entry, Record):
            assert read_record(path, entry.offset) == entry
            check_record(path, entry)
            if entry.type in CAPTURE_TYPES:
                with suppress(BrokenRecord):
                    entry_for(path, entry)


def query_text(data):
    """A query is refused in one line that points into it, or can be expanded and corrected."""
    text = data.decode(errors="surrogateescape")
    for any_word in (False, True):
        try:
            tree = parse_query(text, any_word)
        except QueryError as error:
            assert len(str(error).splitlines()) == 1
            assert 0 <= error.position <= len(text)
            return
        date_window(tree)
        expand(
            without_dates(tree, None), (), dict.fromkeys(["en", "fr", "ru", "ar"], 1), lambda _: Selection()
        )
    assert suggest(text, ()) is None


_RESPONSE = (
    b"HTTP/1.1 301 Moved\r\nLocation: //a.test/%41?b\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT\r\n"
    b"Content-Type: text/html; charset=utf-8\r\n"
    b"Content-Encoding: deflate\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"13\r\n<meta charset=big5>\r\n0\r\n\r\n"
)
_RECORD = (
    b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: <http://a.test/>\r\n"
    b"WARC-Date: 2020-01-02T03:04:05Z\r\n"
    b"WARC-Payload-Digest: sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709\r\n"
    b"Content-Length: %d\r\n\r\n%s\r\n\r\n"
) % (len(_RESPONSE), _RESPONSE)
_ARC = (
    b"filedesc://a 0.0.0.0 20080430204825 text/plain 2\nx\n\n"
    b"http://a.test/ 1.2.3.4 20080430204826 a/b 2\nhi\n"
)

SEEDS = {
    query_text: [
        b'title:(tide* OR "a b"~5) AND NOT url:http://a/%41 -C++ f(x)',
        b"site:a.org:81 type:text/* lang:pt-BR linksto:a.org/b -(after:2020-05 before:20210102030405)",
        "“été” новый الكتاب 東京*".encode(),
    ],
    http_message: [
        _RESPONSE,
        b"HTTP/1.0 200\nContent-Length: 2\nContent-Encoding: br, zstd\n\nhi",
        b"GET / HTTP/1.1\n\n",
    ],
    warc_framing: [_RECORD * 2, _RECORD + b"\xff\xff" + _RECORD.replace(b"response", b"revisit"), _ARC],
}
