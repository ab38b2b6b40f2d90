"""What an archived page's scripts can do in Chromium, and what they can't, in both mappings."""

import base64
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from heritrix_py.warc.writer import new_record_id
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection, record
from tests.support.sites import Reply, Site

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
PAGES = Path(__file__).with_name("pages")
WHEN, SOON, LATER = "20200301120000", "20200301120500", "20240301120000"
SCRIPT = "text/javascript"
LONG = """<title>Long</title><nav style="position: fixed; left: -50em">CAFE</nav>
<p style="height: 300vh">Top</p><p>Un <b>Café</b> crème, cafés</p>"""
expect.set_options(timeout=20_000)

ATTEMPTS = {
    *("img", "script", "sheet", "css", "import", "frame", "media", "prefetch", "preload", "fetch", "xhr"),
    *("beacon", "socket", "events", "form", "worker", "nested", "blank", "unhooked", "module", "navigation"),
}
ISOLATED_ONLY = {"blank frame", "foreign rooted import"}


@pytest.fixture(scope="module")
def live():
    """Stands in for the live web. Both archived sites had their addresses here."""
    sites = Site(), Site()
    yield sites
    for site in sites:
        site.stop()


def page_text(name, live):
    return (PAGES / name).read_text().replace("OWN", live[0].origin).replace("OTHER", live[1].origin)


def posted(url, body, answer, kind="text/plain"):
    """A POST and its answer, as records."""
    identifier = new_record_id()
    response = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(answer)}\r\n\r\n{answer}"
    request = f"POST / HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    return [
        record("response", url, response.encode(), SOON, record_id=identifier),
        record("request", url, request.encode(), SOON, [("WARC-Concurrent-To", identifier)]),
    ]


@pytest.fixture(scope="module")
def collection(live, tmp_path_factory):
    own, other = live
    worker = f'fetch("{other.url("/data.txt")}").then((r) => r.text()).then(postMessage)'
    pages = [
        Page(own.url("/a/b/builder.html"), page_text("builder.html", live), WHEN),
        Page(own.url("/escaper.html"), page_text("escaper.html", live), WHEN),
        Page(own.url("/"), '<h1>Home</h1><a href="/next">Next</a>', WHEN),
        Page(own.url("/next"), "<h1>Next</h1>", SOON),
        Page(own.url("/later"), "<h1>Later</h1>", LATER),
        Page(other.url("/"), "<h1>Other</h1>", WHEN),
        Page(own.url("/long"), LONG, WHEN),
        Page(own.url("/a/b/worker.js"), worker, WHEN, SCRIPT),
        Page(own.url("/a/b/importer.js"), 'importScripts("worker.js")', WHEN, SCRIPT),
        Page(other.url("/rooted.js"), 'export { v } from "/only-here.js"', WHEN, SCRIPT),
        Page(other.url("/only-here.js"), 'export const v = "ok"', WHEN, SCRIPT),
    ]
    pages += posted(other.url("/list"), '{"page":1}', "one") + posted(other.url("/list"), '{"page":2}', "two")
    pages += posted(other.url("/form"), "a=1", "<h1>Sent</h1>", "text/html")
    for site in live:
        pages += [
            Page(site.url("/dot.gif"), DOT, WHEN, "image/gif"),
            Page(site.url("/data.txt"), "ok", WHEN, "text/plain"),
            Page(site.url("/events"), "data: ok\n\n", WHEN, "text/event-stream"),
            Page(site.url("/lib.js"), 'export const v = "ok"', WHEN, SCRIPT),
            Page(
                site.url("/strict.js"),
                '"use strict"; let strict = !function () { return this }()',
                WHEN,
                SCRIPT,
            ),
            Page(
                site.url("/site.css"),
                "h1 { color: rgb(1, 2, 3); background: url(/dot.gif) }",
                WHEN,
                "text/css",
            ),
            Page(site.url("/framed.html"), '<script>parent.postMessage("framed", "*")</script>', WHEN),
        ]
    return build_collection(tmp_path_factory.mktemp("scripts"), pages)


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as server:
        yield server


@pytest.fixture(params=["isolated", "paths"])
def app(request, server):
    return server.isolated if request.param == "isolated" else server.origin


@pytest.fixture
def tab(browser, live):
    context = browser.new_context()
    yield context.new_page()
    context.close()
    heard = [path for site in live for path in site.paths]
    for site in live:
        site.log.clear()
    assert heard == []


def visit(tab, app, url, timestamp=WHEN):
    tab.goto(f"{app}/web/{timestamp}/{url}")
    return tab.frame_locator("#page")


def run(frame, script):
    return frame.locator("html").evaluate(f"async () => {{ {script} }}")


def test_urls_built_at_run_time_resolve_in_the_archive(tab, app, server, live):
    frame = visit(tab, app, live[0].url("/a/b/builder.html"))
    results = json.loads(frame.locator("#results").text_content())
    assert len(results) > 30
    failed = {name: result for name, result in results.items() if result != "ok"}
    assert set(failed) == (set() if app == server.isolated else ISOLATED_ONLY), failed


def test_the_escaping_page_does_reach_the_web_when_it_is_live(tab, live):
    own, other = live
    own.add("/escaper.html", page_text("escaper.html", live))
    other.fallback = lambda visit: Reply("")
    tab.goto(own.url("/escaper.html"))
    for _ in range(200):
        if {path.strip("/?") for path in other.paths} >= ATTEMPTS - {"navigation"}:
            break
        tab.wait_for_timeout(100)
    with tab.expect_navigation():
        tab.evaluate("setTimeout(leave)")
    heard = {path.strip("/?") for path in other.paths}
    tab.context.close()
    own.log.clear()
    other.log.clear()
    assert heard >= ATTEMPTS


def test_the_escaping_page_reaches_nothing_from_the_archive(tab, app, live):
    with tab.expect_console_message(lambda message: message.text == "tried everything"):
        frame = visit(tab, app, live[0].url("/escaper.html"))
    tab.wait_for_load_state("networkidle")
    with tab.expect_event("framenavigated", lambda moved: moved.parent_frame == tab.main_frame):
        run(frame, "setTimeout(leave)")
    assert live[1].paths == []


def test_a_page_reads_neither_the_app_nor_its_api(tab, app, live):
    frame = visit(tab, app, live[0].url())
    # A Request is built with the browser's own constructor, so that our script does not map its URL.
    outcomes = run(
        frame,
        f"""const raw = new (new Request("/").constructor)("{app}/cdx?url={live[0].url()}");
        const tries = [async () => top.document.title, async () => top.localStorage.length, () => fetch(raw)];
        return (await Promise.allSettled(tries.map((one) => one()))).map((one) => one.status)""",
    )
    assert outcomes == ["rejected"] * 3


def test_storage_and_cookies_stay_with_their_site(tab, server, live):
    own, other = live
    read = "return [localStorage.getItem('a'), document.cookie]"
    frame = visit(tab, server.isolated, own.url())
    run(frame, "localStorage.a = 1; document.cookie = 'b=2; Domain=archive.localhost; path=/'")
    frame.get_by_text("Next").click()
    expect(frame.locator("h1")).to_have_text("Next")
    assert run(frame, read) == ["1", "b=2"]
    assert tab.evaluate("document.cookie") == ""
    assert run(visit(tab, server.isolated, other.url()), read) == [None, ""]


@pytest.mark.parametrize(("site", "path", "when"), [(1, "/", WHEN), (0, "/later", LATER)])
def test_a_script_s_navigation_to_a_live_url_lands_on_its_capture(tab, server, live, site, path, when):
    frame = visit(tab, server.isolated, live[0].url())
    run(frame, f"location.href = '{live[site].url(path)}'")
    expect(tab).to_have_url(f"{server.isolated}/web/{when}/{live[site].url(path)}")
    assert run(frame, "return location.host").startswith(when)


def test_a_new_window_opens_in_the_frame(tab, app, live):
    frame = visit(tab, app, live[0].url())
    run(frame, f"document.querySelector('h1').onclick = () => open('{live[1].url()}')")
    frame.locator("h1").click()
    expect(frame.locator("h1")).to_have_text("Other")


def test_the_bar_follows_a_client_side_route(tab, server, live):
    frame = visit(tab, server.isolated, live[0].url())
    run(frame, f"history.pushState(null, '', '{live[0].url('/next')}')")
    assert run(frame, "return location.pathname") == "/next"
    expect(tab).to_have_url(f"{server.isolated}/web/{SOON}/{live[0].url('/next')}")


def test_each_post_gets_its_own_answer(tab, app, live):
    frame = visit(tab, app, live[0].url())
    script = f"""const headers = {{"content-type": "application/json"}};
        const options = (page) => ({{method: "POST", headers, body: JSON.stringify({{page}})}});
        const ask = (page) => fetch("{live[1].url("/list")}", options(page));
        return Promise.all([2, 1].map(async (page) => (await ask(page)).text()))"""
    assert run(frame, script) == ["two", "one"]
    form = f"<form method=post target=_blank action={live[1].url('/form')}><button name=a value=1>Send"
    run(frame, f"document.body.innerHTML = '{form}'")
    frame.get_by_text("Send").click()
    expect(frame.locator("h1")).to_have_text("Sent")


def test_words_are_highlighted_without_changing_the_page(tab, app, live):
    frame = visit(tab, app, live[0].url("/long"))
    # The bar sets the title as it makes its own request, for no words, which must come first.
    expect(tab).to_have_title(re.compile("^Long · "))
    before = run(frame, "return document.documentElement.outerHTML")
    message = {"archive": "highlight", "terms": ["cafe", "un cafe creme"]}
    tab.evaluate("(message) => frames[0].postMessage(message, '*')", message)
    expect(frame.locator("b")).to_be_in_viewport()
    assert run(frame, "return [...CSS.highlights.get('archive-search')].map(String)") == [
        "CAFE",
        "Un Café crème",
        "Café",
    ]
    assert run(frame, "return document.documentElement.outerHTML") == before
