"""A page is replayed with the styles, images and links of its own run, by paths and on isolated origins."""

import re

import pytest
from playwright.sync_api import expect

from heritrix_py.archive.collection import Collection
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection

SITE = "http://h.test"
# Each run begins in the second in which the one before it ends, but for the last.
RUNS = [
    ("20200101000000", "20200101000050"),
    ("20200101000050", "20200101000140"),
    ("20200101000141", "20200101000230"),
]
BODY = """<link rel=stylesheet href=/site.css><h1>{name} {run}</h1><img src=http://cdn.test/i.svg>
<a href=/>Home</a> <a href=late>Late</a> <a href=/second>Second</a> <a href=/retried>Retried</a>
<script>fetch("/data").then(async (data) => document.body.dataset.data = await data.text())</script>"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    collection = build_collection(tmp_path_factory.mktemp("runs"))
    for run, (start, end) in enumerate(RUNS, 1):
        image = f'<svg xmlns="http://www.w3.org/2000/svg" width="{run}" height="1"/>'
        pages = [
            Page(f"{SITE}/", BODY.format(name="Home", run=run), start),
            Page(f"{SITE}/site.css", "@import url(/inner.css);", start, "text/css"),
            Page(f"{SITE}/inner.css", f"h1 {{order: {run}}}", start, "text/css", 403 if run == 3 else 200),
            Page("http://cdn.test/i.svg", image, start, "image/svg+xml"),
            Page(f"{SITE}/data", f"{run}", start, "text/plain"),
            Page(f"{SITE}/late", BODY.format(name="Late", run=run), end),
        ]
        pages += [Page(f"{SITE}/second", BODY.format(name="Second", run=run), start[:-1] + "5")] * (run == 2)
        pages += [Page(f"{SITE}/retried", "<h1>Busy</h1>", end, status=503)] * (run == 3)
        add_pages(collection, pages, job="site", run=start)
    mended = [
        Page(f"{SITE}/inner.css", "h1 {order: 3}", "2021", "text/css"),
        Page(f"{SITE}/retried", "<h1>Mended</h1>", "2021"),
    ]
    add_pages(collection, mended, job="site", run="20210101000000", patchOf=RUNS[2][0])
    with Server(collection) as server:
        yield server


@pytest.fixture(params=["isolated", "paths"])
def app(request, server):
    return server.isolated if request.param == "isolated" else server.origin


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


def assert_of_run(frame, name, run):
    expect(frame.locator("h1")).to_have_text(f"{name} {run}")
    expect(frame.locator("h1")).to_have_css("order", f"{run}")
    expect(frame.locator("img")).to_have_js_property("naturalWidth", run)
    expect(frame.locator("body")).to_have_attribute("data-data", f"{run}")


def test_a_late_page_and_its_links_stay_in_their_run(tab, app):
    frame = tab.frame_locator("#page")
    for run, (start, end) in enumerate(RUNS, 1):
        tab.goto(f"{app}/web/{end}/{SITE}/late")
        assert_of_run(frame, "Late", run)
        frame.get_by_text("Home", exact=True).click()
        assert_of_run(frame, "Home", run)
        expect(tab).to_have_url(f"{app}/web/{start}/{SITE}/")


def test_a_page_that_only_another_run_has_comes_with_that_runs_styles(tab, app):
    frame = tab.frame_locator("#page")
    tab.goto(f"{app}/web/{RUNS[0][0]}/{SITE}/")
    frame.get_by_text("Second", exact=True).click()
    assert_of_run(frame, "Second", 2)


def test_a_link_leads_past_a_failure_that_its_own_address_still_shows(tab, app):
    frame = tab.frame_locator("#page")
    tab.goto(f"{app}/web/{RUNS[2][1]}/{SITE}/late")
    frame.get_by_text("Retried").click()
    expect(frame.locator("h1")).to_have_text("Mended")
    tab.goto(f"{app}/web/{RUNS[2][1]}/{SITE}/retried")
    expect(frame.locator("h1")).to_have_text("Busy")


@pytest.mark.in_process
def test_real_crawls_back_to_back_and_a_patch(cli, site, tmp_path):
    def crawl(*options):
        cli("crawl", site.url(), "--delay", 0, "--no-offsite", *options, "-c", tmp_path)

    for version in range(3):
        site.add("/", f"<link rel=stylesheet href=/s.css><a href=/late{version}>on</a>")
        site.add(f"/late{version}", "<link rel=stylesheet href=/s.css>")
        site.add("/s.css", f"/* {version} */", "text/css", 403 if version == 2 else 200)
        crawl("--new")
    site.add("/s.css", "/* patched */", "text/css")
    crawl("--patch")
    with Server(Collection.open(tmp_path)) as server:
        pages = [server.get(f"/web/2000mp_/{site.url(f'/late{version}')}").text for version in range(3)]
        styles = [server.get(re.search(r'href="?([^">]+s\.css)', page)[1]).text for page in pages]
    assert styles == ["/* 0 */", "/* 1 */", "/* patched */"]
