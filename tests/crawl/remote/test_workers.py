"""Crawls on worker processes and on a real Dask cluster, whose parts are killed and frozen."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise

import psutil
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.dask_cluster import DaskCluster, wait_until
from tests.support.sites import Reply

DELAY = 0.15
SHORT_LEASES = ["--set", "workers.lease=3", "--set", "workers.clock_skew=0.2"]
needs_signals = pytest.mark.skipif(os.name != "posix", reason="freezes processes")


class Web:
    """Hosts whose pages form a chain that goes on until `end` is called, so no crawl outruns its fault."""

    def __init__(self, make_site, folder, hosts=8):
        self.collection = folder / "collection"
        self.sites = [make_site() for _ in range(hosts)]
        self._last = 10**9
        self._crawls = []
        for site in self.sites:
            site.add("/robots.txt", "User-agent: *\nDisallow: /private\n", "text/plain")
            site.fallback = self._page

    def _page(self, visit):
        number = int(visit.path[1:])
        time.sleep(0.03)
        return Reply(f'<a href="/private">no</a><a href="/{min(number + 1, self._last)}">next</a>')

    def start(self, *options):
        seeds = [site.url("/0") for site in self.sites]
        command = [sys.executable, "-m", "heritrix_py", "crawl", *seeds, "-c", self.collection, "--job", "j"]
        options = [*options, "--no-offsite", f"--delay={DELAY}", "--set", "scope.max_hops=unlimited"]
        crawl = subprocess.Popen([*command, *options, *SHORT_LEASES], stderr=subprocess.PIPE, text=True)
        self._crawls.append(crawl)
        return crawl

    def await_progress(self, pages=3):
        """Until every host has been asked for some more pages."""
        before = [len(site.log) for site in self.sites]
        wait_until(lambda: all(len(s.log) >= n + pages for s, n in zip(self.sites, before, strict=True)))

    def end(self, crawl):
        self._last = max(len(site.log) for site in self.sites) + 2
        said = crawl.communicate(timeout=120)[1]
        assert crawl.returncode == 0, said
        assert "Traceback" not in said
        return said

    def check(self, cli):
        captured = Counter(url for kind, url in records(self.collection) if kind == "response")
        for site in self.sites:
            assert all(captured[site.url(f"/{number}")] == 1 for number in range(self._last + 1))
            assert "/private" not in site.paths
            assert min(b.time - a.time for a, b in pairwise(site.log)) >= DELAY
        assert all(path.name.endswith(".warc.gz") and path.name[0] != "." for path in self.warcs())
        for command in ("verify", "audit"):
            done = cli(command, "-c", self.collection)
            assert done.returncode == 0, done.stdout + done.stderr

    def warcs(self):
        return sorted((self.collection / "warcs").iterdir())

    def close(self):
        for crawl in self._crawls:
            crawl.kill()
            crawl.wait()
            crawl.stderr.close()


def records(collection):
    for path in (collection / "warcs").glob("*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                yield record.rec_type, record.rec_headers["WARC-Target-URI"]


@pytest.fixture
def web(make_site, tmp_path):
    web = Web(make_site, tmp_path)
    yield web
    web.close()


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed")
    with DaskCluster(tmp_path / "dask") as cluster:
        yield cluster


def test_a_cluster_crawl_survives_a_killed_worker(web, cluster, cli):
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    assert len([path for path in web.warcs() if path.suffix == ".open"]) == 2
    cluster.workers[0].kill()
    web.await_progress()
    assert "Lost the worker" in web.end(crawl)
    web.check(cli)


@needs_signals
def test_a_thawed_worker_neither_asks_early_nor_touches_its_sealed_warc(web, cluster, cli):
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    cluster.workers[0].send_signal(signal.SIGSTOP)
    sealed = wait_until(lambda: list(web.collection.glob("warcs/[!.]*.warc.gz")))[0]
    content = sealed.read_bytes()
    web.await_progress()
    cluster.workers[0].send_signal(signal.SIGCONT)
    web.await_progress(8)
    assert "Lost the worker" in web.end(crawl)
    assert sealed.read_bytes() == content
    web.check(cli)


def test_a_crawl_stops_when_the_scheduler_is_killed_and_resumes_on_another(web, cluster, cli, tmp_path):
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    cluster.scheduler.kill()
    said = crawl.communicate(timeout=120)[1]
    assert crawl.returncode == 1
    assert "scheduler" in said.splitlines()[-1]
    assert "Traceback" not in said
    with DaskCluster(tmp_path / "second") as second:
        crawl = web.start("--cluster", second.address)
        web.await_progress()
        assert "Resuming" in web.end(crawl)
    web.check(cli)


def test_a_killed_coordinator_resumes_on_the_same_cluster(web, cluster, cli):
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    crawl.kill()
    crawl.wait()
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    assert "Resuming" in web.end(crawl)
    web.check(cli)


def test_local_workers_are_replaced_and_die_with_the_coordinator(web, cli):
    def workers():
        found = psutil.process_iter(["ppid", "cmdline"])
        return [p for p in found if p.info["ppid"] == crawl.pid and "spawn_main" in str(p.info["cmdline"])]

    crawl = web.start("--workers", "2")
    web.await_progress()
    first = workers()
    assert len(first) == 2
    first[0].kill()
    second = wait_until(lambda: len(now := workers()) == 2 and now != first and now)
    web.await_progress()
    crawl.kill()
    crawl.wait()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(is_alive, second)))
    web.end(web.start())
    web.check(cli)


def test_cookies_and_payloads_pass_between_workers(make_site, cli, tmp_path):
    setter, reader = make_site(), make_site()
    shared = "<p>The same text.</p>" * 200
    setter.add("/", '<a href="/same">a</a>', headers={"Set-Cookie": "visitor=7"})
    setter.add("/same", shared)
    reader.add("/same", shared)

    def after_the_other(visit):
        wait_until(lambda: "/same" in setter.paths)
        time.sleep(1)
        return Reply('<a href="/same">a</a>')

    # Its robots.txt and its page keep the second worker, since they are asked while the first is busy.
    reader.handle("/", after_the_other)
    options = ["--workers=2", "--delay=0", "--no-offsite", "--set", "recrawl.across_urls=true"]
    assert cli("crawl", setter.url(), reader.url(), "-c", tmp_path, *options).returncode == 0
    assert len(list(tmp_path.glob("warcs/*.warc.gz"))) == 2
    assert reader.log[-1].headers["Cookie"] == "visitor=7"
    assert ("revisit", reader.url("/same")) in set(records(tmp_path))
    assert cli("verify", "-c", tmp_path).returncode == 0


def test_a_topic_steers_a_crawl_on_workers(site, cli, tmp_path):
    links = [f'<a href="/{number}">football scores</a>' for number in range(8)]
    site.add("/", "".join(links) + '<a href="/ice">glacier melting</a>')
    site.fallback = lambda visit: Reply("<p>Football.</p>")
    site.add("/ice", "<p>The glacier is melting.</p>")
    options = ["--workers=2", "--delay=0", "--no-offsite", "--max-pages=2", "--set", "topic.keywords=glacier"]
    done = cli("crawl", site.url(), "-c", tmp_path, "--json", *options)
    assert json.loads(done.stdout)["ending"] == "max_pages"
    assert site.paths[-1] == "/ice"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--workers=2", "--browser"], "Leave out --workers"),
        (["--workers=2", "--cluster=127.0.0.1:1"], "not both"),
        (["--workers=2", "--set=workers.lease=3"], "twice workers.clock_skew"),
        (["--cluster=:8786"], "not a Dask scheduler's address"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(site, cli, tmp_path, options, advice):
    done = cli("crawl", site.url(), "-c", tmp_path, *options)
    assert done.returncode == 2
    assert advice in done.stderr
    assert not site.log


def test_workers_deduplicate_against_the_last_run_and_rotate_by_size(site, cli, tmp_path):
    site.add("/", "".join(f'<a href="/{number}">page</a>' for number in range(30)))
    site.fallback = lambda visit: Reply(f"<p>{visit.path}</p>")
    options = ["-c", tmp_path, "--workers=2", "--delay=0", "--no-offsite", "--set=warc.max_size=20kB"]
    assert cli("crawl", site.url(), *options).returncode == 0
    assert 1 < len(list(tmp_path.glob("warcs/*.warc.gz"))) < 10
    assert cli("crawl", site.url(), *options).returncode == 0
    assert Counter(kind for kind, _ in records(tmp_path))["revisit"] == 31


def test_a_harvest_runs_on_workers(site, cli, tmp_path):
    site.add("/", '<a href="/a.csv">table</a>')
    site.add("/a.csv", "1,2", "text/csv")
    options = ["-c", tmp_path / "c", "-o", tmp_path / "out", "--workers=1", "--delay=0", "--no-offsite"]
    assert cli("harvest", site.url(), "--keep", "csv$", *options).returncode == 0
    assert [path.read_text() for path in (tmp_path / "out").rglob("a.csv")] == ["1,2"]


def test_a_crawl_in_one_process_imports_nothing_for_workers(site, cli, tmp_path):
    site.add("/", "<p>Page</p>")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    imports = cli("crawl", site.url(), "-c", tmp_path, "--delay=0", "--no-offsite", env=environment).stderr
    assert "heritrix_py.crawl.engine" in imports
    assert not [name for name in ("crawl.remote", "heritrix_py.cluster", "distributed") if name in imports]
