"""A bot check or a login page is a failed capture, however the index learns of it."""

import gzip

import pytest

from heritrix_py.archive.captures import CaptureIndex
from indexer import Searcher, build_index
from tests.support.archives import Page, add_pages, build_collection, mark_of

URL = "http://h.test/a"
CHALLENGE = b"<html><title>Just a moment...</title><p>Verify you are human"


def found(path, query):
    build_index(path, workers=1)
    with Searcher(path) as searcher:
        return [hit.timestamp[:4] for hit in searcher.search(query).hits]


@pytest.mark.parametrize("kind", ["bot-check", "login"])
@pytest.mark.parametrize("files", ["together", "mark first", "mark last"])
def test_a_marked_capture_is_no_version_and_no_original(tmp_path, files, kind):
    collection = build_collection(tmp_path, [Page(URL, "<p>tides", "2020")])
    wall = Page(URL, "<p>wall", "2021").packed()
    mark = mark_of(wall, URL, "2021", kind)
    for records in {
        "together": [[wall, mark]],
        "mark first": [[mark], [wall]],
        "mark last": [[wall], [mark]],
    }[files]:
        build_index(tmp_path, workers=1)
        add_pages(collection, records)
    captures = CaptureIndex(collection)
    exact = captures.nearest(URL, "20210101000000")
    assert (exact.timestamp[:4], exact.interstitial) == ("2021", kind)
    assert captures.nearest(URL).timestamp[:4] == captures.last_of(URL).timestamp[:4] == "2020"
    assert captures.with_payload(exact.digest) == []
    assert (found(tmp_path, "wall"), found(tmp_path, "tides")) == ([], ["2020"])
    assert captures.count_after(0) == 2
    assert [site.pages for site in captures.sites()] == [1]
    assert [month.pages for month in captures.months()] == [1, 0]


@pytest.mark.parametrize(("kind", "searchable"), [("bot-check", []), ("login", ["2022"])])
def test_the_revisits_of_a_bot_check_are_bot_checks(tmp_path, kind, searchable):
    wall = Page(URL, "<p>wall", "2021").packed()
    others = [Page(f"{URL}2", "<p>wall", "2022", revisit=True), Page(f"{URL}3", "<p>tides")]
    collection = build_collection(tmp_path, [wall, *others])
    assert found(tmp_path, "wall")
    add_pages(collection, [mark_of(wall, URL, "2021", kind)])
    assert found(tmp_path, "wall") == searchable


@pytest.mark.parametrize(
    "unmarked",
    [
        Page(URL, CHALLENGE, "2021"),
        Page(URL, gzip.compress(CHALLENGE), "2021", headers={"Content-Encoding": "gzip"}),
        Page(URL, "<p>word " * 10_000, "2021", headers={"cf-mitigated": "challenge"}),
    ],
    ids=["plain", "compressed", "by its header"],
)
def test_another_tools_bot_check_is_recognised(tmp_path, unmarked):
    captures = CaptureIndex(build_collection(tmp_path, [Page(URL, "<p>tides", "2020"), unmarked]))
    assert [capture.interstitial for capture in captures.of_url(URL)] == [None, "bot-check"]
