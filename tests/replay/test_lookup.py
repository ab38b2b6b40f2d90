"""Which capture answers a POST or a URL with noise in its query, and what is noted as missing."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import load_content
from heritrix_py.crawl.seeds import load_seed_rows
from replay.lookup.gaps import MOST_URLS, Gaps
from replay.resolution import resolve_capture
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection, record

NEW_YEAR = 1767225600000
API = "http://a.test/api"


def posted(body, answer, url=API, **options):
    head = f"POST /api HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n"
    response = Page(url, answer, content_type="text/plain", **options).packed()
    link = [("WARC-Concurrent-To", response.id)]
    return [response, record("request", url, (head + body).encode(), fields=link)]


def form(boundary, value):
    return f'--{boundary}\r\nContent-Disposition: form-data; name="f"\r\n\r\n{value}\r\n--{boundary}--\r\n'


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    paths = ["d.json", "d.json?_=7", "list?page=1", f"feed?k=A&t={NEW_YEAR}", "app.js?v=1", "day", "watch"]
    pages = [Page(f"http://a.test/{path}", path) for path in paths]
    pages += [Page("http://a.test/story?id=4&utm_source=mail", "story"), Page(API, "by GET")]
    pages += [Page("http://a.test/a – b/c%2Fd", "odd")]
    pages += posted("q=one&n=1", "one") + posted("q=two&n=1&csrf_token=abc", "two")
    pages += posted("q=one&n=1", "one, later", timestamp="20270101000000")
    pages += posted('{"ids": [1, 2], "z": "9f8e7d6c5b4a39281706"}', "json") + posted(form("x", "v"), "parts")
    pages += posted('{"userId": "9f8e7d6c5b4a39281706"}', "user") + posted("\x00raw", "raw")
    pages += posted("save=1", "", status=303, headers={"Location": "/api"})
    pages += posted("a=1", "only posted", "http://a.test/form")
    return build_collection(tmp_path_factory.mktemp("lookup") / "c", pages)


def answer(collection, url, *request, timestamp="20260101000000"):
    captures = CaptureIndex(collection)
    capture = resolve_capture(captures, url, timestamp, *request).capture
    return capture and load_content(captures, capture).read().decode()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("q=one&n=1", "one"),
        ("n=1&q=one", "one"),
        ("q=two&n=1&csrf_token=xyz", "two"),
        ('{"z": "00aa11bb22cc33dd44ee", "ids": [1, 2]}', "json"),
        (form("another", "v"), "parts"),
        ("\x00raw", "raw"),
        ("save=1", "by GET"),
        ("q=three&n=1", None),
        ("q=one&n=2", None),
        ('{"ids": [2, 1], "z": "9f8e7d6c5b4a39281706"}', None),
        ('{"userId": "00aa11bb22cc33dd44ee"}', None),
        (form("x", "w"), None),
        ("", None),
        pytest.param("[" * 100_000, None, id="deep"),
    ],
)
def test_a_post_gets_the_answer_to_the_same_question(collection, body, expected):
    assert answer(collection, API, "POST", body.encode()) == expected


def test_a_post_goes_by_time_and_ignores_cache_busters(collection):
    assert answer(collection, API + "?_=5", "POST", b"q=one&n=1", timestamp="2027") == "one, later"
    assert answer(collection, "http://a.test/day", "POST", b"") is None


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as server:
        yield server


def test_two_posts_to_the_server_get_their_own_answers(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    for word in ("one", "two"):
        connection.request("POST", f"/web/2026mp_/{API}", f"q={word}&n=1")
        assert connection.getresponse().read().decode() == word
    connection.close()


def test_a_get_is_not_given_the_answer_to_a_post_unless_a_reader_is_told(server):
    assert server.get("/web/2026mp_/http://a.test/form").status == 404
    assert "http://a.test/form" in server.get("/missing.txt").text
    page = server.get("/web/2026/http://a.test/form")
    assert "the answer to a POST request" in page.text
    frame = LexborHTMLParser(page.text).css_first("iframe").attributes["src"]
    assert "only posted" in server.get(frame, sec_fetch_dest="iframe").text


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("d.json?_=7", "d.json?_=7"),
        (f"d.json?_={NEW_YEAR + 5}", "d.json"),
        ("d.json?0.8231749827349812", "d.json"),
        ("list?page=1&utm_campaign=x&fbclid=y", "list?page=1"),
        (f"feed?t={NEW_YEAR + 9000}&k=A", f"feed?k=A&t={NEW_YEAR}"),
        ("story?id=4", "story"),
        ("app.js?v=2", "app.js?v=1"),
        ("a%20%E2%80%93%20b/c%2Fd", "odd"),
        ("list?page=2&_=1", None),
        ("list", None),
        ("story?id=44", None),
        (f"feed?t={NEW_YEAR + 9000}&k=a", None),
        ("day?t=1500000000", None),
        ("watch?v=2", None),
    ],
)
def test_only_noise_in_a_query_is_overlooked(collection, path, expected):
    assert answer(collection, f"http://a.test/{path}") == expected


def test_what_was_missing_is_a_seed_file_without_blocked_urls(tmp_path):
    pages = [Page("http://a.test/secret", "private"), Page("http://a.test/secret?utm_source=x", "tagged")]
    collection = build_collection(tmp_path / "c", pages)
    add_block(collection, BlockKind.DIGEST, CaptureIndex(collection).get(1).digest, "asked")
    asked = ["gone.png?_=1", "gone.png?_=2", "secret", "secret?utm_medium=y", "later", "closed/x", "a,b"]
    with Server(collection) as server:
        for url in [*(f"http://a.test/{path}" for path in asked), "http://printer.local/"]:
            assert server.get(f"/web/2026mp_/{url}").status == 404
        add_pages(collection, [Page("http://a.test/later", "now here")])
        add_block(collection, BlockKind.PREFIX, "http://a.test/closed/", "asked")
        (tmp_path / "missing.txt").write_bytes(server.get("/missing.txt").body)
        assert json.loads(server.get("/health").body) == {"status": "ok", "captures": 2, "searchable": False}
    assert "secret" not in (tmp_path / "missing.txt").read_text()
    assert load_seed_rows(files=[tmp_path / "missing.txt"]).urls == [
        "http://a.test/a,b",
        "http://a.test/gone.png",
    ]


def test_a_post_is_found_among_many_to_its_address(tmp_path):
    many = [each for n in range(600) for each in posted(f"q={n}", f"{n}")]
    assert answer(build_collection(tmp_path, many), API, "POST", b"q=0") == "0"


def test_only_what_a_reader_was_told_is_missing_is_listed(tmp_path):
    pages = [Page("http://a.test/search.html", "<p>Search")]
    pages += [Page(f"http://a.test/{n}", status=302, headers={"Location": f"/{n}-gone"}) for n in (1, 2)]
    with Server(build_collection(tmp_path / "c", pages)) as server:
        for path in ("search.html?q=answered", "other.html?q=unanswered"):
            server.get(f"/web/2026mp_/http://a.test/{path}", sec_fetch_dest="iframe")
        server.get("/web/2026/http://a.test/1")
        server.get(server.get("/web/2026mp_/http://a.test/2").headers["location"])
        server.get("/web/2026mp_/http://a.test/posted", "POST", "a=1")
        listed = [line for line in server.get("/missing.txt").text.splitlines() if not line.startswith("#")]
    assert listed == [f"http://a.test/{path}" for path in ("1-gone", "2-gone", "other.html?q=unanswered")]


def test_the_record_of_missing_urls_is_bounded(collection):
    gaps = Gaps()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(gaps.note, (f"http://b.test/{n}" for n in range(MOST_URLS + 500))))
    gaps.note("http://b.test/" + "x" * 5000)
    urls = gaps.urls(CaptureIndex(collection))
    assert len(urls) == MOST_URLS
    assert max(map(len, urls)) < 100
