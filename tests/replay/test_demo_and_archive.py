"""The one-step commands, `demo` and `archive`, through the real program."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from replay.demo.hosting import EDITIONS, QUERIES, files_of, running_site

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "heritrix_py", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    try:
        yield process
    finally:
        process.kill()
        assert "Traceback" not in process.communicate()[0]


def wait_for(process, pattern):
    """Read the program's output up to a line that matches."""
    seen = []
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found
        seen.append(line)
    pytest.fail(f"The program ended without printing {pattern!r}:\n{''.join(seen)}")


def served_at(process):
    return wait_for(process, r"Serving .* at (http://\S+)/")[1]


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


def hits(cli, folder, query):
    return json.loads(cli("search", "-c", folder, "--json", query).stdout)["hits"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def site_origin(folder):
    return f"http://127.0.0.1:{json.loads((folder / 'state' / 'demo.json').read_text())['port']}"


def captures_of(folder, path):
    return CaptureIndex(Collection.open(folder)).of_url(site_origin(folder) + path)


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    """The demo's collection, made in the default place, and what the command printed."""
    home = tmp_path_factory.mktemp("demo")
    done = cli("demo", "--no-serve", cwd=home)
    assert done.returncode == 0, done.stderr
    return home / "collection", done.stdout


@pytest.fixture
def harbour(site):
    site.add("/", "<title>Harbour</title><a href=/tides>Tides</a>")
    site.add("/tides", "<title>Tides</title><p>Spring tides flood the slipway.")
    return site


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_every_suggested_search_has_hits(cli, demo):
    folder, printed = demo
    commands = [shlex.split(line)[1:] for line in printed.splitlines() if "heritrix-py search" in line]
    assert len(commands) == len(QUERIES)
    for command in commands:
        assert json.loads(cli(*command, "--json", cwd=folder.parent).stdout)["total"] > 0, command


def test_demo_captures_both_editions_and_obeys_robots(cli, demo):
    folder, _ = demo
    for path in {path for edition in EDITIONS for path in files_of(edition)} - {"/missing.html"}:
        served = sum(path in files_of(edition) for edition in EDITIONS)
        captured = [capture for capture in captures_of(folder, path) if capture.status == 200]
        assert len({capture.timestamp for capture in captured}) == (0 if "/wardens/" in path else served), (
            path
        )
    assert [capture.status for capture in captures_of(folder, "/boathouse.html")] == [200, 404]
    assert hits(cli, folder, "peregrines") == []
    assert [hit["url"] for hit in hits(cli, folder, "dulse")] == [site_origin(folder) + "/boathouse.html"]


def test_a_second_demo_adds_nothing_and_replays_each_edition_in_its_own_look(demo, browser):
    folder, _ = demo
    before = contents(folder / "warcs")
    looks = [("A small island", "rgb(250, 245, 233)"), ("Still here", "rgb(12, 20, 40)")]
    with running("demo", "-c", folder, "--port", "0") as process, browser.new_page() as page:
        address = served_at(process)
        for capture, (heading, paper) in zip(captures_of(folder, "/"), looks, strict=True):
            page.goto(f"{address}/web/{capture.timestamp}/{capture.url}")
            frame = page.frame_locator("iframe")
            expect(frame.locator("h1")).to_contain_text(heading, timeout=20_000)
            expect(frame.locator("body")).to_have_css("background-color", paper)
            assert frame.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True] * 4
    assert contents(folder / "warcs") == before


def test_a_killed_demo_is_finished_by_the_same_command(cli, tmp_path):
    with running("demo", "-c", tmp_path, "--no-serve") as process:
        first_address = wait_for(process, r"second edition.* at (\S+)")[1]
    assert cli("demo", "-c", tmp_path, "--no-serve").returncode == 0
    assert [hit["url"] for hit in hits(cli, tmp_path, "dulse")] == [first_address + "boathouse.html"]
    assert [hit["url"] for hit in hits(cli, tmp_path, "barometer")] == [first_address + "storm.html"]


def test_demo_keeps_out_of_a_real_collection(cli, harbour, tmp_path):
    assert cli("archive", harbour.url(), "--delay", "0", "--no-serve", cwd=tmp_path).returncode == 0
    before = contents(tmp_path / "collection")
    refused = cli("demo", "--no-serve", "-c", "collection", cwd=tmp_path)
    assert refused.returncode == 2 and "new folder with -c" in refused.stderr
    done = cli("demo", "--no-serve", cwd=tmp_path)
    assert done.returncode == 0 and "serve -c demo-collection" in done.stdout
    assert contents(tmp_path / "collection") == before
    assert hits(cli, tmp_path / "demo-collection", "puffins")


@posix_only
def test_archive_crawls_indexes_and_serves_until_interrupted(harbour, tmp_path):
    with running("archive", harbour.url(), "-c", tmp_path, "--delay", "0", "--port", "0") as process:
        address = served_at(process)
        harbour.stop()
        [hit] = json.loads(fetch(f"{address}/api/search?q=slipway"))["hits"]
        assert hit["url"] == harbour.url("/tides")
        assert "flood the slipway" in fetch(f"{address}/web/{hit['timestamp']}mp_/{hit['url']}")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_busy_port_is_reported_before_anything_is_crawled(cli, harbour, busy_port, tmp_path):
    for command in (["archive", harbour.url()], ["demo"]):
        done = cli(*command, "--port", busy_port, cwd=tmp_path)
        assert done.returncode == 1
        assert done.stderr.count("\n") == 1 and f"{busy_port} is already in use" in done.stderr
    assert harbour.log == [] and list(tmp_path.iterdir()) == []


def test_no_serve_needs_no_port_and_passes_on_the_crawl_options(cli, harbour, busy_port, tmp_path):
    options = ["--delay", "0", "--max-hops", "0", "--no-serve", "--port", busy_port]
    assert cli("archive", harbour.url(), "-c", tmp_path, *options).returncode == 0
    assert hits(cli, tmp_path, "harbour") and "/tides" not in harbour.paths


def test_archive_serves_nothing_when_there_is_nothing_to_crawl(cli, site, tmp_path):
    site.stop()
    for seeds, status in (([], 2), (["http://"], 2), ([site.url()], 1)):
        done = cli("archive", *seeds, "--port", "0", "--set", "politeness.retries=0", cwd=tmp_path)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr


@posix_only
def test_an_interrupted_archive_exits_without_serving(harbour, tmp_path):
    started = threading.Event()
    harbour.handle("/robots.txt", lambda visit: started.set() or harbour.fallback(visit))
    with running("archive", harbour.url(), "-c", tmp_path, "--delay", "60", "--port", "0") as process:
        assert started.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Serving" not in process.stdout.read()


def test_demo_and_archive_print_one_json_document(cli, tmp_path):
    shown = json.loads(cli("demo", "--no-serve", "--json", cwd=tmp_path).stdout)
    assert shown["queries"] == [query for query, _ in QUERIES]
    with running_site(0) as site:
        site.publish(EDITIONS[0])
        options = ("--no-offsite", "--delay", "0", "--max-pages", "2", "--no-serve", "--json")
        made = json.loads(cli("archive", site.url, "-c", tmp_path / "own", *options).stdout)
    assert made["crawl"]["totals"]["captured"] >= 2
    assert made["index"]["versions"] >= 2
