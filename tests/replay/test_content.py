"""Archived content over HTTP: which capture answers, and under what protection."""

import gzip
import http.client
import random
import re

import pytest

from replay.server.tokens import LIFETIME_SECONDS, RENEWAL_SECONDS, Tokens
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection

SITE = "http://town.test"
LARGE = random.Random(1).randbytes(3_000_000)
HOME = '<title>Town</title><a href="/about">About</a><img src="map.png">'
ACTIVE_HEADERS = {
    "Set-Cookie": "a=b",
    "Strict-Transport-Security": "max-age=9999",
    "Clear-Site-Data": '"*"',
    "Access-Control-Allow-Origin": "*",
    "Alt-Svc": "clear",
    "Service-Worker-Allowed": "/",
}


def text(path, body, **options):
    return Page(SITE + path, body, content_type="text/plain", **options)


def moved(url, to, **options):
    return Page(url, status=301, headers={"Location": to}, **options)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pages = [
        Page(f"{SITE}/", HOME, headers=ACTIVE_HEADERS),
        text("/news", "spring", timestamp="20200401000000"),
        text("/news", "autumn", timestamp="20221001000000"),
        text("/news", "autumn", timestamp="20240101000000", revisit=True),
        text("/packed", gzip.compress(b"unpacked"), headers={"Content-Encoding": "gzip"}),
        *(text(path, path) for path in ("/Page", "/page", "/a", "/a/", "/x%2Fy", "/x/y", "/q?b=1&a=%26")),
        *(text(path, path) for path in ("/1914–1918", "/two words", "/a//b", "/line%0Abreak")),
        moved("http://secure.test/", "https://secure.test/"),
        Page("https://secure.test/", "secure", timestamp="20260101000009"),
        moved(f"{SITE}/gate", "/set-cookie"),
        moved(f"{SITE}/set-cookie", "/gate"),
        text("/gate", "let in", timestamp="20260101000005"),
        moved(f"{SITE}/ping", "/pong"),
        moved(f"{SITE}/pong", "/ping"),
        moved(f"{SITE}/away", "http://elsewhere.test/"),
        text("/gone", "it went", status=410),
        Page(f"{SITE}/large.bin", LARGE, content_type="application/octet-stream"),
        Page(f"{SITE}/long.html", "<p>word</p>" * 100_000 + '<a href="/about">end</a>'),
        Page(f"{SITE}/latin.html", "<p>Un café très célèbre".encode("cp1252"), content_type="text/html"),
    ]
    with Server(build_collection(tmp_path_factory.mktemp("content"), pages)) as server:
        yield server


def token_path(server):
    return re.search(r'<img src="(/t/\w+)/', server.get(f"/web/2026mp_/{SITE}/").text)[1]


@pytest.mark.parametrize(("moment", "body"), [("1999", "spring"), ("202209", "autumn"), ("2030", "autumn")])
def test_the_nearest_capture_answers_even_if_it_is_a_revisit(server, moment, body):
    assert server.get(f"/web/{moment}id_/{SITE}/news").text == body


def test_original_content_is_decoded_but_not_rewritten(server):
    assert server.get(f"/web/2026id_/{SITE}/").text == HOME
    assert server.get(f"/web/2026id_/{SITE}/packed").text == "unpacked"


@pytest.mark.parametrize(
    "path", ["/Page", "/page", "/a", "/a/", "/x%2Fy", "/x/y", "/q?b=1&a=%26", "/a//b", "/line%0Abreak"]
)
def test_the_exact_url_is_preferred(server, path):
    assert server.get(f"/web/2026id_/{SITE}{path}").text == path
    assert server.get(f"/web/2026/{SITE}{path}").status == 200


@pytest.mark.parametrize(
    ("written", "body"),
    [
        (f"{SITE}/1914%E2%80%931918", "/1914–1918"),
        (f"{SITE}/two%20words", "/two words"),
        ("http:/town.test/page", "/page"),
        ("town.test/x/y", "/x/y"),
        ("http%3A%2F%2Ftown.test%2Fpage", "/page"),
    ],
)
def test_odd_spellings_of_a_url_replay(server, written, body):
    assert server.get(f"/web/2026id_/{written}").text == body


def test_a_redirect_to_the_same_key_does_not_loop(server):
    first = server.get("/web/20260101000000id_/http://secure.test/")
    answer = server.get(first.headers["location"]) if first.status == 301 else first
    assert answer.text == "secure"


def test_a_redirect_that_comes_back_ends_at_the_page(server):
    assert server.get(f"/web/20260101000000id_/{SITE}/gate").text == "let in"


def test_an_endless_loop_is_named(server):
    assert server.get(f"/web/2026mp_/{SITE}/ping").status == 404
    assert "round in a circle" in server.get(f"/web/2026/{SITE}/ping").text


def test_a_redirect_stays_in_the_archive(server):
    answer = server.get(f"/web/2026mp_/{SITE}/away")
    assert (answer.status, answer.headers["location"]) == (
        301,
        "/web/20260101000000mp_/http://elsewhere.test/",
    )


def test_the_archived_status_is_kept(server):
    answer = server.get(f"/web/2026mp_/{SITE}/gone")
    assert (answer.status, answer.text) == (410, "it went")


@pytest.mark.parametrize("mode", ["mp_", "id_"])
def test_content_is_sandboxed_and_its_headers_do_not_act(server, mode):
    headers = server.get(f"/web/2026{mode}/{SITE}/").headers
    assert headers["content-security-policy"].startswith("sandbox ")
    assert "allow-same-origin" not in headers["content-security-policy"]
    assert [name for name in ACTIVE_HEADERS if name in headers and name != "Link"] == []
    assert "preload" not in headers.get("Link", "")  # the Memento links are ours


def test_only_content_under_a_token_is_open_to_other_origins(server):
    token = token_path(server)
    assert server.get(f"{token}/web/2026mp_/{SITE}/a").headers["access-control-allow-origin"] == "*"
    for path in ("/", "/api/search?q=a", f"/web/2026/{SITE}/a", f"/t/wrong/web/2026mp_/{SITE}/a"):
        assert "access-control-allow-origin" not in server.get(path).headers
    assert server.get(f"/t/wrong/web/2026mp_/{SITE}/a").status == 403


@pytest.mark.parametrize(
    "view", ["/", "/api/search?q=a", f"/web/*/{SITE}/*", f"/web/2026/{SITE}/", "/../../"]
)
def test_a_token_does_not_open_the_app(server, view):
    assert server.get(token_path(server) + view).status == 404


def test_tokens_are_renewed_and_expire():
    time = [0]
    tokens = Tokens(lambda: time[0])
    first = tokens.current()
    time[0] = RENEWAL_SECONDS
    second = tokens.current()
    assert first != second and tokens.is_valid(first)
    time[0] = LIFETIME_SECONDS
    assert tokens.is_valid(second) and not tokens.is_valid(first) and not tokens.is_valid("")


@pytest.mark.parametrize("mode", ["mp_", "id_"])
def test_a_top_level_visit_is_sent_into_the_frame(server, mode):
    answer = server.get(f"/web/20260101000000{mode}/{SITE}/", sec_fetch_dest="document")
    assert answer.headers["location"] == f"/web/20260101000000/{SITE}/"


def test_large_bodies_arrive_whole(server):
    assert server.get(f"/web/2026mp_/{SITE}/large.bin").body == LARGE
    assert server.get(f"/web/2026mp_/{SITE}/long.html").text.endswith(f'mp_/{SITE}/about">end</a>')


def test_a_damaged_record_is_never_passed_off_as_whole(tmp_path):
    collection = build_collection(tmp_path, [text("/large", LARGE), text("/after", "lost")])
    [warc] = collection.warcs_dir.iterdir()
    warc.write_bytes(warc.read_bytes()[:2_500_000])
    with Server(collection) as server:
        with pytest.raises(http.client.IncompleteRead):
            server.get(f"/web/2026id_/{SITE}/large")
        answer = server.get(f"/web/2026id_/{SITE}/after")
        assert answer.status == 502 and warc.name in answer.text


def test_head_gives_the_headers_alone(server):
    small = server.get(f"/web/2026id_/{SITE}/", "HEAD")
    assert (small.status, small.headers["content-length"]) == (200, str(len(HOME)))
    assert server.get(f"/web/2026id_/{SITE}/large.bin", "HEAD").status == 200


def test_a_page_keeps_its_encoding_and_is_labelled_with_it(server):
    answer = server.get(f"/web/2026mp_/{SITE}/latin.html")
    assert "très célèbre" in answer.body.decode(answer.headers.get_content_charset())


@pytest.mark.parametrize("path", ["/web/20261399mp_/town.test/", "/web/2026id_/", "/web/2026mp_/http://[/"])
def test_a_malformed_address_is_explained(server, path):
    answer = server.get(path)
    assert answer.status == 400 and "not understood" in answer.text
