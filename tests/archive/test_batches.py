"""A file of several batches is committed while it is being read."""

import sqlite3
from contextlib import closing

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.database import database_path
from heritrix_py.archive.updating import update_captures
from tests.support.archives import Page, build_collection, write_warc

URLS = [f"http://h.test/{number}" for number in range(10_500)]
FAIL = (
    "CREATE TRIGGER full BEFORE INSERT ON captures WHEN new.id = 7000 BEGIN SELECT raise(ABORT, 'full'); END"
)


def test_a_commit_that_fails_is_reported_and_the_next_update_goes_on_from_the_one_before(tmp_path):
    collection = build_collection(tmp_path, [Page("http://h.test/", "first")])
    write_warc(collection.warcs_dir, [Page(url, "text") for url in URLS])
    with closing(sqlite3.connect(database_path(collection), isolation_level=None)) as database:
        database.execute(FAIL)
        with pytest.raises(sqlite3.IntegrityError, match="full"):
            update_captures(collection)
        database.execute("DROP TRIGGER full")
    assert update_captures(collection).captures_added == 5_500
    assert [capture.url for capture in CaptureIndex(collection).after(1)] == URLS
    assert update_captures(collection).files_read == 0
