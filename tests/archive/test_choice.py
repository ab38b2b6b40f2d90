"""Which capture answers: one of the same run before a nearer one, and an answer before a failure."""

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import load_content
from heritrix_py.archive.nearness import Moment
from heritrix_py.archive.updating import update_captures
from heritrix_py.warc.writer import new_record_id, pack_record
from heritrix_py.web.timestamps import parse_timestamp
from tests.support.archives import Page, add_pages, build_collection

PAGE, STYLE = "http://h.test/page", "http://h.test/style.css"


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path)


@pytest.fixture
def body(collection):
    captures = CaptureIndex(collection)
    return lambda url, moment=None: load_content(captures, captures.nearest(url, moment)).read().decode()


def style(text, timestamp, **more):
    return Page(STYLE, text, timestamp, "text/css", **more)


def crawl(collection, run, pages, patch_of=None, job="site"):
    add_pages(collection, pages, job=job, run=run, **({"patchOf": patch_of} if patch_of else {}))


def linked(timestamp):
    return Moment(timestamp, is_link=True)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_late_page_gets_the_style_of_its_own_run(collection, body, order):
    for n in order:
        crawl(collection, f"202001010{n}0000", [style(f"v{n}", f"202001010{n}0000")])
        crawl(collection, f"202001010{n}0000", [Page(PAGE, "", f"202001010{n}5959")])
    assert [body(STYLE, linked(f"202001010{n}5959")) for n in range(3)] == ["v0", "v1", "v2"]
    assert body(STYLE, "20200101005958") == "v1"  # no run was capturing then


def test_the_run_is_found_in_a_long_history_and_another_run_fills_its_gaps(collection, body):
    crawl(collection, "20200101000000", [style("own", "2020"), Page(PAGE, "", "20200301000000")])
    others = [style("other", f"202002{day}") for day in range(10, 28)]
    crawl(collection, "20200101000000", [*others, Page(f"{PAGE}2", "only", "20200210")], job="watch")
    assert body(STYLE, linked("20200301000000")) == "own"
    assert body(f"{PAGE}2", linked("20200301000000")) == "only"


@pytest.mark.parametrize("flaw", [{"status": 403}, {"status": 404}, {"fields": [("WARC-Truncated", "time")]}])
def test_a_patch_mends_its_run_even_in_the_second_of_the_page(collection, body, flaw):
    crawl(collection, "20191001000000", [style("earlier run", "201910")])
    crawl(collection, "20200101000000", [Page(PAGE, "", "2020"), style("flawed", "2020", **flaw)])
    crawl(collection, "20200201000000", [Page(f"{PAGE}2", "", "202002")], patch_of="20200101000000")
    crawl(collection, "20200301000000", [style("patch", "202003")], patch_of="20200201000000")
    assert body(STYLE, linked("20200101000000")) == body(STYLE, "20200102") == "patch"
    assert body(STYLE, "20200101000000") == "flawed"


@pytest.mark.parametrize("status", [403, 429, 503])
def test_an_answer_beats_any_number_of_nearer_failures(collection, body, status):
    add_pages(collection, [Page(PAGE, "good", "2010")])
    add_pages(collection, [Page(PAGE, "failed", f"20{year}", status=status) for year in range(11, 26)])
    assert body(PAGE) == body(PAGE, "201806") == "good"
    assert body(PAGE, "2018") == body(PAGE, linked("20180101000000")) == "failed"


def test_a_page_that_went_away_is_gone_from_then_on(collection, body):
    crawl(collection, "20200101000000", [Page(PAGE, "there", "2020")])
    crawl(collection, "20200102000000", [Page(PAGE, "gone", "20200102", status=404)])
    crawl(collection, "20200102000000", [Page(f"{PAGE}2", "", "20200102230000")])
    crawl(collection, "20200103000000", [Page(PAGE, "busy", "20200103", status=503)])
    assert body(PAGE) == body(PAGE, linked("20200102230000")) == "gone"
    crawl(collection, "20200103000100", [Page(PAGE, "back", "20200103000100")])
    assert (body(PAGE), body(PAGE, linked("20200102230000"))) == ("back", "gone")


def test_two_runs_that_share_a_second_are_told_apart(collection, body):
    crawl(collection, "20200101000000", [style("v1", "2020"), Page(PAGE, "", "20200101000009")])
    crawl(
        collection, "20200101000009", [Page(f"{PAGE}2", "", "20200101000009"), style("v2", "20200101000009")]
    )
    captures = CaptureIndex(collection)
    moments = [captures.moment_of(captures.nearest(url)) for url in (PAGE, f"{PAGE}2")]
    assert [body(STYLE, moment._replace(run=None)) for moment in moments] == ["v1", "v2"]
    assert captures.moment_of(captures.nearest(STYLE, "2020")).capture_id is None


def foreign_warc(collection, name, date, pages, job="weekly"):
    fields = [("WARC-Filename", name), ("Content-Type", "application/warc-fields")]
    info = pack_record(
        "warcinfo", new_record_id(), parse_timestamp(date), fields, f"isPartOf: {job}".encode()
    )
    (collection.warcs_dir / name).write_bytes(b"".join([info.data, *(page.packed().data for page in pages)]))
    update_captures(collection)


@pytest.mark.parametrize("name", ["IAH-{date}000-{serial:05}-32~host~8443", "wget{run}-{serial:05}"])
def test_another_tools_run_is_a_series_of_numbered_files(collection, body, name):
    for run in (1, 0):
        for serial, page in enumerate(
            [style(f"v{run}", f"202001010{run}0000"), Page(PAGE, "", f"202001010{run}5900")]
        ):
            filename = name.format(date=page.timestamp, serial=serial, run=run)
            foreign_warc(collection, f"{filename}.warc.gz", page.timestamp, [page])
    assert [body(STYLE, linked(f"202001010{run}5900")) for run in (0, 1)] == ["v0", "v1"]


def test_any_other_file_is_a_run_but_an_extract_of_years_is_not(collection, body):
    pages = [style("old", "2010"), Page(PAGE, "", "20100101120000"), Page(PAGE, "", "2020")]
    foreign_warc(collection, "extract.warc.gz", "2021", pages)
    foreign_warc(
        collection, "more.warc.gz", "2021", [style("nearer", "20100101120100"), style("new", "202002")]
    )
    assert [body(STYLE, linked(at)) for at in ("20100101120000", "20200101000000")] == ["old", "new"]
