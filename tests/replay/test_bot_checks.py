"""A bot check is named wherever it is listed or shown, and is neither a change nor the page."""

import json

import pytest

from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection, mark_of

pytestmark = pytest.mark.in_process

URL, WALL = "http://h.test/a", "20210101000000"


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    wall = Page(URL, "<p>One moment", WALL).packed()
    collection = build_collection(tmp_path_factory.mktemp("c"), [Page(URL, "<p>tides", "2020"), wall])
    add_pages(collection, [mark_of(wall, URL, WALL)])
    return collection


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as server:
        yield server


def test_it_is_shown_only_by_its_own_timestamp(server):
    assert server.get(f"/web/{URL}").headers["location"] == f"/web/20200101000000/{URL}"
    for mode in ("id_", "mp_"):
        assert "tides" in server.get(f"/web/2022{mode}/{URL}").text
        exact = server.get(f"/web/{WALL}{mode}/{URL}")
        assert (exact.headers["x-archive-interstitial"], "One moment" in exact.text) == ("bot-check", True)


@pytest.mark.parametrize(
    "path",
    [
        f"/web/{WALL}/{URL}",
        f"/web/*/{URL}",
        f"/web/timemap/link/{URL}",
        "/web/*/http://h.test/*",
        f"/read?url={URL}&timestamp={WALL}",
        f"/provenance?url={URL}&timestamp={WALL}",
        f"/compare?url={URL}&from=2020&to={WALL}",
    ],
)
def test_views_name_it(server, path):
    assert "a bot check" in server.get(path).text.lower()


def test_it_is_no_change_on_the_timeline(server):
    assert "The text changed" not in server.get(f"/web/*/{URL}").text
    framed = server.get(f"/web/{WALL}/{URL}").text
    assert "1 error" in framed
    assert "Open the page as it was on 1 Jan 2020" in framed
    lines = map(json.loads, server.get(f"/cdx?url={URL}&output=json").body.splitlines())
    assert [line.get("interstitial") for line in lines] == [None, "bot-check"]


def test_commands_name_it(cli, collection):
    latest = cli("get", URL, "-c", collection.root)
    assert (latest.stdout, f"The latest, at {WALL}, failed" in latest.stderr) == ("<p>tides", True)
    assert "is a bot check" in cli("get", URL, "--at", WALL, "-c", collection.root).stderr
    report = json.loads(cli("changes", "--from", "2020", "--json", "-c", collection.root).stdout)
    assert report["changes"] == []
    assert [each["kind"] for each in report["findings"] if "a bot check" in each["message"]] == [
        "down",
        "uncompared",
    ]


def test_an_export_keeps_the_mark(cli, collection, tmp_path):
    done = cli("export", "warc", "-o", tmp_path / "out.warc.gz", "-c", collection.root)
    assert "belong to no capture" not in done.stdout + done.stderr
    assert cli("index", tmp_path / "out.warc.gz", "-c", tmp_path / "copy").returncode == 0
    assert cli("get", URL, "-c", tmp_path / "copy").stdout == "<p>tides"


def test_the_page_after_it_is_compared_with_the_page_before_it(cli, tmp_path):
    pages = [Page(URL, "<p>tides", year) for year in ("2020", "2022")]
    build_collection(tmp_path, [*pages, Page(URL, "<title>Just a moment...</title>", WALL)])
    report = json.loads(cli("changes", "--from", "2021", "--json", "-c", tmp_path).stdout)
    assert (report["changes"], report["findings"], report["unchanged"]) == ([], [], 1)
