"""An index of format 2 is read as it is, and the next `index` adds what it lacks."""

import gzip
import sqlite3
from contextlib import closing

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.database import database_path
from heritrix_py.archive.updating import update_captures
from indexer import Searcher, build_index
from tests.archive.test_revisits import URL, not_modified, revisited
from tests.support.archives import TO_FORMAT_2, Page, add_pages, build_collection, record

STYLE = "http://h.test/style.css"


def as_format_2(collection, script=""):
    with closing(sqlite3.connect(database_path(collection))) as database:
        database.executescript(TO_FORMAT_2 + script)


def test_its_captures_keep_their_ids_and_gain_their_runs_and_marks(tmp_path):
    collection = build_collection(tmp_path)
    for hour in "01":
        pages = [Page(STYLE, hour, f"202001010{hour}"), Page(URL, "<p>tides", f"202001010{hour}59")]
        add_pages(collection, pages, job="site", run=f"202001010{hour}0000")
    add_pages(collection, [Page(URL, "<title>Just a moment...</title>", "2021")])
    as_format_2(collection)
    captures = CaptureIndex(collection)
    before = [capture.id for capture in captures.after(0)]
    assert (captures.nearest(STYLE, "202001010059").id, captures.nearest(URL).id) == (3, 5)
    update_captures(collection, outside=False)  # as a crawl does, which must not wait for all files
    assert captures.nearest(URL).id == 5
    report = update_captures(collection)
    assert (report.captures_added, report.captures_removed) == (0, 0)
    assert [capture.id for capture in captures.after(0)] == before
    assert (captures.nearest(STYLE, "202001010059").id, captures.nearest(URL).id) == (1, 4)


def test_a_wrong_type_and_a_wrong_original_are_put_right(tmp_path):
    zipped = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n" + gzip.compress(b"<html><p>soundings")
    collection = build_collection(tmp_path, [Page(URL, "older", "2010"), Page(URL, "newer", "2011")])
    add_pages(collection, [not_modified(b"newer")])
    add_pages(collection, [record("response", f"{URL}2", zipped)])
    as_format_2(
        collection,
        "UPDATE captures SET (original_id, digest) = (SELECT id, digest FROM captures WHERE id = 1)"
        " WHERE id = 3;"
        "UPDATE captures SET media_type = 'application/gzip' WHERE id = 4;",
    )
    assert revisited(collection) == b"older"
    build_index(tmp_path, workers=1)
    assert revisited(collection) == b"newer"
    with Searcher(tmp_path) as searcher:
        assert [hit.url for hit in searcher.search("soundings").hits] == [f"{URL}2"]
