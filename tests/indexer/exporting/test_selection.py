import pytest

from indexer import build_index
from indexer.exporting.note import Request
from indexer.exporting.selection import Selection
from tests.support.archives import Page, build_collection

URL = "http://h.test/"
PNG = b"\x89PNG\r\n\x1a\n"
HOME = """<link rel=stylesheet href=a.css><script type=module src=a.js></script><img src=moved.png>
<img src=never.png><iframe src=frame></iframe>Lighthouse <a href=other>more</a>"""
PAGES = [
    Page(URL + "robots.txt", "User-agent: *", content_type="text/plain"),
    Page(URL, HOME),
    Page(URL + "a.css", "@import 'a.css'; p { background: url(b.png) }", content_type="text/css"),
    Page(URL + "a.js", "import './b.js'; go('other.html')", content_type="text/javascript"),
    Page(URL + "b.js", "let b", content_type="text/javascript"),
    Page(URL + "moved.png", status=301, headers={"Location": "/c.png"}),
    Page(URL + "frame", "<p>Framed"),
    Page(URL + "other", "<p>Other"),
    Page(URL + "other.html", "<p>Another"),
    Page(URL + "c.png", PNG, content_type="image/png"),
    Page(URL + "b.png", PNG + b"1", content_type="image/png"),
    Page(URL + "b.png", PNG + b"1", "20260201000000", content_type="image/png", revisit=True),
    Page(URL + "b.png", PNG + b"2", "20260301000000", content_type="image/png"),
]


@pytest.mark.parametrize(("by", "months"), [("capture", "123"), ("version", "23"), ("url", "3")])
def test_records_of_every_kind_are_selected_without_a_text_index(tmp_path, by, months):
    with Selection(build_collection(tmp_path, PAGES), Request(by=by), "records") as selection:
        captures = list(selection.captures())
    assert {capture.url for capture in captures} == {page.url for page in PAGES}
    assert "".join(capture.timestamp[5] for capture in captures if capture.url == URL + "b.png") == months


def test_a_query_for_records_brings_the_requisites_of_its_time(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    build_index(tmp_path)
    with Selection(collection, Request("lighthouse"), "records") as selection:
        captures = list(selection.captures())
        assert list(selection.captures()) == captures
        omissions = [(omission.url, omission.fault) for omission in selection.note.omissions()]
    names = [capture.url.removeprefix(URL) for capture in captures]
    assert names == ["", "a.css", "a.js", "b.js", "moved.png", "frame", "c.png", "b.png"]
    assert {capture.timestamp for capture in captures} == {"20260101000000"}
    assert omissions == [(URL + "never.png", False)]


@pytest.mark.parametrize("query", ["tide after:2021 before:2022", "tide -(before:2021 OR after:2022)"])
def test_dates_leave_out_the_other_captures_of_a_version(tmp_path, query):
    pages = [Page(URL, "<p>tide", f"{year}0601000000") for year in (2020, 2021, 2022)]
    collection = build_collection(tmp_path, pages)
    build_index(tmp_path)
    with Selection(collection, Request(query), "records") as selection:
        assert [capture.timestamp for capture in selection.captures()] == ["20210601000000"]
