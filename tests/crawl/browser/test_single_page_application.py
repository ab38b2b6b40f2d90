"""An application whose pages exist only once its scripts have run: captured, found and replayed."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.warc.digests import digest_of
from tests.replay.serving import Server
from tests.support.in_process import run_program
from tests.support.sites import Reply, Site

pytestmark = pytest.mark.slow

SHELL = '<!DOCTYPE html><title>Birds</title><div id="app"></div><script src="/app.js"></script>'
APP = """
const app = document.getElementById("app");
const at = (...parts) => ["", ...parts].join("/");
const add = (parent, markup) => parent.insertAdjacentHTML("beforeend", markup);
const link = (name) => `<a href="${at(name)}">${name}</a> `;
const views = {
  async home() { add(app, link("feed") + link("list")); },
  async feed() {
    add(app, "<div id=rows></div><div id=end>.</div>");
    let next = 0;
    new IntersectionObserver(async ([end]) => {
      if (!end.isIntersecting || next > 2) return;
      const { word } = await (await fetch(at("api", "feed") + "?page=" + next++)).json();
      add(rows, `<p style="height: 1500px">${word}</p>`);
    }).observe(end);
  },
  async list() {
    add(app, "<div id=rows></div><button>Load more</button>");
    let next = 0;
    app.querySelector("button").onclick = async ({ target }) => {
      const body = JSON.stringify({ page: next++ });
      const { word, last } = await (await fetch(at("api", "list"), { method: "POST", body })).json();
      add(rows, `<p>${word}</p>` + (last ? link("nest") : ""));
      if (last) target.remove();
    };
  },
  async nest() { add(app, (await (await fetch(at("api", "nest"))).json()).word); },
};
const show = () => { app.innerHTML = ""; views[location.pathname.slice(1) || "home"](); };
app.onclick = (event) => {
  if (!event.target.href) return;
  event.preventDefault();
  history.pushState(null, "", event.target.href);
  show();
};
show();
"""
FEED = ["avocet", "bittern", "curlew"]
LIST = ["dunlin", "egret", "fulmar"]


def as_json(**values):
    return Reply(json.dumps(values), content_type="application/json")


def list_page(visit):
    page = json.loads(visit.body)["page"]
    return as_json(word=LIST[page], last=page == 2)


@pytest.fixture(scope="module")
def crawled(cli, chromium, tmp_path_factory):
    """The application is crawled without a browser, twice with one, and then switched off."""
    site, folder = Site(), tmp_path_factory.mktemp("application")
    for path in ("/", "/feed", "/list", "/nest"):
        site.add(path, SHELL)
    site.add("/app.js", APP, "text/javascript", headers={"ETag": '"1"'})
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    site.handle("/api/feed", lambda visit: as_json(word=FEED[int(visit.path[-1])]))
    site.handle("/api/list", list_page)
    site.handle("/api/nest", lambda visit: as_json(word="goldcrest"))

    def crawl(name, *options):
        site.log.clear()
        done = cli("crawl", site.url(), "-c", folder / name, "--no-offsite", "--delay", 0.1, *options)
        assert done.returncode == 0, done.stderr
        assert run_program("index", "-c", folder / name).returncode == 0
        return Counter(site.paths)

    try:
        plain = crawl("plain")
        first, second = (crawl("shown", "--profile", "browser") for _ in range(2))
    finally:
        site.stop()
    return SimpleNamespace(site=site, folder=folder, plain=plain, first=first, second=second)


def pages_with(collection, word):
    hits = json.loads(run_program("search", word, "-c", collection, "--json").stdout)["hits"]
    return [hit["url"] for hit in hits if "/api/" not in hit["url"]]


def test_a_plain_crawl_misses_the_pages(crawled):
    assert "/app.js" in crawled.plain
    assert not {"/feed", "/list", "/nest"} & set(crawled.plain)
    assert pages_with(crawled.folder / "plain", "curlew") == []


def test_each_url_is_requested_once_in_a_run(crawled):
    for requests in (crawled.first, crawled.second):
        assert {"/feed", "/list", "/nest", "/api/feed?page=2"} <= set(requests)
        assert {path: count for path, count in requests.items() if count > 1} == {"/api/list": 3}


@pytest.mark.parametrize(("word", "path"), [("curlew", "/feed"), ("fulmar", "/list"), ("goldcrest", "/nest")])
def test_rendered_text_is_one_hit_under_the_pages_url(crawled, word, path):
    assert pages_with(crawled.folder / "shown", word) == [crawled.site.url(path)]


def test_the_original_response_is_what_the_archive_gives(crawled):
    assert run_program("get", crawled.site.url("/list"), "-c", crawled.folder / "shown").stdout == SHELL


def test_blocking_a_response_hides_what_was_made_of_it(crawled, tmp_path):
    collection = shutil.copytree(crawled.folder / "shown", tmp_path / "copy")
    assert (
        run_program(
            "block", "--digest", digest_of(SHELL.encode()), "--reason", "a", "-c", collection
        ).returncode
        == 0
    )
    assert pages_with(collection, "fulmar") == []
    assert run_program("get", crawled.site.url("/list"), "-c", collection).returncode == 1


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_the_result_is_sound(crawled, command):
    done = run_program(command, "-c", crawled.folder / "shown")
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_works_in_replay_with_the_origin_switched_off(crawled, browser):
    with Server(Collection.open(crawled.folder / "shown")) as server:
        page = browser.new_page()
        page.goto(f"{server.isolated}/web/2999/{crawled.site.url()}")
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="list").click()
        for word in LIST:
            frame.get_by_text("Load more").click()
            frame.get_by_text(word).wait_for()
        frame.get_by_role("link", name="nest").click()
        frame.get_by_text("goldcrest").wait_for()

        page.goto(f"{server.isolated}/web/2999/{crawled.site.url('/feed')}")
        for word in FEED:
            frame.get_by_text(word).wait_for()
            frame.locator("#end").scroll_into_view_if_needed()

        page.goto(f"{server.isolated}/search?q=fulmar")
        page.wait_for_function("() => document.querySelector('.hit img')?.naturalWidth == 1280", timeout=9000)
