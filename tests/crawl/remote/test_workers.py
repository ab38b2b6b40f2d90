"""Crawls on worker processes and on a real Dask cluster, whose parts are killed and frozen."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil
import pytest
import trustme
from warcio.archiveiterator import ArchiveIterator

from heritrix_py.warc.digests import digest_of
from tests.support.dask_cluster import DaskCluster, wait_until
from tests.support.sites import Reply

DELAY = 0.15
ANSWER_SECONDS = 0.03
SHORT_LEASES = ["--set", "workers.lease=3", "--set", "workers.clock_skew=0.2"]
needs_signals = pytest.mark.skipif(os.name != "posix", reason="freezes processes")


class Web:
    """Hosts whose pages form a chain that goes on until `end` is called, so no crawl outruns its fault."""

    def __init__(self, make_site, folder, hosts=8):
        self.collection = folder / "collection"
        self.sites = [make_site() for _ in range(hosts)]
        self._last = dict.fromkeys(self.sites, 10**9)
        self._crawls = []
        self._must_hang = False
        self._hung = []
        self._ends = {}
        for site in self.sites:
            site.add("/robots.txt", "User-agent: *\nDisallow: /private\n", "text/plain")
            site.fallback = partial(self._page, site)

    def _page(self, site, visit):
        number = int(visit.path[1:])
        if self._must_hang:
            self._must_hang = False
            self._hung.append(visit)
            with suppress(OSError):
                visit.connection.recv(1)
            self._ends[visit.time] = time.monotonic()
            return None
        time.sleep(ANSWER_SECONDS)
        self._ends[visit.time] = time.monotonic()
        return Reply(f'<a href="/private">no</a><a href="/{min(number + 1, self._last[site])}">next</a>')

    def start(self, *options):
        seeds = [site.url("/0") for site in self.sites]
        command = [sys.executable, "-m", "heritrix_py", "crawl", *seeds, "-c", self.collection, "--job", "j"]
        options = [*options, "--no-offsite", f"--delay={DELAY}", "--set", "scope.max_hops=unlimited"]
        crawl = subprocess.Popen([*command, *options, *SHORT_LEASES], stderr=subprocess.PIPE, text=True)
        self._crawls.append(crawl)
        return crawl

    def await_progress(self, pages=2):
        """Until every host has been asked for some more pages."""
        before = [len(site.log) for site in self.sites]
        wait_until(lambda: all(len(s.log) >= n + pages for s, n in zip(self.sites, before, strict=True)))

    def hang(self):
        """Leave a request unanswered until the crawler hangs up. Its host may get no other meanwhile."""
        before, self._must_hang = len(self._hung), True
        wait_until(lambda: len(self._hung) > before)

    @contextmanager
    def late_cookie(self):
        """The first host sets a cookie in a response that it holds back until just after this block."""
        is_over, asked = threading.Event(), threading.Event()

        def answer(visit):
            self.sites[0].fallback = partial(self._page, self.sites[0])
            asked.set()
            is_over.wait(60)
            time.sleep(0.2)
            return replace(self._page(self.sites[0], visit), headers={"Set-Cookie": "session=7"})

        self.sites[0].fallback = answer
        assert asked.wait(90)
        yield
        is_over.set()

    def end(self, crawl):
        self._last = {site: len(site.log) + 1 for site in self.sites}
        said = crawl.communicate(timeout=120)[1]
        assert crawl.returncode == 0, said
        assert "Traceback" not in said
        return said

    def check(self, cli):
        captured = Counter(url for kind, url in records(self.collection) if kind == "response")
        assert all(visit.time in self._ends for visit in self._hung)
        for site in self.sites:
            assert all(captured[site.url(f"/{number}")] == 1 for number in range(self._last[site] + 1))
            assert "/private" not in site.paths
            assert min(b.time - self._ends.get(a.time, a.time) for a, b in pairwise(site.log)) >= DELAY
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


def workers_of(crawl):
    found = psutil.process_iter(["ppid", "cmdline"])
    return [p for p in found if p.info["ppid"] == crawl.pid and "spawn_main" in str(p.info["cmdline"])]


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


@pytest.fixture
def tls_as_in_the_guide(tmp_path, monkeypatch):
    authority = trustme.CA()
    node = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    node.cert_chain_pems[0].write_to_path(tmp_path / "node.pem")
    node.private_key_pem.write_to_path(tmp_path / "node.key")
    guide = (Path(__file__).parents[3] / "docs" / "cluster.md").read_text("utf-8")
    settings = guide.partition("```yaml")[2].partition("```")[0]
    (tmp_path / "tls.yaml").write_text(settings.replace("/etc/dask", tmp_path.as_posix()))
    # Dask reads its settings on import, and this process must not keep these.
    pytest.importorskip("distributed")
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "tls.yaml"))


def test_a_cluster_crawl_over_tls_survives_a_killed_worker(tls_as_in_the_guide, web, cluster, cli):
    assert cluster.address.startswith("tls://")
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    wait_until(lambda: len(list(web.collection.glob("warcs/*.open"))) == 2)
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
    # It is taken on again, and begins a file of its own.
    wait_until(lambda: len(list(web.collection.glob("warcs/*.open"))) == 2)
    assert "Lost the worker" in web.end(crawl)
    assert sealed.read_bytes() == content
    web.check(cli)


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_killed_coordinator_resumes_on_the_same_cluster_with_what_its_workers_got_since(web, cluster, cli):
    crawl = web.start("--cluster", cluster.address)
    with web.late_cookie():
        web.hang()
        crawl.kill()
        crawl.wait()
    crawl = web.start("--cluster", cluster.address)
    web.await_progress()
    assert "Resuming" in web.end(crawl)
    assert web.sites[0].log[-1].headers["Cookie"] == "session=7"
    web.check(cli)


@needs_signals
def test_ctrl_c_while_workers_start_shows_no_traceback(web):
    crawl = web.start("--workers", "2")
    for process in [*wait_until(lambda: workers_of(crawl)), crawl]:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in crawl.communicate(timeout=120)[1]
    assert crawl.returncode == 130


@pytest.mark.slow
@needs_signals
def test_a_cookie_that_a_lost_worker_never_reported_outlives_a_stop(web, cluster, cli):
    crawl = web.start("--cluster", cluster.address)
    with web.late_cookie():
        cluster.scheduler.send_signal(signal.SIGSTOP)
    crawl.send_signal(signal.SIGINT)
    crawl.communicate(timeout=120)
    assert crawl.returncode == 130
    web.end(web.start("--workers", "1"))
    assert web.sites[0].log[-1].headers["Cookie"] == "session=7"


def test_local_workers_are_replaced_and_die_with_the_coordinator(web, cli):
    crawl = web.start("--workers", "2")
    web.await_progress()
    first = workers_of(crawl)
    assert len(first) == 2
    first[0].kill()
    second = wait_until(lambda: len(now := workers_of(crawl)) == 2 and now != first and now)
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


@needs_signals
def test_ctrl_c_stops_workers_in_order_and_a_second_one_cancels_their_requests(web, cli):
    for presses in (1, 2):
        crawl = web.start("--workers", "2")
        web.await_progress()
        if presses == 2:
            web.hang()
        for _ in range(presses):
            # As a terminal does, to the workers too.
            for process in [*psutil.Process(crawl.pid).children(), crawl]:
                process.send_signal(signal.SIGINT)
            time.sleep(0.1)
        assert "Traceback" not in crawl.communicate(timeout=120)[1]
        assert crawl.returncode == 130
        assert {path.suffix for path in web.warcs()} == {".gz"}
    assert "Waiting" not in web.end(web.start("--set", "workers.processes=0"))
    web.check(cli)


@pytest.mark.parametrize("seconds", [-30, 30])
def test_a_worker_with_a_wrong_clock_is_refused_before_any_request(site, cli, tmp_path, monkeypatch, seconds):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\n"
        "if '--multiprocessing-fork' in sys.orig_argv:\n"
        f"    time.time = lambda true=time.time: true() + {seconds}\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = cli("crawl", site.url(), "-c", tmp_path / "c", "--workers=1", "--no-offsite")
    assert done.returncode == 1
    assert "is refused: its clock is" in done.stderr
    assert not site.log


def test_blocks_and_added_seeds_reach_the_workers(make_site, cli, tmp_path):
    # Only a worker can enforce a block on a payload, and it contacts no host but the seeds' that it knows.
    web, added = Web(make_site, tmp_path, hosts=2), make_site("127.0.0.2")
    added.add("/", '<a href="/secret">more</a>')
    added.add("/secret", "Secret")
    with closing(web):
        crawl = web.start("--workers", "2")
        web.await_progress()
        assert cli("block", "--digest", digest_of(b"Secret"), "-c", web.collection).returncode == 0
        assert cli("control", "add", added.url(), "-c", web.collection).returncode == 0
        web.end(crawl)
    assert "/secret" in added.paths
    stored = {url for kind, url in records(web.collection) if kind == "response"}
    assert {url for url in stored if url.startswith(added.origin)} == {added.url("/robots.txt"), added.url()}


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


def test_a_watch_on_workers_sees_a_change(site, cli, tmp_path):
    for text in ("The museum is open.", "The museum is closed for repairs."):
        site.add("/", f"<p>{text}</p>")
        options = ["-c", tmp_path, "--once", "--max-rest=0", "--workers=1", "--delay=0", "--no-offsite"]
        assert cli("watch", site.url(), *options).returncode == 0
    changes = json.loads(cli("changes", "-c", tmp_path, "--json").stdout)["changes"]
    assert [(change["url"], change["kind"]) for change in changes] == [(site.url(), "changed")]


def test_a_crawl_in_one_process_imports_nothing_for_workers(site, cli, tmp_path):
    site.add("/", "<p>Page</p>")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    imports = cli("crawl", site.url(), "-c", tmp_path, "--delay=0", "--no-offsite", env=environment).stderr
    assert "heritrix_py.crawl.engine" in imports
    assert not [name for name in ("crawl.remote", "heritrix_py.cluster", "distributed") if name in imports]
