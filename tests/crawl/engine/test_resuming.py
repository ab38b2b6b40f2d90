"""Stopping, killing and repeating a crawl."""

import random
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.crawl.engine.crawling import gaps, links, wait_until
from tests.support.sites import Reply

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def grow_tree(site, size):
    for number in range(size):
        site.add(f"/{number}", links(*(n for n in (2 * number + 1, 2 * number + 2, 0) if n < size)))
    return site.url("/0")


def test_kills_lose_nothing_and_repeat_only_requests_in_flight(crawler, site):
    size, kills, connections = 1500, 5, 3
    arguments = [grow_tree(site, size), "--connections", str(connections), "--set", "warc.max_size=200 kB"]
    for target in sorted(random.Random(1).sample(range(5, size - 400), kills)):
        with crawler.start(*arguments) as process:
            wait_until(lambda target=max(target, len(site.log) + 10): len(site.log) >= target)  # noqa: B008
            process.kill()
    summary = crawler.run(*arguments)

    assert "Resuming" in crawler.stderr
    assert (summary["totals"]["pages"], len(crawler.runs)) == (size, 1)
    assert size + 1 <= len(site.log) <= size + 1 + kills * connections
    assert {path.suffix for path in crawler.warcs} == {".gz"}
    responses = crawler.responses()
    assert set(responses) == {site.url(f"/{name}") for name in [*range(size), "robots.txt"]}
    assert Counter(line[3] for line in crawler.log()) == Counter(responses.keys())
    del responses[site.url("/robots.txt")]
    assert {crawler.cited_robots(page).url for page in responses.values()} == {site.url("/robots.txt")}


def test_ctrl_c_stops_cleanly_and_the_resume_keeps_the_delay(crawler, site):
    site.add("/robots.txt", "User-agent: *\nCrawl-delay: 1", "text/plain")
    seed = grow_tree(site, 2)
    with crawler.start(seed) as process:
        wait_until(lambda: len(site.log) == 2)
        process.send_signal(signal.SIGINT)
        assert "resume" in process.communicate()[0]
    assert process.returncode == 130
    assert [path.suffix for path in crawler.warcs] == [".gz"]
    crawler.run(seed)
    assert site.paths == ["/robots.txt", "/0", "/1"]
    assert min(gaps(site)) >= 1


def test_a_cookie_that_reached_only_the_warc_outlives_a_kill_but_not_its_age(crawler, site):
    """Quick pages share a lease, so the engine has not heard of the login when the next page hangs."""
    released = threading.Event()
    site.add("/", links("/first", "/login", "/slow"), headers={"Set-Cookie": "session=old"})
    site.add("/first", "page")
    cookies = [("Set-Cookie", "session=new; Max-Age=3600"), ("Set-Cookie", "brief=1; max-age=2; Path=/")]
    site.add("/login", "welcome", headers=cookies)
    site.handle("/slow", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url()) as process:
        wait_until(lambda: "/slow" in site.paths)
        process.kill()
    released.set()
    wait_until(lambda: time.monotonic() > site.log[-1].time + 2)
    site.log.clear()
    crawler.run(site.url())
    assert [(visit.path, visit.headers["Cookie"]) for visit in site.log] == [("/slow", "session=new")]


def test_a_second_writer_is_refused_and_new_starts_afresh(crawler, site):
    released = threading.Event()
    site.handle("/", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url(), "--job", "weekly") as process:
        wait_until(lambda: "/" in site.paths)
        crawler.run(site.url(), "--job", "weekly", status=1)
        process.kill()
    assert "another process" in crawler.stderr
    released.set()

    crawler.run(site.url(), "--job", "weekly", "--new")
    assert [path.suffix for path in crawler.warcs] == [".gz", ".gz"]
    crawler.run("--job", "weekly")
    assert len(crawler.runs) == site.paths.count("/") == 3


def test_a_full_disk_stops_the_crawl_resumably(crawler, site):
    seed = grow_tree(site, 3)
    assert crawler.run(seed, "--set", "limits.min_free_space=900 TB", status=1)["ending"] == "fault"
    assert "limits.min_free_space" in crawler.stderr
    assert crawler.run(seed)["totals"]["pages"] == 3
    assert len(crawler.runs) == 1


def test_a_newer_frontier_is_refused_and_left_untouched(crawler, site):
    crawler.run(grow_tree(site, 1))
    path = crawler.runs[0] / "frontier.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    crawler.run(site.url("/0"), status=1)
    assert "newer" in crawler.stderr
    assert path.read_bytes() == before
