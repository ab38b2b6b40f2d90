"""Real sites and other people's archives in Chromium, with no way to the live web."""

import socket
import subprocess
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect

from tests.replay.serving import Server
from tests.support.archives import Page, build_collection

TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
WHAT_SHOWS = """() => ({
    words: document.body.innerText.split(/\\s+/),
    images: [...document.images].filter((one) => one.naturalWidth).map((one) => one.src.split("/").pop()),
})"""
ARCHIVES = {
    "lil-projects.warc.gz": "20230222161954/https://lil.law.harvard.edu/projects/",
    "pywb-iana.warc.gz": "20140126200624/http://www.iana.org/",
    "rwp-example.wacz": "20220916191507/https://webrecorder.net/",
}


def test_the_python_documentation_searches_itself(browser, debian_docs, tmp_path):
    docs = debian_docs("python3.11-doc", "python3.11/html")
    files = [
        *docs.glob("_static/*.*"),
        *docs.glob("search*"),
        docs / "index.html",
        docs / "library/zipapp.html",
    ]
    pages = []
    for file in files:
        source = file if file.exists() else Path("/usr/share/javascript", file.stem, file.name)
        if not source.exists():
            pytest.skip(f"libjs-{file.stem} is not installed")
        url = f"https://docs.example/3/{file.relative_to(docs).as_posix()}"
        pages.append(Page(url, source.read_bytes(), content_type=TYPES.get(file.suffix, "image/png")))
    with Server(build_collection(tmp_path, pages)) as server, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{server.isolated}/web/2026/https://docs.example/3/index.html")
        frame = tab.frame_locator("#page")
        box = frame.locator("input[name=q]:visible").first
        box.fill("zipapp")
        box.press("Enter")
        frame.locator("ul.search a[href^='library/zipapp.html']").first.click()
        expect(frame.locator("h1")).to_contain_text("Manage executable Python zip archives", timeout=20_000)


@pytest.fixture(scope="module")
def archives(shared_data):
    return [shared_data / "archives" / name for name in ARCHIVES]


@pytest.fixture(scope="module")
def pywb(archives, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pywb")
    with zipfile.ZipFile(archives[2]) as wacz:
        warcs = [*archives[:2], wacz.extract("archive/data.warc.gz", folder)]
    for arguments in (["init", "c"], ["add", "c", *warcs]):
        subprocess.run([program("wb-manager"), *arguments], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program("wayback"), "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                assert process.poll() is None
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/c"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def ours(archives, cli, tmp_path_factory):
    collection = build_collection(tmp_path_factory.mktemp("ours"))
    assert cli("index", "-c", collection.root, *archives).returncode == 0
    with Server(collection) as server:
        yield server


def what_shows(browser, address, is_enough):
    """The framed page's words and images, once they are enough and stop changing, or after a minute."""
    shown, deadline = {"words": [], "images": []}, time.monotonic() + 60
    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto(address, wait_until="networkidle", timeout=60_000)
        while time.monotonic() < deadline:
            before = shown
            # The frame may not be there yet, or be between two addresses.
            with suppress(IndexError, BrowserError):
                tab.main_frame.child_frames[0].wait_for_load_state("load")
                shown = tab.main_frame.child_frames[0].evaluate(WHAT_SHOWS)
                if shown == before and is_enough(shown):
                    break
            tab.wait_for_timeout(200)
    return shown


@pytest.mark.slow
@pytest.mark.parametrize("name", ARCHIVES)
def test_a_page_shows_at_least_the_text_and_images_that_pywb_shows(browser, pywb, ours, name):
    def has_text(shown):
        return len(shown["words"]) > 50

    def is_whole(shown):
        return shown["images"] and all(set(theirs[part]) <= set(shown[part]) for part in theirs)

    # pywb sometimes loses an image on a busy machine. Ours must show one whether or not it does.
    theirs = what_shows(browser, f"{pywb}/{ARCHIVES[name]}", has_text)
    assert has_text(theirs)
    for app in (ours.isolated, ours.origin):
        assert is_whole(what_shows(browser, f"{app}/web/{ARCHIVES[name]}", is_whole))
