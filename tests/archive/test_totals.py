"""The running totals stay equal to a fresh count, and an index of format 1 gives the same answers."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.archive.capture import Overview
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.database import database_path
from heritrix_py.archive.totals import origin_digest
from heritrix_py.archive.updating import update_captures
from heritrix_py.errors import BadInput
from heritrix_py.watch.changes.comparing import find_changes
from heritrix_py.watch.changes.texts import Texts
from tests.support.archives import TO_FORMAT_2, Page, add_pages, build_collection, record

NOT_MODIFIED = ("WARC-Profile", "http://netpreserve.org/warc/1.1/revisit/server-not-modified")
PAGES = [
    Page("http://a.test/", "first", "20200101000000"),
    Page("http://a.test/", "second", "20220101000000"),
    Page("http://a.test:8080/", "port", "20210101000000"),
    Page("https://www.b.test/", "other", "20230101000000"),
]
TO_FORMAT_1 = f"""{TO_FORMAT_2}
DROP TRIGGER site_added; DROP TRIGGER site_removed; DROP TABLE overall; DROP TABLE origins;
DROP INDEX captures_by_time; DROP INDEX removed_by_capture; DROP INDEX sites_by_first;
DROP INDEX sites_by_last; PRAGMA user_version = 1;
"""


def totals_of(collection):
    origins = ["https://a.test", "http://a.test:8080", "https://www.b.test", "http://c.test"]
    with closing(CaptureIndex(collection)) as captures:
        assert captures.count_after(0) == len(list(captures.after(0)))
        assert captures.count_after(2) == len(list(captures.after(2)))
        found = [origin for origin in origins if captures.origin_with(origin_digest(origin)) == origin]
        return captures.overview(), captures.sites(), captures.months(), found


def test_totals_follow_files_that_come_and_go(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    before = totals_of(collection)
    assert before[0] == Overview(3, "20200101000000", "20230101000000")
    more = [Page("http://a.test/x", "x", "20190101000000"), Page("http://c.test/", "c", "20220101000000")]
    path = add_pages(collection, [*more, record("resource", "dns:c.test", b"", "20240101000000")])
    overview, _, _, origins = totals_of(collection)
    assert (overview, len(origins)) == (Overview(4, "20190101000000", "20230101000000"), 4)
    path.unlink()
    update_captures(collection)
    assert totals_of(collection) == before


def test_a_revisit_counts_as_a_page_once_its_original_is_found(tmp_path):
    revisit = record("revisit", "http://a.test/", b"", "20250101000000", [NOT_MODIFIED])
    collection = build_collection(tmp_path, [revisit])
    assert update_captures(collection).waiting_revisits == 1
    add_pages(collection, PAGES)
    assert update_captures(collection).waiting_revisits == 0
    _, sites, months, _ = totals_of(collection)
    assert (sites[0].pages, months[-1].pages) == (3, 1)
    shutil.rmtree(collection.index_dir)
    update_captures(collection)
    assert totals_of(collection)[1:3] == (sites, months)


def test_blocks_leave_the_totals_of_a_collection_without_those_captures(tmp_path):
    collection = build_collection(tmp_path / "whole", PAGES)
    add_block(collection, BlockKind.SITE, "b.test", "asked")
    add_block(collection, BlockKind.URL, "http://a.test/", "asked", first="2022")
    assert totals_of(collection) == totals_of(build_collection(tmp_path / "part", [PAGES[0], PAGES[2]]))


def test_format_1_is_read_as_it_is_and_converted_by_the_next_update(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    expected, path = totals_of(collection), database_path(collection)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(TO_FORMAT_1)
        assert totals_of(collection) == expected
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert update_captures(collection).files_read == 0
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
    assert totals_of(collection) == expected


def test_a_comparison_of_dates_can_be_held_to_a_number_of_captures(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    with closing(CaptureIndex(collection)) as captures:
        report = find_changes(collection, Texts(captures), None, "2020", "2022", most_captures=2)
        assert [change.kind for change in report.changes] == ["changed", "new"]
        with pytest.raises(BadInput, match="Over 2 captures lie between those dates"):
            find_changes(collection, Texts(captures), None, "2020", "2023", most_captures=2)


@pytest.mark.parametrize("others", [0, 2])
def test_a_long_history_is_counted_whole_for_a_listing(tmp_path, others):
    pages = [Page("http://a.test/page", "same", f"{1700 + year}0101000000") for year in range(250)]
    pages += [Page("http://a.test/PAGE", "other", f"{2000 + year}0101000000") for year in range(others)]
    with closing(CaptureIndex(build_collection(tmp_path, pages))) as captures:
        found = {each.timestamp[:4]: count for each, count in captures.spellings_of("test,a)/page")}
    assert found == {"1949": 250} | ({"2001": 2} if others else {})
