"""The server answers others while a disk stalls, clients leave, or many read one huge page."""

import http.client
import os
import re
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import uvicorn

from indexer import build_index
from replay import create_app
from replay.server.listening import listen
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses a named pipe, or /proc")


def long_page(rows, word="tide"):
    return "".join(f'<p>Row {n} of <a href="/item/{n}.html">the {word} table</a>.</p>\n' for n in range(rows))


def ask(server, path):
    """Send a request, and leave its answer unread."""
    client = socket.create_connection(("127.0.0.1", server.port))
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return client


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def open_archives(server):
    return [file.path for file in psutil.Process(server.process.pid).open_files() if ".warc" in file.path]


def test_no_file_is_opened_on_the_event_loop(tmp_path):
    pages = [
        Page("http://a.test/", "<p>Tide"),
        Page("http://a.test/big", os.urandom(900_000), content_type="a/b"),
    ]
    collection = build_collection(tmp_path, pages)
    opened, is_watching = [], [False]

    def note(event, arguments):
        if is_watching[0] and event in ("open", "sqlite3.connect") and str(tmp_path) in str(arguments[0]):
            opened.append(threading.current_thread().name)

    sys.addaudithook(note)
    server = uvicorn.Server(uvicorn.Config(create_app(collection.root), log_level="error", ws="none"))
    with listen("127.0.0.1", 0) as listener:
        loop = threading.Thread(target=server.run, args=[[listener]], name="loop")
        loop.start()
        is_watching[0], client = True, http.client.HTTPConnection(*listener.getsockname())
        try:
            paths = ["/web/2026mp_/http://a.test/", "/web/2026id_/http://a.test/big", "/cdx?url=a.test/", "/"]
            for path in paths:
                client.request("GET", path)
                assert (answer := client.getresponse()).read()
                assert answer.status == 200
        finally:
            client.close()
            is_watching[0], server.should_exit = False, True
            loop.join()
    assert opened
    assert "loop" not in opened


@only_on_linux
def test_a_warc_on_a_stalled_disk_stops_only_its_own_readers_until_it_answers(tmp_path):
    collection = build_collection(tmp_path, [Page("http://a.test/", "<p>Sound")])
    stalled = add_pages(collection, [Page(f"http://b.test/{n}", "<p>Late") for n in range(60)])
    with Server(collection) as server, ExitStack() as clients:
        aside = stalled.rename(tmp_path / "aside")
        os.mkfifo(stalled)  # opening it waits for a writer
        for n in range(60):
            for view in ("/web/2026mp_/", "/read?url=", "/provenance?url="):
                clients.enter_context(ask(server, f"{view}http://b.test/{n}"))
        for view in ("/web/2026mp_/", "/read?url=", "/provenance?url=", "/cdx?url=", "/?"):
            assert server.get(f"{view}http://a.test/").status == 200
        eventually(lambda: server.get("/health").status == 200)
        refused = server.get("/web/2026mp_/http://b.test/0")
        assert (refused.status, "its disk does not answer" in refused.text) == (502, True)
        assert psutil.Process(server.process.pid).num_threads() < 60

        clients.close()
        os.close(os.open(stalled, os.O_WRONLY))
        aside.replace(stalled)
        eventually(lambda: server.get("/web/2026id_/http://b.test/0").text == "<p>Late")


@only_on_linux
def test_abandoned_comparisons_end_and_leave_room_for_other_views(tmp_path):
    pages = [
        Page(f"http://a.test/{n}", long_page(300, word), timestamp)
        for timestamp, word in (("20260101000000", "tide"), ("20260301000000", "wind"))
        for n in range(300)
    ]
    with Server(build_collection(tmp_path, pages)) as server:
        process = psutil.Process(server.process.pid)

        def is_idle():
            before = sum(process.cpu_times()[:2])
            time.sleep(0.3)
            return sum(process.cpu_times()[:2]) - before < 0.03

        with ExitStack() as clients:
            for n in range(60):
                clients.enter_context(ask(server, f"/changes?from=20260201&to=2026040100{n:02}"))
            for path in ("/", "/health", "/read?url=http://a.test/1", "/web/2026mp_/http://a.test/1"):
                assert server.get(path).status == 200
            assert not is_idle()
        spent = sum(process.cpu_times()[:2])
        eventually(is_idle)
        assert sum(process.cpu_times()[:2]) - spent < 1
        assert not open_archives(server)
        assert server.get("/changes?from=20260401&to=20260501").status == 200


@only_on_linux
def test_a_download_that_is_broken_off_closes_its_warc(tmp_path):
    film = Page("http://a.test/film", os.urandom(20_000_000), content_type="video/mp4")
    with Server(build_collection(tmp_path, [film])) as server:
        with ask(server, "/web/2026id_/http://a.test/film") as client:
            assert client.recv(12) == b"HTTP/1.1 200"
            assert open_archives(server)
        eventually(lambda: not open_archives(server))


@only_on_linux
@pytest.mark.parametrize("view", ["/web/2026mp_/", "/read?url="])
def test_many_readers_of_a_huge_page_take_turns_with_the_memory(tmp_path, view):
    with Server(build_collection(tmp_path, [Page("http://a.test/", long_page(50_000))])) as server:

        def peak():
            return int(
                re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
            )

        idle, first, one = peak(), server.get(f"{view}http://a.test/"), peak()
        with ThreadPoolExecutor(8) as readers:
            answers = list(readers.map(server.get, [f"{view}http://a.test/"] * 8))
        assert "Row 49999" in first.text
        assert {answer.body for answer in answers} == {first.body}
        assert peak() - idle < 3 * (one - idle)


def test_health_fails_when_stored_text_is_cut_short(tmp_path):
    collection = build_collection(tmp_path, [Page("http://a.test/", "<p>Tide")])
    build_index(tmp_path)
    with Server(collection) as server:
        assert server.get("/health").status == 200
        (pack,) = collection.index_dir.rglob("*.text")
        pack.write_bytes(pack.read_bytes()[:-1])
        assert server.get("/health").status == 503
