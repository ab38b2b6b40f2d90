"""Which mapping a reader gets, and what an isolated origin answers."""

import html
import re
from urllib.parse import urlsplit

import pytest

from tests.replay.serving import Server
from tests.support.archives import Page, build_collection

WHEN = "20200301120000"
HOME = f"/web/{WHEN}/https://a.example/dir/"
LOCAL = "app.archive.localhost:8080"
FRAME = {"sec_fetch_dest": "iframe"}
PAGE = '<img src="/a.png"><img src="b.png"><img src="https://a.example/c.png"><img src="//b.example/d.png">'


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    pages = [
        Page("https://a.example/dir/", PAGE, WHEN),
        Page("https://a.example/based", '<base href="https://b.example/"><img src="/e.png">', WHEN),
        Page("https://a.example/search.html", "Search", WHEN),
        Page("https://a.example/_archive_/page", "A path like ours", WHEN),
        Page("https://b.example/", "Other", WHEN),
    ]
    return build_collection(tmp_path_factory.mktemp("origins"), pages)


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as server:
        yield server


def frame_of(server, path=HOME, **headers):
    answer = server.get(path, **headers)
    assert answer.status == 200
    return urlsplit(html.unescape(re.search(r'<iframe[^>]*\ssrc="([^"]+)', answer.text)[1]))


@pytest.fixture(scope="module")
def host(server):
    return frame_of(server, host=LOCAL).netloc


def test_the_local_name_gives_isolated_origins(server, host):
    assert re.fullmatch(rf"{WHEN}-[0-9a-f]+\.archive\.localhost:8080", host)
    assert server.process.stdout.readline().endswith(f" {server.isolated}/\n")


@pytest.mark.parametrize("name", ["127.0.0.1:8080", "localhost:8080", "192.0.2.1", "x.archive.localhost"])
def test_other_names_give_paths_without_a_redirect(server, name):
    assert frame_of(server, host=name).path.startswith("/t/")
    assert server.get(f"/web/{WHEN}id_/https://a.example/dir/", host=name).text == PAGE


def test_only_urls_that_would_leave_the_origin_are_rewritten(server, host):
    others = f"http://{host}/_archive_/web/{WHEN}mp_/https://b.example"
    sources = re.findall('<img src="([^"]+)', server.get("/dir/", host=host).text)
    assert sources == ["/a.png", "b.png", f"http://{host}/c.png", f"{others}/d.png"]
    assert f'<img src="{others}/e.png">' in server.get("/based", host=host).text


def test_a_hash_resolves_after_a_restart(collection, host):
    with Server(collection) as restarted:
        assert restarted.get("/search.html", host=host).text.startswith("Search")
        assert restarted.get("/", host=f"{WHEN}-{'0' * 24}.archive.localhost").status == 404


def test_an_isolated_origin_has_no_views_and_no_service_worker(server, host):
    for path in ("/api/search?q=a", "/_archive_/api/search?q=a", "/_archive_/web/*/https://a.example/*"):
        assert server.get(path, host=host).status == 404
    assert server.get("/dir/", host=host, service_worker="script").status == 403
    assert "access-control-allow-origin" not in server.get("/dir/", host=host).headers


def test_another_site_s_page_never_runs_on_this_origin(server, host):
    path = f"/_archive_/web/{WHEN}mp_/https://b.example/"
    assert "allow-same-origin" not in server.get(path, host=host).headers["content-security-policy"]
    other = urlsplit(server.get(path, host=host, **FRAME).headers["location"])
    assert other.netloc != host
    assert server.get(other.path, host=other.netloc, **FRAME).text.startswith("Other")


def test_a_site_s_path_that_looks_like_ours_still_replays(server):
    frame = frame_of(server, f"/web/{WHEN}/https://a.example/_archive_/page", host=LOCAL)
    assert server.get(frame.path, host=frame.netloc, **FRAME).text.startswith("A path like ours")


def test_the_bar_believes_a_frame_only_about_its_own_site(server, host):
    ask = f"/bar?timestamp={WHEN}&origin=http://{host}&url="
    assert server.get(ask + "https://a.example/dir/", host=LOCAL).status == 200
    assert server.get(ask + "https://b.example/", host=LOCAL).status == 400


def test_a_top_level_visit_is_sent_to_the_app(server, host):
    answer = server.get("/dir/", host=host, sec_fetch_dest="document")
    assert answer.headers["location"] == f"http://{LOCAL}{HOME}"


def test_only_a_search_page_stands_in_for_itself_with_a_query(server, host):
    assert server.get("/search.html?q=ferry", host=host, **FRAME).status == 200
    assert server.get("/search.html?id=7", host=host, **FRAME).status == 404
    assert server.get("/dir/?q=ferry", host=host, **FRAME).status == 404


def test_a_huge_body_is_refused(server, host):
    assert server.get("/dir/", "POST", b"x" * (1024 * 1024 + 1), host=host).status == 413


def test_a_wildcard_domain_behind_a_proxy(collection):
    options = "--public-url", "https://example.org/archive/", "--wildcard-domain", "*.replay.example.org"
    with Server(collection, *options) as server:
        frame = frame_of(server, f"/archive{HOME}", host="example.org")
        assert re.fullmatch(rf"https://{WHEN}-\w+\.replay\.example\.org/dir/", frame.geturl())
        policy = server.get("/dir/", host=frame.netloc).headers["content-security-policy"]
        assert "frame-ancestors https://example.org " in policy
        assert server.get("/", host="replay.example.org.example.net").status == 400


@pytest.mark.parametrize("options", [["--paths-only"], ["--public-url", "https://example.org/"]])
def test_local_origins_can_be_off(collection, host, options):
    with Server(collection, *options) as server:
        assert frame_of(server, host=LOCAL).path.startswith("/t/")
        assert server.get("/dir/", host=host).status == 404


def test_a_bad_wildcard_domain_is_explained(collection, cli):
    done = cli("serve", "-c", collection.root, "--port", "0", "--wildcard-domain", "127.0.0.1")
    assert done.returncode == 2
    assert "cannot be the wildcard domain" in done.stderr
