import gzip
import os
import random
import shutil

import pytest
import zstandard

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.updating import update_captures
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.locks import LockBusy
from heritrix_py.warc.digests import digest_of
from tests.support.archives import Page, add_pages, build_collection, record, write_warc

URL = "http://h.test/a"
NOT_MODIFIED = ("WARC-Profile", "http://netpreserve.org/warc/1.1/revisit/server-not-modified")


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path / "c")


@pytest.fixture
def captures(collection):
    return CaptureIndex(collection)


def body(captures, url=URL, timestamp=None):
    return load_content(captures, captures.nearest(url, timestamp)).read()


def test_the_nearest_capture_and_its_neighbours(collection, captures):
    assert captures.nearest(URL) is None
    add_pages(collection, [Page(URL, year, year) for year in ("2020", "2010")])
    add_pages(collection, [Page("https://www.h.test/a", "2014", "2014")])
    assert [body(captures, URL, at) for at in ("1999", "2013", "2018", None)] == [
        b"2010",
        b"2014",
        b"2020",
        b"2020",
    ]
    line = captures.timeline(captures.nearest(URL, "2010"))
    assert (line.previous, line.next.timestamp[:4], line.last.timestamp[:4]) == (None, "2014", "2020")


def test_the_exact_url_is_preferred_to_others_with_its_key(collection, captures):
    add_pages(
        collection, [Page(URL, "lower", "2010"), Page("http://h.test/A", "upper"), Page(URL + "/", "slash")]
    )
    assert [body(captures, f"http://h.test/{path}") for path in ("a", "A", "a/")] == [
        b"lower",
        b"upper",
        b"slash",
    ]
    assert captures.nearest("http://h.test/A/") is not None
    assert len(captures.of_url(URL)) == 1


def test_a_redirect_to_https_and_a_failed_try_yield_to_the_page(collection, captures):
    secure = "https://h.test/a"
    redirect = Page(URL, "", "20200101000000", status=301, headers={"Location": secure})
    add_pages(
        collection,
        [
            redirect,
            Page(secure, "busy", "20200101000001", status=503),
            Page(secure, "page", "20200101000009"),
        ],
    )
    assert body(captures, URL, "20200101000000") == b"page"
    assert body(captures, secure, "20200101000001") == b"busy"


def test_a_revisit_indexed_before_its_original_is_decoded_by_the_originals_headers(collection, captures):
    zipped = gzip.compress(b"text")
    add_pages(collection, [Page(URL, zipped, "2021", headers={"X-Visit": "2"}, revisit=True)] * 300)
    with pytest.raises(UnreadableCapture, match="earlier one"):
        body(captures)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    add_pages(
        collection, [record("response", URL + "x", head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped))]
    )
    content = load_content(captures, captures.nearest(URL))
    assert (content.read(), content.headers.get("X-Visit")) == (b"text", "2")


def test_a_revisit_with_no_headers_and_no_pointer_takes_the_latest_earlier_capture(collection, captures):
    fields = [NOT_MODIFIED, ("WARC-Payload-Digest", digest_of(b""))]
    write_warc(collection.warcs_dir, [Page(URL, "old", "2010"), record("revisit", URL, b"", "2012", fields)])
    add_pages(collection, [Page(URL, "right", "2011"), Page(URL, "later", "2013"), Page(URL + "x", "")])
    revisit = captures.nearest(URL, "2012")
    assert (revisit.kind, revisit.status, revisit.media_type) == ("revisit", 200, "text/html")
    assert body(captures, URL, "2012") == b"right"


@pytest.mark.parametrize("request_first", [True, False])
def test_a_post_does_not_answer_for_a_get(collection, captures, request_first):
    pair = [record("request", URL, b"POST /a HTTP/1.1\r\n\r\nx=1"), Page(URL, "posted", "2030")]
    add_pages(collection, pair if request_first else pair[::-1])
    add_pages(collection, [Page(URL, "got")])
    assert [capture.method for capture in captures.of_url(URL)] == ["GET", "POST"]
    assert body(captures) == b"got"


def test_a_body_that_is_plain_in_spite_of_its_headers(collection, captures):
    add_pages(
        collection,
        [Page(URL, "<p>plain", headers={"Transfer-Encoding": "chunked", "Content-Encoding": "gzip"})],
    )
    assert body(captures) == b"<p>plain"


@pytest.mark.parametrize(
    ("coding", "encode"),
    [
        (b"Content-Encoding: gzip", gzip.compress),
        (b"Transfer-Encoding: gzip", gzip.compress),
        (b"Content-Encoding: zstd", zstandard.compress),
    ],
)
def test_the_type_is_sniffed_from_the_body_that_a_reader_gets(collection, captures, coding, encode):
    page = b"<html>" + random.Random(1).randbytes(200_000).hex().encode()
    add_pages(collection, [record("response", URL, b"HTTP/1.1 200 OK\r\n%s\r\n\r\n" % coding + encode(page))])
    assert (captures.nearest(URL).media_type, body(captures) == page) == ("text/html", True)


def test_an_open_file_is_read_as_it_grows_and_keeps_its_captures_when_finished(collection, captures):
    path = write_warc(collection.warcs_dir, [Page(URL, "one"), Page(URL + "2", "two")])
    data = path.read_bytes()
    growing = path.rename(f"{path}.open")
    growing.write_bytes(data[:-20])
    report = update_captures(collection)
    assert (report.captures_added, report.damage, body(captures)) == (1, [], b"one")
    growing.write_bytes(data)
    growing.rename(path)
    report = update_captures(collection)
    assert (report.captures_added, report.captures_removed, body(captures, URL + "2")) == (1, 0, b"two")


def test_files_that_are_touched_moved_changed_and_removed(collection, captures):
    path = add_pages(collection, [Page(URL, "one")])
    first = captures.nearest(URL).id
    os.utime(path, (1, 1))
    assert update_captures(collection).files_read == 0
    path = path.rename(path.with_name("moved.warc.gz"))
    update_captures(collection)
    assert (captures.nearest(URL).id, body(captures)) == (first, b"one")
    write_warc(collection.warcs_dir, [Page(URL, "other")]).replace(path)
    update_captures(collection)
    assert (body(captures), captures.removed_after(0)) == (b"other", [(1, first)])
    path.unlink()
    assert (update_captures(collection).captures_removed, captures.count(), captures.sites()) == (1, 0, [])


def test_the_index_can_be_deleted_and_made_again_under_a_reader(collection, captures):
    add_pages(collection, [Page(URL, "one")])
    identity = captures.identity
    shutil.rmtree(collection.index_dir)
    update_captures(collection)
    assert captures.identity != identity
    assert body(captures) == b"one"


def test_summaries_and_prefixes(collection, captures):
    add_pages(
        collection,
        [
            Page("http://h.test/robots.txt", "", "202001", "text/plain"),
            Page("http://h.test/d/", "", "202001"),
        ],
    )
    add_pages(
        collection,
        [
            Page("http://h.test/d/x", "", "202002"),
            Page("http://h.test/d2"),
            record("response", "dns:h.test", b"x"),
        ],
    )
    (site,) = captures.sites()
    assert (site.site, site.captures, site.pages, site.entry_url) == ("h.test", 4, 3, "http://h.test/d/")
    assert [(month.month, month.captures) for month in captures.months()] == [
        ("202001", 2),
        ("202002", 1),
        ("202601", 1),
    ]
    assert [found.url for found in captures.with_prefix("http://h.test/d/", 9)] == [
        "http://h.test/d/",
        "http://h.test/d/x",
    ]


def test_a_newer_collection_is_refused_and_left_alone(collection):
    (settings := collection.root / "collection.toml").write_text("format = 99\nnovelty = 1\n")
    with pytest.raises(HeritrixError, match="format 99"):
        Collection.create(collection.root)
    assert "novelty" in settings.read_text()


def test_a_lock_has_one_holder(collection):
    with collection.lock("work"), pytest.raises(LockBusy), collection.lock("work", wait=False):
        pass
    with collection.lock("work", wait=False):
        pass


def test_a_folder_lists_its_own_page_with_a_query(tmp_path):
    urls = [f"http://h.test/{path}" for path in ("d/", "d/a", "d/?page=2", "d2?page=2")]
    captures = CaptureIndex(build_collection(tmp_path, [Page(url, url) for url in urls]))
    assert [found.url for found in captures.with_prefix(urls[0], 9)] == urls[:3]
    assert list(captures.keys_with_prefix(urls[0], "test,h)/d/a")) == ["test,h)/d?page=2"]
