"""Files as old tools and bad disks leave them."""

import gzip
import json

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import files_in
from heritrix_py.archive.updating import update_captures
from heritrix_py.warc.reader import scan_records
from tests.support.archives import Page, build_collection, record, write_warc

pytestmark = pytest.mark.in_process

BOM = b"\xef\xbb\xbf"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"


def plain(number, length_error=0):
    block = HEAD + b"page %d" % number
    return (
        b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:x:%d>\r\n"
        b"WARC-Date: 2010-01-01T00:00:00Z\r\nWARC-Target-URI: http://a.test/%d\r\n"
        b"Content-Length: %d\r\n\r\n%b\r\n\r\n" % (number, number, len(block) + length_error, block)
    )


def read(folder, **files):
    collection = Collection.create(folder)
    for name, data in files.items():
        (collection.warcs_dir / name.replace("_", ".")).write_bytes(data)
    report = update_captures(collection)
    return sorted(int(capture.url[-1]) for capture in CaptureIndex(collection).after(0)), report


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_byte_order_mark_is_not_damage(tmp_path, pack):
    pages, report = read(tmp_path, a_warc=pack(BOM + plain(1) + plain(2)))
    assert (pages, report.damage) == ([1, 2], [])


@pytest.mark.parametrize(
    "first",
    [plain(1, -3), plain(1, 9), plain(1, 99999), plain(0, -3) + plain(1, -3), b"junk\n", b"x" + bytes(5000)],
    ids=["short", "long", "past the end", "two short", "junk", "zeros"],
)
def test_a_bad_first_record_does_not_cost_a_file_gzipped_as_a_whole(tmp_path, first):
    pages, report = read(tmp_path, a_warc=gzip.compress(first + plain(2) + plain(3)))
    assert (pages, len(report.damage)) == ([2, 3], 1)


def test_an_arc_given_twice_is_not_a_hasty_crawl(cli, tmp_path):
    def arc_record(url, block):
        return b"%b 0.0.0.0 20080101000000 text/plain %d\n%b\n" % (url, len(block), block)

    arc = arc_record(b"filedesc://a.arc", b"<arcmetadata><dcterms:isPartOf>job</dcterms:isPartOf>\n")
    arc += arc_record(b"http://a.test/robots.txt", HEAD + b"User-agent: *\nCrawl-delay: 10\n")
    arc += arc_record(b"http://a.test/1", HEAD).replace(b"0101000000", b"0101000100")
    (tmp_path / "a.arc").write_bytes(arc)
    (tmp_path / "b.arc").write_bytes(arc)
    assert cli("audit", tmp_path / "a.arc", tmp_path / "b.arc").returncode == 0


def test_a_leftover_open_file_does_not_hide_the_finished_one(tmp_path):
    assert read(tmp_path, a_warc=plain(1) + plain(2), a_warc_open=plain(3))[0] == [1, 2, 3]


def test_a_file_that_is_finished_during_the_listing_is_found(tmp_path):
    (tmp_path / "a.warc").touch()
    (tmp_path / "b.warc.open").touch()
    listing = files_in([str(tmp_path)], [])
    next(listing)
    (tmp_path / "b.warc.open").rename(tmp_path / "b.warc")
    assert list(listing) == [tmp_path / "b.warc"]


def test_damage_is_recalled_until_the_file_is_whole(tmp_path):
    assert len(read(tmp_path, a_warc=plain(1) + plain(2)[:-20])[1].damage) == 1
    (warning,) = read(tmp_path)[1].warnings
    assert "a.warc has 1 damaged record" in warning
    pages, report = read(tmp_path, a_warc=plain(1) + plain(2))
    assert (pages, report.warnings) == ([1, 2], [])


def test_segments_are_joined_across_files_and_a_missing_one_is_told(cli, tmp_path):
    url, folder, out = "http://a.test/big", tmp_path / "c", tmp_path / "out.warc.gz"
    first = record("response", url, HEAD + b"one ", fields=[("WARC-Segment-Number", "1")])
    origin = ("WARC-Segment-Origin-ID", first.id)
    second = record("continuation", url, b"two ", fields=[origin, ("WARC-Segment-Number", "2")])
    closing = [origin, ("WARC-Segment-Number", "3"), ("WARC-Segment-Total-Length", str(len(HEAD) + 13))]
    collection = build_collection(folder, [first, second])
    done = cli("get", url, "-c", folder)
    assert (done.returncode, done.stdout) == (1, "one two ")
    assert "segments" in cli("verify", "-c", folder).stdout
    write_warc(collection.warcs_dir, [record("continuation", url, b"three", fields=closing)])
    assert cli("export", "warc", "-o", out, "-c", folder).returncode == 0
    assert cli("get", url, "-c", folder).stdout == "one two three"
    assert cli("verify", out).returncode == 0


def test_a_full_export_counts_the_records_of_no_capture(cli, tmp_path):
    request = record("request", "http://a.test/", b"GET / HTTP/1.1\r\n\r\n")
    build_collection(tmp_path / "c", [Page("http://a.test/"), request, record("metadata", "urn:log", b"x")])
    cli("export", "warc", "-o", tmp_path / "out.warc.gz", "-c", tmp_path / "c")
    note = json.loads(list(scan_records(tmp_path / "out.warc.gz"))[-1].head)
    assert note["remarks"] == ["Records that belong to no capture were not copied: 1."]


def test_auditing_one_file_finds_robots_txt_in_its_collection(cli, tmp_path):
    rules = Page("http://a.test/robots.txt", "User-agent: *\nDisallow: /x\n", content_type="text/plain")
    collection = build_collection(tmp_path / "c", [rules])
    path = write_warc(collection.warcs_dir, [Page("http://a.test/x", timestamp="20260101000100")])
    update_captures(collection)
    done = cli("audit", path)
    assert done.returncode == 1
    assert "Disallow: /x" in done.stdout


def test_an_index_on_a_missing_disk_is_not_taken_for_an_empty_one(cli, tmp_path):
    Collection.create(tmp_path / "c").changed(index=str(tmp_path / "disk" / "index"))
    done = cli("get", "http://a.test/", "-c", tmp_path / "c")
    assert done.returncode == 1
    assert "Mount its disk" in done.stderr
