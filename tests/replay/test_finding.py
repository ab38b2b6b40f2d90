"""Narrowing, ordering, comparing and downloading results, by following the pages' own links."""

import csv
import io
import json
from urllib.parse import quote

import pytest
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.archive.collection import Collection
from indexer import build_index
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection, write_warc
from tests.support.documents import pdf

MARKUP = "<b id=planted>\"'&</b>"
ESCAPED = "&lt;b id=planted&gt;\"'&amp;&lt;/b&gt;"
ODD_URL = "http://odd.test/a?<b/id=planted>\"'"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pages = [
        Page("http://town.test/", "<title>Town</title><p>The ferry sails", "20200301000000"),
        Page("http://town.test/", "<title>Town</title><p>The bridge opens", "20240301000000"),
        Page("http://town.test/old", "<title>Old</title><p>A ferry sank", "20200501090000"),
        Page("http://town.test/older", "<title>Older</title><p>A ferry burnt", "20200501170000"),
        Page("http://port.test/", "<title>=Port</title><p>Ferry and bridge", "20240601000000"),
        Page("http://port.test/t.pdf", pdf(["Cover"], ["Ferry fares"]), "20240601000000", "application/pdf"),
        *(
            Page(url, f"<title>Odd {ESCAPED}</title><p>{'Gulls nest on the quay. ' * 20} walrus {ESCAPED}")
            for url in (ODD_URL, ODD_URL + "2")
        ),
    ]
    collection = build_collection(tmp_path_factory.mktemp("finding"), pages)
    build_index(collection.root)
    with Server(collection) as server:
        yield server


def read(server, path):
    answer = server.get(path)
    assert answer.status == 200, answer.text
    return LexborHTMLParser(answer.text)


def follow(server, page, selector, text=""):
    return read(server, next(a for a in page.css(selector) if text in a.text()).attributes["href"])


def titles(page):
    return [link.text() for link in page.css(".hit h2 a")]


def columns(page):
    return {link.attributes["aria-label"]: link.attributes["href"] for link in page.css(".histogram a")}


@pytest.mark.parametrize("query", ["ferry", "ferry+OR+bridge", "ferry+bridge&any=1", "ferry+)"])
def test_each_facet_leaves_the_count_it_shows_and_can_be_taken_off(server, query):
    page = read(server, f"/search?q={query}")
    choices = [link for link in page.css(".facets a") if link.css_first(".number")]
    assert len(choices) >= 4
    for choice in choices:
        narrowed = read(server, choice.attributes["href"])
        assert len(titles(narrowed)) == int(choice.css_first(".number").text())
        assert titles(follow(server, narrowed, ".chips a")) == titles(page)


def test_the_histogram_narrows_from_years_to_hours(server):
    page = read(server, "/search?q=ferry")
    for shown in (
        ["2024: 2 pages", "2020: 3 pages"],
        ["Mar 2020: 1 page", "May 2020: 2 pages"],
        ["1 May 2020, 09:00: 1 page", "1 May 2020, 17:00: 1 page"],
    ):
        assert columns(page).keys() == set(shown)
        page = read(server, columns(page)[shown[-1]])
    assert titles(page) == ["Older"]


def test_results_sort_by_date_and_keep_their_filters(server):
    page = read(server, "/search?q=ferry&site=town.test")
    assert titles(follow(server, page, ".sorts a", "Oldest")) == ["Town", "Old", "Older"]
    assert titles(follow(server, page, ".sorts a", "Newest")) == ["Older", "Old", "Town"]


def test_a_hit_tells_its_versions_copies_and_page(server):
    assert "1 of 2 versions matches" in read(server, "/search?q=sails").css_first(".hit").text()
    assert "at 1 other address" in read(server, "/search?q=walrus").css_first(".hit summary").text()
    link = read(server, "/search?q=ferry+fares").css_first(".hit a").attributes["href"]
    assert link == "/web/20240601000000/http://port.test/t.pdf#q=ferry%20fares&page=2"


def test_a_hit_of_an_any_word_search_matches_on_its_timeline(server):
    link = read(server, "/search?q=sank+zebra&any=1").css_first(".hit a").attributes["href"]
    bar = read(server, f"/bar?url=http://town.test/old&timestamp=2020&{link.partition('#')[2]}")
    assert "in 1 of 1" in bar.text()


def test_a_correction_keeps_the_filters_apart_from_the_words(server):
    page = read(server, "/search?q=bridje&site=port.test")
    assert page.css_first(".correction a").text() == "bridge"
    assert titles(follow(server, page, ".correction a")) == ["=Port"]


def test_the_home_page_s_histogram_opens_a_period(server):
    shown = columns(read(server, "/"))
    assert list(shown) == ["2020: 3 captures", "2024: 3 captures", "2026: 2 captures"]
    assert titles(read(server, shown["2020: 3 captures"])) == ["Town", "Old", "Older"]


def test_home_reaches_every_one_of_very_many_sites_the_largest_first(tmp_path):
    pages = [Page(f"http://site{n}.test/") for n in range(700)] + [Page("http://site650.test/more")]
    with Server(build_collection(tmp_path, pages)) as server:
        page, last = read(server, "/"), read(server, "/?page=59")
    assert "701 captures from 700 sites" in page.text()
    assert [title.text() for title in last.css(".card h3")] == [f"site{n}.test" for n in range(96, 100)]
    assert len(page.css(".card")) == 12 and page.css_first(".card h3").text() == "site650.test"


def test_trends_have_a_table_and_json(server):
    page = read(server, "/trend?q=ferry&q=&q=bridge")
    rows = [" ".join(row.text(separator=" ").split()) for row in page.css("tbody tr")]
    assert rows == ["2020 3 100% (3) 0", "2024 3 66.7% (2) 66.7% (2)", "2026 2 0 0"]
    assert len(page.css(".line-chart circle")) == 6
    trends = json.loads(server.get("/api/trend?q=bridge&by=year").body)["trends"]
    assert [period["matching"] for period in trends[0]["periods"]] == [0, 2, 0]


def test_downloads_hold_the_narrowed_results(server):
    links = [
        a.attributes["href"] for a in read(server, "/search?q=ferry&when=2024").css("a[href^='/export']")
    ]
    table, lines = map(server.get, links)
    assert table.headers["content-disposition"] == 'attachment; filename="results.csv"'
    rows = list(csv.DictReader(io.StringIO(table.body.decode("utf-8-sig"))))
    assert [row["url"] for row in rows] == ["http://port.test/", "http://port.test/t.pdf"]
    assert rows[0]["title"] == "'=Port"
    assert ["Ferry" in json.loads(line)["text"] for line in lines.body.splitlines()] == [True, True]


def test_a_long_download_is_whole_and_does_not_name_the_server_s_folders(tmp_path, cli):
    (tmp_path / "outside").mkdir()
    pages = [Page(f"http://town.test/{n}", f"<p>ferry {n} " + "tide " * 2000) for n in range(30)]
    warc = write_warc(tmp_path / "outside", pages)
    assert cli("index", warc, "-c", tmp_path / "collection").returncode == 0
    with Server(Collection.open(tmp_path / "collection")) as server:
        entries = [json.loads(line) for line in server.get("/export?q=ferry&format=jsonl").body.splitlines()]
    assert [entry["warc_file"] for entry in entries] == [warc.name] * 30
    assert len({entry["warc_offset"] for entry in entries}) == 30


def test_feeds_are_announced_with_the_filters(server):
    page = read(server, "/search?q=ferry&site=port.test")
    assert server.get(page.css_first("link[rel=search]").attributes["href"]).status == 200
    assert server.get(page.css_first("link[rel=alternate]").attributes["href"]).text.count("<item>") == 2


@pytest.mark.parametrize(
    "path",
    [
        "/search?q=ferry&when=20201399",
        "/search?q=ferry&when=9999",
        "/search?q=ferry&when=soon",
        "/search?q=ferry&site=a%22+OR+%22b",
        "/search?q=ferry&type=nonsense",
        "/search?q=ferry&sort=sideways",
        "/search?q=AND+ferry&site=town.test",
        "/export?q=ferry&format=xls",
        "/export?q=ferry+AND",
        "/export",
        "/trend?q=ferry&by=week",
        "/trend?q=a&q=b&q=c&q=d&q=e&q=f",
    ],
)
def test_a_bad_request_is_refused(server, path):
    assert server.get(path).status == 400


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/search?q=walrus",
        "/search?q=" + quote("walrus <b id=planted>"),
        "/search?q=" + quote(MARKUP),
        "/trend?q=" + quote("<b id=planted>"),
        "/trend?q=" + quote(MARKUP),
    ],
)
def test_markup_in_titles_urls_snippets_and_queries_stays_text(server, path):
    page = LexborHTMLParser(server.get(path).text)
    assert not page.css("#planted, b")
    assert "<b id=planted>" in page.css_first("main").text()
