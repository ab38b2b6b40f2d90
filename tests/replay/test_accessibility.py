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

SCREENS = {"light": {"width": 1280, "height": 900}, "dark": {"width": 360, "height": 740}}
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
# Handing axe's whole report over to Python takes longer than making it.
FIND_FAULTS = """async () => {
    document.getAnimations().forEach((change) => change instanceof CSSTransition && change.finish());
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, iframes: false });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html.slice(0, 160)}`));
}"""
NOT_PAGES = re.compile(
    r"/(api/|static/|cdx|health|export|screenshot|bar|web/cdx|web/timemap/)|.*\.(xml|rss|atom|json|txt)$"
)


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


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with Server(build_collection(tmp_path_factory.mktemp("empty"))) as server:
        yield server


def with_axe(browser, **options):
    context = browser.new_context(**options)
    context.add_init_script(Axe().axe_script)
    return context


def faults_of(page):
    faults = page.evaluate(FIND_FAULTS)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("the page is wider than the screen")
    return faults


def test_every_route_that_gives_a_page_is_checked(views):
    pages = {route.path for route in ROUTES if not NOT_PAGES.match(route.path)}
    assert pages <= set(map(route_of, views))


@pytest.mark.slow
def test_no_view_has_a_serious_fault_on_a_light_desktop_or_a_dark_phone(browser, server, empty, views):
    faults = {}
    with with_axe(browser) as strict, with_axe(browser, bypass_csp=True) as lax:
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
            # Only style sheets tell screens apart, so one load serves for both.
            for scheme, size in SCREENS.items():
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size(size)
                if found := [fault for frame in [page, *ours] for fault in faults_of(frame)]:
                    faults[f"{address} ({scheme})"] = found
    assert not faults, "\n".join(f"{address}\n  " + "\n  ".join(found) for address, found in faults.items())


def test_the_check_finds_a_fault_when_there_is_one(browser, server):
    with with_axe(browser) as context:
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
