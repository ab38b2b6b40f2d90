"""A malformed record keeps its content, and its flaw is reported, and no false fault beside it."""

import gzip
import json
import os
import random

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.content import load_content
from heritrix_py.archive.updating import update_captures
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.records import KEPT_BYTES

pytestmark = pytest.mark.in_process

URL, BODY = "http://a.test/", b"<p>The tide\ntables of\r\nthe harbour</p>"
WARCINFO = (
    b"WARC/1.0\r\nWARC-Type: warcinfo\r\nWARC-Record-ID: <urn:x:0>\r\nWARC-Date: 2009-09-09T00:00:00Z\r\n"
)
WARCINFO += b"Content-Length: 6\r\n\r\na: b\r\n\r\n\r\n"
either_form = pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])


def response(
    body=BODY, date="2014-01-27T17:12:00Z", status="200 OK", end="\r\n", excess=0, field="A: b", url=URL
):
    block = end.join([f"HTTP/1.1 {status}", "Content-Type: text/html", field, "", ""]).encode() + body
    fields = ["WARC/1.0", "WARC-Type: response", f"WARC-Record-ID: <urn:x:{url}>", f"WARC-Date: {date}"]
    fields += [f"WARC-Target-URI: {url}", f"WARC-Payload-Digest: {digest_of(body)}"]
    return (
        end.join([*fields, f"Content-Length: {len(block) + excess}", "", ""]).encode()
        + block
        + 2 * end.encode()
    )


@pytest.fixture
def outcome(cli, tmp_path):
    """Index a file, and give the capture, its body, what `index` said and the kinds of faults.

    Its export must hold the same, and have no fault.
    """

    def read(root):
        captures = CaptureIndex(Collection.open(root))
        capture = captures.nearest(URL)
        return capture, load_content(captures, capture).read()

    def index(data):
        path, exported = tmp_path / "a.warc", tmp_path / "out.warc.gz"
        path.write_bytes(data)
        os.utime(path, (1e9, 1e9))
        said = cli("index", path, "-c", tmp_path / "c", "--workers", 1).stderr
        assert "damaged" not in said
        faults = json.loads(cli("verify", path, "--json").stdout)["files"][0]["faults"]
        capture, body = read(tmp_path / "c")
        assert cli("export", "warc", "-o", exported, "-c", tmp_path / "c").returncode == 0
        assert cli("verify", exported).returncode == 0
        update_captures(Collection.create(tmp_path / "copy").changed(archives=[str(exported)]))
        copy, copied_body = read(tmp_path / "copy")
        assert (copy.timestamp, copy.truncated, copied_body) == (capture.timestamp, capture.truncated, body)
        return capture, body, said, [fault["kind"] for fault in faults]

    return index


def test_a_date_in_another_form(outcome):
    capture, body, said, faults = outcome(response(date="Mon, 27 Jan 2014 17:12:00 GMT"))
    assert (capture.timestamp, body, faults) == ("20140127171200", BODY, ["date"])
    assert "offset 0 was kept, though its WARC-Date is not in the standard form" in said


@pytest.mark.parametrize(
    ("before", "field", "timestamp"),
    [
        (WARCINFO, "Date: Tue, 28 Jan 2014 00:00:00 GMT", "20140128000000"),
        (WARCINFO, "A: b", "20090909000000"),
        (b"", "A: b", "20010909014640"),
    ],
    ids=["of the response", "of the record before", "of the file"],
)
def test_another_date_stands_in_for_one_with_two_meanings(outcome, before, field, timestamp):
    capture, body, said, faults = outcome(before + response(date="01/02/2014", field=field))
    assert (capture.timestamp, body, faults, "stands in" in said) == (timestamp, BODY, ["field"], True)


@either_form
@pytest.mark.parametrize("excess", [1, 4, 9])
def test_a_last_record_whose_length_is_too_great_is_whole(outcome, pack, excess):
    capture, body, said, faults = outcome(pack(WARCINFO) + pack(response(excess=excess)))
    assert (body, capture.truncated, faults, "too great" in said) == (BODY, None, ["framing"], True)


@either_form
@pytest.mark.parametrize("size", [100, 2 * KEPT_BYTES])
def test_a_last_record_that_is_a_few_bytes_short_is_kept_as_incomplete(outcome, pack, size):
    whole = b"<p>" + random.Random(0).randbytes(size // 2).hex().encode()
    capture, body, said, faults = outcome(pack(WARCINFO) + pack(response(whole)[: -4 - 7]))
    assert (body, capture.truncated, faults) == (whole[:-7], "unspecified", ["framing"])
    assert "lacks the last 7 of its bytes" in said


def test_a_large_record_in_mid_file_whose_length_takes_in_a_line_end(outcome):
    whole = b"<p>" + b"x" * 2 * KEPT_BYTES
    assert outcome(response(whole, excess=2) + response(url=f"{URL}2"))[1::2] == (whole, ["framing"])


def test_a_gzip_member_without_its_last_bytes(outcome):
    capture, body, _, faults = outcome(gzip.compress(WARCINFO) + gzip.compress(response())[:-5])
    assert (body, capture.truncated, faults) == (BODY, None, ["framing"])


def test_a_file_that_was_still_being_copied_is_read_again(tmp_path):
    collection, captures = Collection.create(tmp_path), CaptureIndex(Collection.open(tmp_path))
    for data in (response()[:-9], response()):
        (collection.warcs_dir / "a.warc").write_bytes(data)
        assert update_captures(collection).damage == []
    assert [load_content(captures, capture).read() for capture in captures.of_url(URL)] == [BODY]


@either_form
def test_lines_that_end_in_two_returns(outcome, pack):
    records = [response(end="\r\r\n", url=url) for url in (URL, f"{URL}2")]
    capture, body, said, faults = outcome(b"".join(map(pack, records)))
    assert (capture.media_type, body, faults) == ("text/html", BODY, [])
    assert "CR CR LF. So were 1 more" in said


@either_form
def test_a_file_written_in_text_mode(outcome, pack):
    _, body, said, faults = outcome(pack((WARCINFO + response()).replace(b"\n", b"\r\n")))
    assert (body, faults, "text mode" in said) == (BODY, [], True)


@pytest.mark.parametrize("status", ["0", "0 Unknown", "000 "])
def test_status_zero(outcome, cli, tmp_path, status):
    capture, body, said, faults = outcome(response(status=status))
    assert (capture.media_type, body, faults, "status is 0" in said) == ("text/html", BODY, [], True)
    assert URL in cli("search", "harbour", "-c", tmp_path / "c").stdout
