"""The app's own pages, over HTTP."""

import html
import json
import re
from urllib.parse import quote

import pytest

from heritrix_py.archive.captures import CaptureIndex
from indexer import build_index
from replay.lookup.neighbours import nearby
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection

SITE = "http://town.test"
MARKUP = "&lt;script&gt;alert(1)&lt;/script&gt;"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pages = [
        Page(f"{SITE}/", f"<title>Town {MARKUP}</title><p>Welcome {MARKUP} to the quay"),
        *(Page(f"{SITE}/log/{n}", f"<title>Log {n}</title><p>The ferry left at {n}") for n in range(25)),
        *(Page(f"{SITE}/tides", f"<p>Tides in {year}", f"{year}0601000000") for year in range(2020, 2025)),
    ]
    collection = build_collection(tmp_path_factory.mktemp("views"), pages)
    build_index(collection.root)
    with Server(collection, "--allow-host", "library.test") as server:
        yield server


def test_home_lists_sites_and_their_entry_pages(server):
    page = server.get("/").text
    assert "31 captures" in page
    assert f'href="/web/20260101000000/{SITE}/">Town {MARKUP}' in page


def test_results_are_highlighted_and_paged(server):
    pages = [server.get(f"/search?q=ferry&page={n}").text for n in (1, 2, 3)]
    assert "25 pages" in pages[0] and "<mark>ferry</mark>" in pages[0]
    assert len({title for page in pages for title in re.findall(r">(Log \d+)</a>", page)}) == 25
    assert ['rel="next"' in page for page in pages] == [True, True, False]


@pytest.mark.parametrize("path", ["/", "/search?q=quay", "/search?q=" + quote('"><script>alert(1)</script>')])
def test_text_from_pages_and_readers_stays_text(server, path):
    page = server.get(path).text
    assert "&lt;script&gt;" in page and "<script>alert" not in page


def test_the_api_gives_the_contract_s_json(server):
    found = json.loads(server.get("/api/search?q=ferry+quay&any=1&limit=3&offset=24").body)
    assert (found["total"], len(found["hits"])) == (26, 2)
    assert {"url", "timestamp", "title", "snippet", "score"} <= found["hits"][0].keys()


@pytest.mark.parametrize("query", ["q=ferry+AND", "q=", "q=a&limit=many", "q=a&offset=-1", "q=a&limit=99999"])
def test_the_api_explains_a_bad_request(server, query):
    answer = server.get(f"/api/search?{query}")
    assert answer.status == 400 and json.loads(answer.body)["error"]


def test_a_malformed_query_gets_help(server):
    answer = server.get("/search?q=ferry+AND")
    assert answer.status == 400 and "Ways to search" in answer.text and 'value="ferry AND"' in answer.text


@pytest.mark.parametrize(
    ("query", "location"),
    [
        ("town.test/tides", f"/web/20240601000000/{SITE}/tides"),
        (f"{SITE}/tides&at=2021", f"/web/20210601000000/{SITE}/tides"),
        (f"{SITE}/log/*", f"/web/*/{SITE}/log/*"),
        ("pg_hba.conf", None),
    ],
)
def test_the_search_box_takes_a_url(server, query, location):
    assert server.get(f"/search?q={query}").headers["location"] == location


def test_the_bar_links_to_first_previous_next_and_last(server):
    page = server.get(f"/web/202205/{SITE}/tides").text
    steps = dict(re.findall(r'rel="(\w+)" href="/web/(\d{4})', page))
    assert steps == {"first": "2020", "prev": "2021", "next": "2023", "last": "2024"}


def test_captures_are_listed_by_url_and_by_prefix(server):
    assert server.get(f"/web/*/{SITE}/tides").text.count("The text changed") == 4
    listed = server.get(f"/web/*/{SITE}/log/1*").text
    assert "11 addresses" in listed and "/log/2" not in listed


def test_long_listings_continue_without_gaps(tmp_path):
    pages = [Page(f"{SITE}/{n}?a=b") for n in range(450)]
    pages += [Page(f"{SITE}/daily?page=x", str(n), f"{1700 + n}0101000000") for n in range(250)]
    with Server(build_collection(tmp_path, pages)) as server:
        for path, count in ((f"/web/*/{SITE}/*", 451), (f"/web/*/{SITE}/daily?page=x", 250)):
            listed = []
            while path:
                page = server.get(path).text
                listed += re.findall(r'(?:"row"><a|class="url") href="(/web/\d[^"]+)', page)
                onward = re.search(r'rel="next" href="([^"]+)', page)
                path = onward and html.unescape(onward[1])
            assert len(listed) == len(set(listed)) == count


def test_a_missing_page_offers_its_neighbours(server):
    answer = server.get(f"/web/2026/{SITE}/log/19b")
    assert answer.status == 404
    assert re.search(r'class="url" href="([^"]+)', answer.text)[1].endswith("/log/19")


@pytest.mark.parametrize(
    ("host", "status"),
    [("other.test", 400), ("localhost.other.test", 400), ("library.test:80", 200), ("localhost:1", 200)],
)
def test_only_known_hosts_are_answered(server, host, status):
    for path in ("/", f"/web/2026id_/{SITE}/"):
        assert server.get(path, host=host).status == status


@pytest.mark.parametrize("path", ["/", "/search?q=ferry", f"/web/2026/{SITE}/", f"/archive/web/*/{SITE}/*"])
def test_every_link_carries_the_proxy_s_prefix(server, path):
    page = server.get(path, x_forwarded_prefix="/archive/").text
    links = re.findall(r'(?:href|src|action)="(/[^"]*)', page)
    assert len(links) > 5 and all(link.startswith("/archive/") for link in links)


def test_a_growing_collection_is_served_without_a_restart(tmp_path):
    collection = build_collection(tmp_path)
    with Server(collection) as server:
        assert "heritrix-py crawl" in server.get("/").text
        add_pages(collection, [Page(f"{SITE}/", "<p>lighthouse")])
        assert server.get(f"/web/2026/{SITE}/").status == 200
        assert "town.test" in server.get("/").text
        assert "heritrix-py index" in server.get("/search?q=lighthouse").text
        assert server.get("/api/search?q=lighthouse").status == 503
        build_index(collection.root)
        assert "<mark>lighthouse</mark>" in server.get("/search?q=lighthouse").text


def test_the_neighbours_of_a_missing_page_are_found_past_long_histories_and_full_folders(tmp_path):
    watched = [Page(f"{SITE}/docs/a", "Same", f"{year}0101000000") for year in range(1800, 2020)]
    others = [Page(f"{SITE}/docs/{name}", name) for name in ("b", "notes", "z")]
    captures = CaptureIndex(build_collection(tmp_path, [*watched, *others, Page("http://up.test/", "Far")]))
    names = [page.url.rpartition("/")[2] for page in nearby(captures, f"{SITE}/docs/nope.html")]
    assert (names[0], sorted(names)) == ("notes", ["a", "b", "notes", "z"])
