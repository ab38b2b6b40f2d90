"""Our WACZ in the real ReplayWeb.page, in Chromium."""

import json
import re
import time
import zipfile
from contextlib import contextmanager
from functools import partial

import pytest

from indexer.exporting.wacz_index import BLOCK_LINES
from tests.conftest import ROOT, missing
from tests.support.archives import Page, add_pages, build_collection, mark_of, record
from tests.support.sites import Reply

pytestmark = pytest.mark.in_process

FORM = "application/x-www-form-urlencoded"
START_WORKER = """async () => {
  const registration = await navigator.serviceWorker.register("/replay/sw.js?serveIndex=1");
  while (registration.active?.state !== "activated") await new Promise((go) => setTimeout(go, 20));
}"""
FETCH = "([url, options]) => fetch(url, options).then(async (r) => r.ok ? r.text() : r.status)"


@pytest.fixture
def replayed(cli, browser, make_site, tmp_path):
    """Export a collection, and give a function that opens a URL at a time and returns the page's frame."""
    program = ROOT / ".peers" / "replaywebpage"
    if not program.is_dir():
        missing("ReplayWeb.page")
    path, host = tmp_path / "out.wacz", make_site()

    def part_of_package(visit):
        data = path.read_bytes()
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", visit.headers.get("Range", ""))
        if not wanted:
            return Reply(data, 200, "application/zip", {"Accept-Ranges": "bytes"})
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        return Reply(
            data[first : last + 1], 206, None, {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
        )

    host.handle("/out.wacz", part_of_package)
    host.add("/ui.js", (program / "ui.js").read_bytes(), "text/javascript")
    host.add("/replay/sw.js", (program / "sw.js").read_bytes(), "text/javascript")

    @contextmanager
    def open_package(collection):
        done = cli("export", "wacz", "-o", path, "-c", collection)
        assert done.returncode == 0, done.stderr
        with browser.new_context() as context:
            tab = context.new_page()
            # On a busy machine, the embed gives up before its service worker is active.
            tab.goto(host.url("/absent"))
            tab.evaluate(START_WORKER)

            def show(url, timestamp):
                element = (
                    f'<replay-web-page source="/out.wacz" url="{url}" ts="{timestamp}" embed="replayonly">'
                )
                host.add("/", f'<script src="/ui.js"></script>{element}</replay-web-page>')
                with tab.expect_event("framenavigated", lambda frame: "mp_/" in frame.url) as arrival:
                    tab.goto(host.url())
                arrival.value.wait_for_load_state()
                return arrival.value

            yield show

    return open_package


def listed_pages(tmp_path, url):
    with zipfile.ZipFile(tmp_path / "out.wacz") as package:
        pages = map(json.loads, package.read("pages/pages.jsonl").splitlines()[1:])
    return [re.sub(r"\D", "", page["ts"])[:14] for page in pages if page["url"] == url]


def test_each_date_shows_its_own_version(cli, site, replayed, tmp_path):
    urls = [site.url("/same-payload"), site.url("/not-modified")]
    for version in ("v1", "v1", "v2"):
        site.add("/same-payload", f"<p>{version}")
        site.handle("/not-modified", partial(with_etag, version))
        time.sleep(1 - time.time() % 1)  # its list of pages links to whole seconds
        assert (
            cli("crawl", *urls, "--delay", 0, "--no-offsite", "--new", "-c", tmp_path / "c").returncode == 0
        )
    with replayed(tmp_path / "c") as show:
        shown = [show(url, at).inner_text("p") for url in urls for at in listed_pages(tmp_path, url)]
    assert shown == ["v1", "v1", "v2"] * 2


def with_etag(version, visit):
    is_known = visit.headers.get("If-None-Match") == f'"{version}"'
    return Reply(f"<p>{version}", 304 if is_known else 200, headers={"ETag": f'"{version}"'})


def test_a_failed_capture_and_a_bot_check_yield_to_good_ones(replayed, tmp_path):
    url, style = "http://a.test/", "http://a.test/s.css"
    pages = [
        Page(url, "<link rel=stylesheet href=s.css><p>tides", "2020"),
        Page(style, "", "2020", status=403),
    ]
    collection = build_collection(tmp_path / "c")
    add_pages(collection, pages, job="a", run="1")
    add_pages(collection, [Page(style, "p {order: 7}", "202002", "text/css")], job="a", run="2", patchOf="1")
    wall = Page(url, "<p>wall", "2021").packed()
    add_pages(collection, [wall, mark_of(wall, url, "2021")], job="a", run="3")
    with replayed(collection.root) as show:
        assert listed_pages(tmp_path, url) == ["20200101000000"]
        assert (
            show(url, "20200101000000").evaluate("getComputedStyle(document.querySelector('p')).order") == "7"
        )
        assert show(url, "").inner_text("p") == "tides"


def posted(url, content_type, body, answer, answer_type):
    head = f"POST /api HTTP/1.1\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    response = Page(url, answer, content_type=answer_type).packed()
    return [
        response,
        record("request", url, (head + body).encode(), fields=[("WARC-Concurrent-To", response.id)]),
    ]


@pytest.mark.parametrize(
    "filler", [0, pytest.param(3 * BLOCK_LINES, marks=pytest.mark.slow)], ids=["one block", "many blocks"]
)
def test_awkward_urls_and_posts_are_found(replayed, tmp_path, filler):
    paths = ["/news/", "/wiki/File%3AX", "/x//y", "/Z?b=1&a=%2F"]
    # Between where pywb's SURT puts each of those, and where ReplayWeb.page looks for it.
    between = ["/news-", "/wiki/file0", "/x/a"]
    pages = [Page(f"http://www.a.test{path}", path) for path in ("/", *paths)]
    pages += [
        Page(f"http://www.a.test{start}{n}", "", content_type="text/plain")
        for start in between
        for n in range(filler)
    ]
    bodies = [
        (FORM, f"q={value}") for value in ("a+b", "a%2Fb", "a%2Bb", "%C3%A9", "%C3%A8", "a%20c", "a%26b%3D")
    ]
    bodies += [("application/json", json.dumps({"j": value})) for value in ("a b", "a/b", "é", "è")]
    posts = [
        (f"http://www.a.test/api/{kind[:4]}/", *body, f"{n}", kind)
        for n, body in enumerate(bodies)
        for kind in ("text/plain", "application/json")
    ]
    collection = build_collection(
        tmp_path / "c", [*pages, *(each for post in posts for each in posted(*post))]
    )
    with replayed(collection.root) as show:
        frame = show("http://www.a.test/", "")
        found = [frame.evaluate(FETCH, [path, {}]) for path in paths]
        answers = [
            frame.evaluate(FETCH, [url, {"method": "POST", "body": body, "headers": {"Content-Type": kind}}])
            for url, kind, body, *_ in posts
        ]
    assert (found, answers) == (paths, [post[3] for post in posts])
