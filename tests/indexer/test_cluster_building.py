"""Builds on a real Dask scheduler and workers."""

import os
import random
import select
import shutil
import socket
import socketserver
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.scanning import Stretch
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.workers import Workers
from indexer import Searcher, build_index
from indexer.building.batches import Lost, run_batch
from indexer.building.cluster_workers import cluster_workers
from indexer.building.stretches import scan_stretches
from tests.indexer.test_workers import Shout
from tests.support.archives import Page, build_collection
from tests.support.dask_cluster import DaskCluster, wait_until

PAGES = 900
IMPORTABLE = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), os.environ["PYTHONPATH"]])}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask"), environment=IMPORTABLE) as running:
        yield running


@pytest.fixture(scope="module")
def unindexed(tmp_path_factory):
    """Too large to be read without workers."""
    rng, words = random.Random(1), [f"w{number}" for number in range(300)] + ["the", "and", "with"] * 80
    pages = [
        Page(
            f"http://h.test/{n}",
            f"<p>{' '.join(rng.choices(words, k=300))} <a href=/{rng.randrange(PAGES)}>w{n % 7}</a>",
        )
        for n in range(PAGES)
    ]
    return build_collection(tmp_path_factory.mktemp("pages") / "c", pages).root


def answers(path):
    with Searcher(path) as searcher:
        results = [searcher.search(query, limit=50) for query in ("the", "w1 w2", '"the w3"', "w4 -w5")]
    assert results[0].total == PAGES
    return [(found.total, [(hit.url, hit.score, hit.snippet) for hit in found.hits]) for found in results]


@pytest.fixture(scope="module")
def expected(unindexed, tmp_path_factory):
    path = shutil.copytree(unindexed, tmp_path_factory.mktemp("single") / "c")
    build_index(path, workers=1)
    return answers(path)


@pytest.fixture
def collection(unindexed, tmp_path):
    return shutil.copytree(unindexed, tmp_path / "c")


def once_under_way(action):
    """A progress function that acts when the first batch is done and others are running."""
    pending = [action]
    return lambda now: now.stage == "text" and 0 < now.done < now.total / 2 and pending and pending.pop()()


def test_the_command_gives_the_results_of_a_single_process(cluster, collection, expected, cli):
    done = cli("index", "--cluster", cluster.address, "-c", "c", cwd=collection.parent)
    assert done.returncode == 0, done.stderr
    assert answers(collection) == expected


def test_a_crashing_or_hanging_document_costs_only_itself(cluster, collection):
    with cluster_workers(cluster.address, Collection.open(collection), print) as workers:
        parts = run_batch(workers, Shout, ["a", "crash", "hang", "b"])
        with pytest.raises(OSError, match="No space"):
            workers.run(Shout(["fail"]))
    lost = [Lost("it crashed the process that read it"), Lost("reading it took too long")]
    assert [result for _, result in parts] == [["A"], *lost, ["B"]]
    assert [worker.poll() for worker in cluster.workers] == [None, None]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_a_worker_that_lacks_an_outside_archive_is_refused(cluster, collection, tmp_path, monkeypatch):
    (collection / "warcs").rename(tmp_path / "outside")
    monkeypatch.chdir(tmp_path)
    Collection.open(collection).changed(archives=["/proc/self/cwd/outside"])
    with pytest.raises(HeritrixError, match="is refused: it can't read /proc/self/cwd/outside/"):
        build_index(collection, cluster=cluster.address)


def test_a_worker_that_sees_less_of_an_archive_leaves_the_scan_to_the_coordinator(unindexed):
    (path,) = (unindexed / "warcs").iterdir()
    size = path.stat().st_size
    whole, cut = (Stretch(path, 0, end, end) for end in (size, size + 1))
    assert [bool(found) for found in scan_stretches(Workers(0), [whole, cut])] == [True, False]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal that suspends a process")
def test_a_frozen_worker_s_tasks_go_to_another(collection, expected, tmp_path):
    impatient = IMPORTABLE | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "3s"}
    with DaskCluster(tmp_path / "dask", environment=impatient) as cluster:
        victim = psutil.Process(cluster.workers[0].pid)
        report = build_index(collection, cluster=cluster.address, progress=once_under_way(victim.suspend))
        assert victim.status() == psutil.STATUS_STOPPED
        victim.resume()
        assert build_index(collection, cluster=cluster.address).new_captures == 0
    assert (report.versions, report.new_captures, report.without_text) == (PAGES, PAGES, [])
    assert answers(collection) == expected


def test_a_worker_killed_midway_loses_nothing_and_adds_nothing_twice(cluster, collection, expected):
    victim = cluster.workers[0]
    report = build_index(collection, cluster=cluster.address, progress=once_under_way(victim.kill))
    assert victim.wait(5)
    assert (report.versions, report.new_captures, report.without_text) == (PAGES, PAGES, [])
    assert answers(collection) == expected


class SlowLink(socketserver.BaseRequestHandler):
    """Relays to the server's `target`, at no more than a megabyte a second."""

    def handle(self):
        with socket.create_connection(self.server.target) as far, suppress(OSError):
            other = {self.request: far, far: self.request}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(50_000):
                other[source].sendall(data)
                time.sleep(len(data) / 1e6)


class Bulky:
    def run(self, begin_step):
        return os.urandom(1_500_000)


def test_a_result_arrives_however_long_the_network_takes(cluster, collection):
    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), SlowLink) as link,
        ThreadPoolExecutor(2) as threads,
    ):
        link.target, link.daemon_threads = ("127.0.0.1", int(cluster.address.rpartition(":")[2])), True
        threads.submit(link.serve_forever, 0.05)
        try:
            address = f"127.0.0.1:{link.server_address[1]}"
            with cluster_workers(address, Collection.open(collection), print) as workers:
                assert len(threads.submit(workers.run, Bulky()).result(30)) == 1_500_000
        finally:
            link.shutdown()


@dataclass
class StallsOnce:
    began: Path

    def run(self, begin_step):
        if self.began.exists():
            return "second run"
        self.began.touch()
        while self.began.with_name("hold").exists():
            time.sleep(0.05)
        return "first run"


def test_a_task_outlives_all_the_workers_that_there_were(cluster, collection, tmp_path):
    task, hold = StallsOnce(tmp_path / "began"), tmp_path / "hold"
    hold.touch()
    with (
        ThreadPoolExecutor(1) as thread,
        cluster_workers(cluster.address, Collection.open(collection), print) as workers,
    ):
        try:
            result = thread.submit(workers.run, task)
            wait_until(task.began.exists)
            for worker in cluster.workers:
                worker.kill()
                worker.wait()
        finally:
            hold.unlink()
        cluster.add_workers(1)
        assert result.result(120) == "second run"


def test_a_lost_scheduler_is_reported_and_the_next_run_finishes(cluster, collection, expected):
    with pytest.raises(HeritrixError, match="Lost the Dask scheduler"):
        build_index(collection, cluster=cluster.address, progress=once_under_way(cluster.scheduler.kill))
    build_index(collection)
    assert answers(collection) == expected


def test_workers_and_a_cluster_exclude_each_other(tmp_path):
    with pytest.raises(BadInput, match="not both"):
        build_index(tmp_path, workers=2, cluster="tcp://127.0.0.1:8786")
