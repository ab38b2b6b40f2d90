"""Twenty kills and a full disk, judged by the server's log and by readers that are not ours."""

import gzip
import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.crawl.engine.crawling import QUICK, Crawler, gaps, links, wait_until
from tests.support.sites import Reply

resource = pytest.importorskip("resource")


def grow(site, size, robots=""):
    site.add("/robots.txt", f"User-agent: *\nDisallow: /private\n{robots}", "text/plain")
    for number in range(size):
        children = (n for n in (2 * number + 1, 2 * number + 2, 0) if n < size)
        padding = random.Random(number).randbytes(1500).hex()
        site.add(f"/{number}", links(*children, f"/private/{number}") + padding)
    return site.url("/0")


def kill_after(crawler, site, arguments, requests, pause=0.0):
    target = len(site.log) + requests
    with crawler.start(*arguments) as process:
        wait_until(lambda: len(site.log) >= target or process.poll() is not None)
        time.sleep(pause)
        assert process.poll() is None, process.communicate()
        process.kill()


def crawl_until_the_disk_is_full(crawler, arguments, room):
    """No file can grow beyond `room` bytes, so a write fails part of the way through."""
    program = (
        f"import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "runpy.run_module('heritrix_py', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, "crawl", "-c", crawler.folder, *QUICK, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr


def assert_sound(crawler):
    for path in crawler.warcs:
        assert path.suffix == ".gz"
        gzip.decompress(path.read_bytes())
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.content_stream().read()
    for response in crawler.records("response"):
        if response.url.startswith("http") and not response.url.endswith("/robots.txt"):
            assert b"Disallow: /private" in crawler.cited_robots(response).block


@pytest.mark.slow
def test_twenty_kills_and_a_full_disk_lose_nothing(cli, crawler, site, tmp_path):
    chance, connections = random.Random(20), 2
    arguments = [grow(site, 1200), "--connections", str(connections)]
    undisturbed = Crawler(cli, tmp_path / "undisturbed")
    undisturbed.run(*arguments)
    needed = len(site.log)
    site.log.clear()

    # The frontier fills the disk first when there is little room, and the WARC when there is more.
    for room in (60_000, 600_000):
        crawl_until_the_disk_is_full(crawler, arguments, room)
    for _ in range(20):
        kill_after(crawler, site, arguments, chance.randint(1, 25), chance.random() / 200)
    crawler.run(*arguments)

    assert len(crawler.runs) == 1
    assert crawler.responses().keys() == undisturbed.responses().keys()
    assert needed <= len(site.log) <= needed + 22 * connections
    assert not [path for path in site.paths if path.startswith("/private")]
    assert_sound(crawler)


def test_no_request_is_early_after_a_kill(crawler, site):
    seed = grow(site, 3, "Crawl-delay: 1.2")
    kill_after(crawler, site, [seed], 2)
    kill_after(crawler, site, [seed], 1, pause=0.1)
    crawler.run(seed)
    assert set(site.paths) == {"/robots.txt", "/0", "/1", "/2"}
    assert min(gaps(site)) >= 1.2


def test_a_second_ctrl_c_stops_at_once_and_the_run_resumes(crawler, site):
    released = threading.Event()
    site.handle("/", lambda visit: released.wait(60) and Reply(links("/a")))
    with crawler.start(site.url()) as process:
        wait_until(lambda: "/" in site.paths)
        for _ in range(2):
            process.send_signal(signal.SIGINT)
            time.sleep(0.1)
        assert "Traceback" not in process.communicate()[1]
    released.set()
    crawler.run(site.url())
    assert (process.returncode, len(crawler.runs), site.paths[-1]) == (130, 1, "/a")
