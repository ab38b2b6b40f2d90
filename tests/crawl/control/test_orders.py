"""Watching and steering a crawl from another process."""

import json
import shlex
import threading
import time
from contextlib import contextmanager

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.control.desk import Action
from heritrix_py.crawl.control.ordering import give_order
from heritrix_py.crawl.control.presence import is_running
from heritrix_py.crawl.control.status import job_statuses
from heritrix_py.crawl.jobs import runs_of
from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply


@contextmanager
def held_crawl(crawler, site, *arguments):
    """A crawl with /a, /b and /private/1 queued, whose request for /slow waits for the event."""
    released = threading.Event()
    site.add("/", links("/slow", "/a", "/private/1", "/b"))
    site.add("/a", links("/private/2"))
    site.handle("/slow", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url(), "--job", "weekly", "--delay", "0.01", *arguments) as process:
        try:
            wait_until(lambda: "/slow" in site.paths)
            yield process, released
        finally:
            released.set()
            process.kill()


def control(crawler, *arguments):
    done = crawler.cli("control", "-c", crawler.folder, "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def last_run(crawler):
    return job_statuses(Collection.open(crawler.folder), "weekly")[0].runs[-1]


def test_a_paused_crawl_takes_seeds_and_exclusions_and_goes_on(crawler, site, make_site):
    other = make_site()
    other.add("/", links("/more"))
    with held_crawl(crawler, site) as (process, released):
        assert last_run(crawler).state == "running"
        assert control(crawler, "pause")["taken"]
        released.set()
        assert "dropped: 1" in control(crawler, "exclude", "/private/")["message"]
        assert control(crawler, "add", other.url())["taken"]
        shown = crawler.cli("status", "-c", crawler.folder).stdout
        assert "paused" in shown
        assert f"{site.origin}: 2 queued" in shown
        assert (site.paths[-1], other.paths) == ("/slow", [])
        control(crawler, "resume")
        assert process.wait(60) == 0
    assert {"/a", "/b"} <= set(site.paths)
    assert not [path for path in site.paths if "private" in path]
    assert "/more" in other.paths
    excluded = {line[3] for line in crawler.log() if line[11] == "rule=operator-exclude:/private/"}
    assert excluded == {site.url("/private/1"), site.url("/private/2")}
    assert last_run(crawler).state == "finished"
    late = crawler.cli("control", "-c", crawler.folder, "pause")
    assert (late.returncode, "has finished" in late.stderr) == (1, True)


def test_the_remedy_for_an_excluded_requisite_fetches_it(crawler, site):
    site.add("/b", '<img src="/logo.png">')
    site.add("/logo.png", b"x", "image/png")
    with held_crawl(crawler, site, "--json") as (process, released):
        control(crawler, "exclude", "logo")
        released.set()
        (cause,) = json.loads(process.communicate(timeout=60)[0])["missing_requisites"]["causes"]
    assert "/logo.png" not in site.paths
    crawler.cli(*shlex.split(cause["remedy"].partition("heritrix-py ")[2]))
    assert "/logo.png" in site.paths


def test_orders_outlast_a_kill_and_a_stop_does_not(crawler, site):
    with held_crawl(crawler, site):
        control(crawler, "pause")
    assert last_run(crawler).state == "interrupted"
    assert not control(crawler, "exclude", "private")["taken"]
    asked = len(site.log)
    run = runs_of(Collection.open(crawler.folder), "weekly")[-1]
    with crawler.start("--job", "weekly") as process:
        wait_until(lambda: is_running(run))
        assert control(crawler, "stop")["taken"]
        assert "paused" in process.communicate()[1]
    assert (process.returncode, len(site.log)) == (130, asked)
    control(crawler, "resume")
    assert crawler.run("--job", "weekly")["ending"] == "finished"
    assert "/b" in site.paths
    assert "/private/1" not in site.paths


def test_the_clock_stands_still_during_a_pause(crawler, site):
    with held_crawl(crawler, site):
        run = runs_of(Collection.open(crawler.folder), "weekly")[-1]
        give_order(run, Action.PAUSE)
        began = time.monotonic()
        give_order(run, Action.PAUSE)
        before = last_run(crawler).totals["seconds"]
        time.sleep(1)
        give_order(run, Action.RESUME)
        give_order(run, Action.PAUSE)
        assert last_run(crawler).totals["seconds"] - before < time.monotonic() - began - 0.9


def test_constant_looking_never_turns_a_crawl_away(crawler, site):
    site.add("/", "home")
    crawler.run(site.url(), "--job", "weekly")
    for _ in range(2):
        with crawler.start("--job", "weekly") as process:
            while process.poll() is None:
                assert last_run(crawler).state in ("running", "finished")
            assert process.returncode == 0, process.stderr.read()


@pytest.mark.parametrize("arguments", [["exclude", "*.pdf"], ["exclude", ""], ["pause", "--job", "weekyl"]])
def test_a_bad_order_is_refused_in_one_line(crawler, arguments):
    folder = Collection.create(crawler.folder).crawls_dir / "weekly" / "20260101000000"
    folder.mkdir(parents=True)
    (folder / "seeds.txt").touch()
    done = crawler.cli("control", "-c", crawler.folder, *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
