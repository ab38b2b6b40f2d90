"""A reader's journeys in Chromium, with the original site switched off."""

import base64
import io
import re
import socket
import subprocess
import time
import wave

import pytest
from playwright.sync_api import expect

from indexer import build_index
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection
from tests.support.sites import Site

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
OLD, NEW = "20200301120000", "20240301120000"
expect.set_options(timeout=20_000)


def silence(seconds):
    """A sound file, long enough to be streamed."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 44100 * seconds))
    return file.getvalue()


@pytest.fixture(scope="module")
def origin():
    """The site's address, where a server now only notes who calls."""
    site = Site()
    yield site
    site.stop()


@pytest.fixture(scope="module")
def collection(origin, tmp_path_factory):
    def page(path, body, timestamp=OLD, kind="text/html"):
        return Page(origin.url(path), body, timestamp, kind)

    def styled(title, body):
        return (
            f'<!doctype html><title>{title}</title><link rel="stylesheet" href="/site.css"><h1>{title}</h1>'
            f'<img src="{origin.url("/dot.gif")}"><script type="module" src="/main.js"></script>{body}'
        )

    links = (
        '<a href="news/ferry.html" target="_blank">Ferry</a> <a href="/lost.html">Lost</a> '
        '<a href="notes.txt">Notes</a> <a href="plan.zip">Plan</a>'
    )
    restless = f"""<body><script>
        const live = "{origin.url("/live")}";
        const tries = [fetch(live), fetch(location.origin + "/api/search?q=harbour")];
        new Image().src = live;
        navigator.sendBeacon(live);
        Promise.all(tries).then((all) => document.body.append(all.map((one) => one.status).join()));
        </script><button onclick="location.href = live">Leave</button>"""
    pages = [
        page("/", styled("Harbour", f"<p>The lighthouse keeper.</p>{links}")),
        page("/news/ferry.html", styled("Ferry", '<p id="when">Sails at nine.</p>')),
        page("/news/ferry.html", styled("Ferry", '<p id="when">Sails at ten.</p>'), NEW),
        page("/site.css", "h1 { color: rgb(1, 2, 3) }", kind="text/css"),
        page("/site.css", "h1 { color: rgb(4, 5, 6) }", NEW, "text/css"),
        page("/main.js", 'import {v} from "./lib.js"; document.body.dataset.v = v;', kind="text/javascript"),
        page("/lib.js", 'export const v = "loaded";', kind="text/javascript"),
        page("/dot.gif", DOT, kind="image/gif"),
        page("/notes.txt", "<b>plain</b>", kind="text/plain"),
        page("/plan.zip", b"PK\x03\x04plan", kind="application/zip"),
        page("/tide.wav", silence(120), kind="audio/wav"),
        page("/restless.html", restless),
        page("/frames.html", '<frameset cols="50%,*"><frame name=menu src=menu.html><frame name=main src=/>'),
        page("/menu.html", '<a href="news/ferry.html" target="main">Ferry</a>'),
        *(page("/weather.txt", f"Wind {year // 100}", f"{year}", "text/plain") for year in range(1700, 2020)),
    ]
    collection = build_collection(tmp_path_factory.mktemp("browser"), pages)
    build_index(collection.root)
    return collection


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as server:
        yield server


@pytest.fixture(params=["isolated", "paths"])
def app(request, server):
    return server.isolated if request.param == "isolated" else server.origin


@pytest.fixture
def tab(browser, origin):
    context = browser.new_context()
    yield context.new_page()
    context.close()
    assert origin.paths == []


def assert_whole(frame, title, colour):
    expect(frame.locator("h1")).to_have_text(title)
    expect(frame.locator("h1")).to_have_css("color", colour)
    expect(frame.locator("img")).to_have_js_property("naturalWidth", 1)
    expect(frame.locator("body")).to_have_attribute("data-v", "loaded")


def search_open_follow_and_step(tab, home, origin):
    frame = tab.frame_locator("#page")
    tab.goto(home)
    tab.get_by_role("searchbox").fill("lighthouse")
    tab.keyboard.press("Enter")
    expect(tab.locator("mark")).to_have_text("lighthouse")
    tab.get_by_role("link", name="Harbour", exact=True).click()
    assert_whole(frame, "Harbour", "rgb(1, 2, 3)")

    frame.get_by_text("Ferry").click()
    expect(tab).to_have_url(f"{home}web/{OLD}/{origin.url('/news/ferry.html')}#q=lighthouse")
    expect(tab).to_have_title("Ferry · 1 Mar 2020")
    expect(frame.locator("#when")).to_have_text("Sails at nine.")

    tab.get_by_role("link", name="Next version").click()
    expect(tab.locator("#bar time")).to_have_text("1 Mar 2024, 12:00:00")
    expect(frame.locator("#when")).to_have_text("Sails at ten.")
    assert_whole(frame, "Ferry", "rgb(4, 5, 6)")


def test_search_open_a_hit_follow_a_link_and_step_to_another_version(tab, app, origin):
    search_open_follow_and_step(tab, f"{app}/", origin)


def test_a_very_long_history_follows_its_page_but_not_while_the_reader_types(tab, server, origin):
    held = []
    tab.route("**/bar?*", lambda route: held.append(route))
    with tab.expect_request("**/bar?*"):
        tab.goto(f"{server.origin}/web/19000101000000/{origin.url('/weather.txt')}")
    expect(tab.frame_locator("#page").locator("body")).to_have_text("Wind 19")
    expect(tab.get_by_role("link", name="Next version")).to_have_attribute("href", re.compile("/1901"))

    tab.locator("#bar input[name=q]").fill("gale")
    with tab.expect_request_finished():
        held[0].continue_()
    tab.wait_for_timeout(300)
    expect(tab.locator("#bar input[name=q]")).to_have_value("gale")

    tab.locator("#page").focus()
    expect(tab.get_by_role("link", name="All 320 captures")).to_be_visible()
    expect(tab.locator("#bar .legend")).to_have_text("3 changes")


def test_the_same_journey_behind_nginx_under_a_prefix(tab, collection, origin, program, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = f"http://library.localhost:{port}/archive/"
    with Server(collection, "--public-url", home) as server:
        folders = "".join(
            f"{n}_temp_path {tmp_path};" for n in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
            f"http {{ access_log off; {folders}"
            f"server {{ listen 127.0.0.1:{port}; location /archive/ {{ proxy_pass {server.origin};"
            "proxy_set_header Host $host; } } }"
        )
        with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
            try:
                while not (tmp_path / "pid").exists() and nginx.poll() is None:
                    time.sleep(0.05)
                search_open_follow_and_step(tab, home, origin)
            finally:
                nginx.terminate()


def test_the_bar_follows_to_a_missing_page_and_back(tab, app, origin):
    frame = tab.frame_locator("#page")
    tab.goto(f"{app}/web/2020mp_/{origin.url()}")
    frame.get_by_text("Lost").click()
    expect(frame.locator("h1")).to_have_text("This page is not in the archive")
    expect(tab.locator("#bar")).to_contain_text("Not captured")
    tab.evaluate("history.back()")
    expect(tab).to_have_url(f"{app}/web/{OLD}/{origin.url()}")
    expect(tab.locator("#bar time")).to_be_visible()


def test_files_are_shown_or_offered(tab, app, origin):
    frame = tab.frame_locator("#page")
    tab.goto(f"{app}/web/2020/{origin.url()}")
    frame.get_by_text("Notes").click()
    expect(frame.locator("pre")).to_have_text("<b>plain</b>")
    expect(tab).to_have_url(re.compile("notes.txt$"))
    tab.goto(f"{app}/web/2020/{origin.url('/plan.zip')}")
    with tab.expect_download() as download:
        frame.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "plan.zip"
    assert download.value.path().read_bytes() == b"PK\x03\x04plan"


def test_a_reader_can_seek_in_a_recording(tab, app, origin):
    tab.goto(f"{app}/web/{OLD}/{origin.url('/tide.wav')}")
    player = tab.frame_locator("#page").locator("audio")
    expect(player).to_have_js_property("duration", 120)
    # A browser that is refused ranges stays at the start.
    reached = player.evaluate(
        """(player) => new Promise((resolve, reject) => {
            player.onseeked = () => resolve(player.currentTime);
            player.onerror = reject;
            player.currentTime = 110;
        })"""
    )
    assert reached == 110


def test_the_citation_and_the_link_can_be_copied(tab, app, origin):
    address = f"{app}/web/{OLD}/{origin.url()}"
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"], origin=app)
    tab.goto(f"{address}#q=lighthouse")
    expect(tab).to_have_title("Harbour · 1 Mar 2020")
    tab.get_by_role("button", name="Cite").click()
    copied = []
    for name in ("Copy the citation", "Copy the link"):
        tab.get_by_role("button", name=name).click()
        expect(tab.locator("#copied")).to_have_text("Copied.")
        copied.append(tab.evaluate("navigator.clipboard.readText()"))
    assert copied[0].startswith(f"“Harbour”. {origin.url()}. Archived 1 Mar 2020, 12:00:00 UTC.")
    assert copied[0].endswith(address)
    assert copied[1] == address


def test_a_fragment_reaches_the_frame(tab, app, origin):
    tab.goto(f"{app}/web/{OLD}/{origin.url('/news/ferry.html')}#when")
    expect(tab.frame_locator("#page").locator(":target")).to_have_text("Sails at nine.")
    expect(tab).to_have_url(re.compile("#when$"))


def test_a_key_steps_to_the_previous_version(tab, server, origin):
    tab.goto(f"{server.origin}/web/{NEW}/{origin.url('/news/ferry.html')}")
    tab.keyboard.press("[")
    expect(tab.frame_locator("#page").locator("#when")).to_have_text("Sails at nine.")


def test_a_reader_whose_token_has_ended_can_still_follow_links(tab, server, origin):
    frame = tab.frame_locator("#page")
    tab.goto(f"{server.origin}/web/{OLD}/{origin.url()}")
    link = frame.get_by_text("Ferry")
    link.evaluate(r"(link) => link.href = link.href.replace(/\/t\/\w+/, '/t/ended')")
    link.click()
    assert_whole(frame, "Ferry", "rgb(1, 2, 3)")


def test_a_frameset_s_menu_drives_its_neighbour(tab, app, origin):
    tab.goto(f"{app}/web/{OLD}/{origin.url('/frames.html')}")
    frames = tab.frame_locator("#page")
    frames.frame_locator("[name=menu]").get_by_text("Ferry").click()
    expect(frames.frame_locator("[name=main]").locator("h1")).to_have_text("Ferry")


def test_a_page_reaches_neither_its_live_site_nor_the_api(tab, server, origin):
    tab.goto(f"{server.origin}/web/{OLD}/{origin.url('/restless.html')}")
    frame = tab.frame_locator("#page")
    expect(frame.locator("body")).to_contain_text("404,404")
    with tab.expect_event("framenavigated"):
        frame.get_by_text("Leave").click()
    assert origin.paths == []
