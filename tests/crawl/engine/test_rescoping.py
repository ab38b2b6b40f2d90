"""Resuming a run under another scope."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.launching import launch
from heritrix_py.crawl.profile import load_profile
from heritrix_py.watch.revisiting import Resting
from tests.crawl.engine.crawling import in_turn, links, wait_until
from tests.support.sites import Reply

HANG = '<img src="/hang">'
"""Requisites go first, so whatever else is queued by then is still queued at the kill."""
HOST = ("--set", "scope.kind=host")
NO_TRAP = ("--set", "scope.exclude=/trap")
NO_ROOM = ("--set", "limits.min_free_space=900 TB")


@contextmanager
def hanging(site):
    released = threading.Event()
    site.handle("/hang", lambda visit: released.wait(60) and Reply(content_type="image/png"))
    try:
        yield
    finally:
        released.set()


@pytest.fixture
def kill(crawler, site):
    """Crawls until `/hang` is requested, and the frontier has committed the page that names it."""

    def kill(seed, *options):
        with hanging(site), crawler.start(site.url(seed), "--no-offsite", *options) as process:
            wait_until(lambda: "/hang" in site.paths and crawler.frontier(site.url("/hang")))
            process.kill()
        site.log.clear()

    return kill


@pytest.fixture
def resume(crawler, site):
    """Crawls on, and gives the paths that were requested since the kill."""

    def resume(seed, *options, status=0):
        crawler.run(site.url(seed), "--no-offsite", *options, status=status)
        assert "Resuming" in crawler.stderr
        return set(site.paths) - {"/hang"}

    return resume


def test_a_new_exclusion_holds_for_queued_urls_across_a_second_kill(crawler, site, kill, resume):
    site.add("/", HANG + links("/trap/1", "/kept"))
    kill("/")
    kill("/", *NO_TRAP)
    assert resume("/", *NO_TRAP) == {"/kept"}
    logged = [(line[1], line[-1]) for line in crawler.log() if line[3] == site.url("/trap/1")]
    assert logged == [("-5000", "rule=exclude:/trap")]


def test_a_forgotten_option_is_warned_of_and_a_patch_fetches_what_it_dropped(crawler, site, kill, resume):
    site.add("/a/", HANG + links("/b/1", "/b/2", "/a/kept"))
    site.add("/b/1", links("/b/3"))
    kill("/a/", *HOST)
    assert resume("/a/") == {"/a/kept"}
    assert "Queued URLs that the changed scope left out: 2." in crawler.stderr
    crawler.run(site.url("/a/"), "--no-offsite", "--patch", *HOST)
    assert {"/b/1", "/b/2", "/b/3"} <= set(site.paths)


def test_links_that_cannot_be_read_are_warned_of(crawler, site, kill, resume):
    site.add("/a/", HANG + links("/b/1"))
    kill("/a/", *HOST)
    (warc,) = (crawler.folder / "warcs").iterdir()
    warc.unlink()
    resume("/a/")
    assert f"could not be read, in {warc.name.removesuffix('.open')}" in crawler.stderr


def test_a_frontier_that_does_not_know_its_scope_is_judged_anew(crawler, site, kill, resume):
    site.add("/", HANG + links("/trap/1", "/kept"))
    kill("/")
    with closing(sqlite3.connect(crawler.runs[0] / "frontier.sqlite")) as connection, connection:
        connection.execute("DELETE FROM facts WHERE name = 'scope'")
    assert resume("/", *NO_TRAP) == {"/kept"}


def test_a_narrower_kind_keeps_what_another_path_still_reaches(crawler, site, kill, resume):
    site.add("/old/", status=301, headers={"Location": "/docs/"})
    site.add("/docs/", links("/docs/moved", "/docs/a", "/docs/c", "/out", "/picture", "/target"))
    site.add("/docs/moved", status=301, headers={"Location": "/target"})
    site.add("/docs/a", links("/docs/b"))
    site.add("/docs/b", HANG + '<img src="/logo"><img src="/picture">')
    kill("/old/", *HOST, "--delay", "0.01", "--set", "frontier.order=depth")
    assert resume("/old/") == {"/docs/c", "/logo", "/picture", "/target"}
    paths = {line[3]: line[4] for line in crawler.log()}
    assert (paths[site.url("/picture")], paths[site.url("/target")]) == ("RLLE", "RLR")


def test_a_seed_stays_though_it_is_queued_as_a_redirects_target(site, kill, resume):
    site.add("/", status=301, headers={"Location": "/hang"})
    kill("/", "--job", "j")
    resume("/hang", "--job", "j", "--set", "scope.max_redirects=0")
    assert site.paths == ["/hang"]


def test_a_lower_hop_limit_leaves_captured_pages_their_requisites(site, kill, resume):
    site.add("/", links("/a"))
    site.add("/a", HANG + '<img src="/logo"><img src="/trap.png">' + links("/b"))
    kill("/")
    assert resume("/", "--max-hops", "0", *NO_TRAP) == {"/logo"}


def test_a_variant_takes_the_place_of_a_dropped_url(site, kill, resume):
    site.add("/", HANG + links("/a?utm_source=x", "/a", "/b?utm_source=x", "/late"))
    site.add("/late", links("/b"))
    kill("/")
    assert resume("/", "--set", "scope.exclude=utm_") == {"/a", "/late", "/b"}


def test_the_old_scope_brings_dropped_urls_back_even_between_attempts(crawler, site, kill, resume):
    site.add("/", links("/trap/busy", "/a"))
    site.handle("/trap/busy", in_turn(Reply(status=500), Reply()))
    site.add("/a", HANG + links("/trap/1"))
    kill("/", "--set", "politeness.retry_delay=60")
    resume("/", *NO_TRAP, *NO_ROOM, status=1)
    assert crawler.frontier(site.url("/trap/busy"))["rule"] == "exclude:/trap"
    assert resume("/") == {"/trap/busy", "/trap/1"}


def test_a_rule_of_your_own_is_asked_about_the_queue_only_when_it_is_new(site, kill, resume, tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text(
        "def old(found): return None\ndef new(found): return False if '/b' in found.url else None"
    )
    site.add("/", HANG + links("/a", "/b", "/trap/1"))
    old = ("--set", f"scope.rules={rules}:old")
    kill("/", *old)
    # As a rule that counts or samples would, it now answers otherwise.
    rules.write_text(rules.read_text().replace("return None", "return False", 1))
    assert resume("/", *old, "--set", f"scope.rules={rules}:new", *NO_TRAP) == {"/a"}


def test_an_unchanged_scope_does_not_go_through_the_queue(crawler, site, kill, resume):
    site.add("/", HANG + links("/trap/1"))
    kill("/", *NO_TRAP)
    with closing(sqlite3.connect(crawler.runs[0] / "frontier.sqlite")) as connection, connection:
        connection.execute("UPDATE urls SET state = 0, origin = 1 WHERE url = ?", (site.url("/trap/1"),))
    assert resume("/", *NO_TRAP) == {"/trap/1"}


def test_a_page_that_has_come_to_rest_stays_queued(crawler, site, kill, resume):
    site.add("/", HANG + links("/a", "/trap/1"))
    kill("/", "--job", "j")
    profile = load_profile(None, ["scope.offsite=false", "scope.exclude=/trap", "politeness.min_delay=0"])
    guide = Guide(Resting(frozenset(map(site.url, ["/a", "/trap/1"]))))
    with launch(Collection.open(crawler.folder), "j", [], profile, new=False, guide=guide) as launched:
        launched.engine.crawl(lambda _: None)
    assert set(site.paths) - {"/hang"} == {"/a"}


def test_a_topic_does_not_take_back_what_is_now_excluded(crawler, site, kill, resume):
    flood = "<p>" + "flood river levee " * 20 + "</p>"
    site.add("/", links("/off", "/late"))
    site.add("/off", "<p>" + "football goal league " * 20 + "</p>" + links("/trap/1", "/end"))
    site.handle("/late", lambda visit: Reply(status=500))
    topic = ("--set", "topic.keywords=flood", "--set", "topic.tunnel=0", "--set", "politeness.retries=99")
    with crawler.start(site.url(), "--no-offsite", *topic) as process:
        wait_until(lambda: site.paths.count("/late") > 2)
        wait_until(lambda: (row := crawler.frontier(site.url("/trap/1"))) and row["rule"] == "topic.tunnel")
        process.kill()
    site.add("/late", flood + links("/trap/1", "/end"))
    site.log.clear()
    assert resume("/", *topic, *NO_TRAP) == {"/late", "/end"}
