"""axe-core over every view of the app, found by following its own links through the demo collection."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.archive.collection import Collection
from indexer import build_index
from replay.routes import ROUTES
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection
from tests.support.documents import pdf

SCREENS = {
    "light desktop": {"color_scheme": "light", "viewport": {"width": 1280, "height": 900}},
    "dark phone": {"color_scheme": "dark", "viewport": {"width": 360, "height": 740}},
}
# States that no link leads to.
STARTS = [
    "/",
    "/search?q=puffins",
    "/search?q=puffins&type=text/html&when=2020&sort=oldest",
    "/search?q=pufins",
    "/search?q=puffins+AND",
    "/trend?q=puffins&q=storm&q=ferry&q=gannet&q=tern",
    "/trend?q=puffins+AND",
    "/web/2020/http://town.test/lost",
    "/web/http://town.test/lost",
    "/web/2020/http://town.test/fares.pdf",
    "/captures?url=http://town.test/*",
    "/nowhere",
]
NOT_PAGES = re.compile(r"/(api/|static/|cdx|health|export|bar|web/timemap/)|.*\.(xml|rss|json|txt)$")


@pytest.fixture(scope="module")
def server(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("accessibility") / "demo"
    assert cli("demo", "--no-serve", "-c", folder).returncode == 0
    collection = Collection.open(folder)
    copied = "<p>" + "Puffins nest beside the ferry. " * 20
    pages = [Page(f"http://town.test/{name}", copied, "20200301000000") for name in ("a", "b")]
    pages.append(Page("http://town.test/fares.pdf", pdf(["Puffins"]), "20200301000000", "application/pdf"))
    add_pages(collection, pages)
    build_index(folder)
    with Server(collection) as server:
        yield server


def route_of(address):
    return next((route.path for route in ROUTES if route.path_regex.match(urlsplit(address).path)), None)


def kind_of(address):
    """Addresses of one kind differ only in the capture, job or words that they show."""
    if route_of(address) == "/web/{address:path}":
        return re.sub(r"\d+", "0", address.split("/")[2]), address.endswith("*")
    names = () if route_of(address) == "/search" else sorted(parse_qs(urlsplit(address).query))
    return route_of(address), *names


@pytest.fixture(scope="module")
def views(server):
    """One address for each kind of page."""
    # First comes a crawled page that changed, so that its comparison and provenance have much to show.
    changed = json.loads(server.get("/api/search?q=url:birds").body)["hits"][0]
    waiting = [f"/web/{changed['timestamp']}/{changed['url']}", *STARTS]
    seen, found = set(map(kind_of, waiting)), []
    for address in waiting:
        answer = server.get(address)
        if answer.headers.get_content_type() != "text/html":
            continue
        found.append(address)
        for link in LexborHTMLParser(answer.text).css("a[href^='/']"):
            target = link.attributes["href"].partition("#")[0]
            if kind_of(target) not in seen and not re.match(r"/t/|/web/\d+[a-z]{2}_/", target):
                seen.add(kind_of(target))
                waiting.append(target)
    return found


def faults_of(page):
    report = Axe().run(page, options={"resultTypes": ["violations"], "preload": False, "iframes": False})
    faults = [
        f"{violation['id']}: {node['html'][:160]}"
        for violation in report.response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("the page is wider than the screen")
    return faults


def test_every_route_that_gives_a_page_is_checked(views):
    pages = {route.path for route in ROUTES if not NOT_PAGES.match(route.path)}
    assert pages <= set(map(route_of, views))


@pytest.mark.parametrize("screen", SCREENS)
def test_no_view_has_a_serious_fault(browser, server, views, screen, tmp_path):
    faults = {}
    with (
        browser.new_context(**SCREENS[screen]) as strict,
        browser.new_context(**SCREENS[screen], bypass_csp=True) as lax,
        Server(build_collection(tmp_path)) as empty,
    ):
        usual = strict.new_page()
        for address in [empty.origin, *(server.origin + view for view in views)]:
            page = usual
            # Timers never fire in a sandbox without scripts, and axe would wait for them forever.
            if "sandbox" in page.goto(address).headers["content-security-policy"]:
                page = lax.new_page()
                page.goto(address)
            page.evaluate("document.querySelectorAll('main details').forEach((one) => one.open = true)")
            # An archived page's faults are not ours, but a notice in its place is.
            ours = [frame for frame in page.frames[1:] if frame.query_selector("link[href*='archive.css']")]
            if found := [fault for frame in [page, *ours] for fault in faults_of(frame)]:
                faults[address] = found
    assert not faults, "\n".join(f"{address}\n  " + "\n  ".join(found) for address, found in faults.items())


def test_the_check_finds_a_fault_when_there_is_one(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.origin)
        page.evaluate("document.querySelector('main').append(document.createElement('button'))")
        assert [fault.partition(":")[0] for fault in faults_of(page)] == ["button-name"]


def test_results_can_be_walked_with_keys(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.origin}/search?q=puffins")
        for key in "jjjk":
            page.keyboard.press(key)
        expect(page.locator(".hit h2 a").nth(1)).to_be_focused()
        page.keyboard.press("/")
        expect(page.get_by_role("searchbox")).to_be_focused()
