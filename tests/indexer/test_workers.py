import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from heritrix_py.workers import WorkerLost, Workers
from indexer.building.batches import Lost, in_shrinking_batches, run_batch
from tests.support.dask_cluster import wait_until


@dataclass
class Shout:
    """A task whose items can misbehave as parsers do."""

    items: list

    def run(self, begin_step):
        for step, item in enumerate(self.items):
            begin_step(step, 0.3 if item == "hang" else 60)
            print("a parser's chatter")
            if item == "hang":
                re.match(r"(a+)+b", "a" * 80)
            elif item == "crash":
                os._exit(139)
            elif item == "fail":
                raise OSError(28, "No space left on device")
            elif isinstance(item, Path) and item.exists():
                item.unlink()
                os._exit(137)
        return [str(item).upper() for item in self.items]


def test_a_crashing_or_hanging_document_costs_only_itself():
    with Workers(2) as workers:
        parts = run_batch(workers, Shout, ["a", "crash", "b", "c", "hang", "d"])
    assert [result for _, result in parts] == [
        ["A"],
        Lost("it crashed the process that read it"),
        ["B", "C"],
        Lost("reading it took too long"),
        ["D"],
    ]


def test_a_document_is_not_blamed_for_a_worker_that_died_once(tmp_path):
    once = tmp_path / "die-once"
    once.touch()
    with Workers(1) as workers:
        assert run_batch(workers, Shout, [once]) == [([once], [str(once).upper()])]


@dataclass
class DiesUnblamed:
    """Dies once for each file in `deaths`: before any step, or in the one that follows its items."""

    deaths: Path
    last_step: int | None = None

    def run(self, begin_step):
        if self.last_step is not None:
            begin_step(self.last_step, 60)
        for death in self.deaths.iterdir():
            death.unlink()
            os._exit(137)
        return "done"


@pytest.mark.parametrize("last_step", [None, 1])
def test_a_batch_is_run_again_when_its_worker_dies_outside_any_document(tmp_path, last_step):
    (tmp_path / "death").touch()
    with Workers(1) as workers:
        assert run_batch(workers, lambda _: DiesUnblamed(tmp_path, last_step), ["a"]) == [(["a"], "done")]


def test_a_task_without_steps_is_run_again_when_its_worker_dies(tmp_path):
    (tmp_path / "death").touch()
    with Workers(1) as workers:
        assert list(workers.run_all([DiesUnblamed(tmp_path), Shout(["a"])])) == ["done", ["A"]]


def test_a_task_that_always_kills_its_worker_ends_the_build(tmp_path):
    for number in range(20):
        (tmp_path / str(number)).touch()
    with Workers(1) as workers:
        with pytest.raises(WorkerLost):
            list(workers.run_all([DiesUnblamed(tmp_path)]))
        with pytest.raises(WorkerLost):
            run_batch(workers, lambda _: DiesUnblamed(tmp_path), ["a"])


@dataclass
class FreezesOnce:
    pid_file: Path

    def run(self, begin_step):
        if not self.pid_file.exists():
            begin_step(0, 0.2)
            self.pid_file.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGSTOP)
            time.sleep(60)
        return "done"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal that suspends a process")
def test_a_document_is_not_blamed_for_the_time_that_its_worker_was_suspended(tmp_path):
    pid_file = tmp_path / "pid"
    with ThreadPoolExecutor(1) as thread, Workers(1) as workers:
        parts = thread.submit(run_batch, workers, lambda _: FreezesOnce(pid_file), ["a"])
        worker = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
        wait_until(lambda: worker.status() == psutil.STATUS_STOPPED)
        time.sleep(0.3)
        worker.resume()
        assert parts.result(60) == [(["a"], "done")]


def test_batches_shrink_towards_the_end_and_keep_every_item_in_order():
    batches = list(in_shrinking_batches(range(1000), lambda item: 1, workers=2, least=5, most=100))
    assert [item for batch in batches for item in batch] == list(range(1000))
    sizes = [len(batch) for batch in batches]
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[-2]) == (100, 5)


def test_a_task_s_own_error_reaches_the_caller():
    with Workers(1) as workers, pytest.raises(OSError, match="No space"):
        workers.run(Shout(["fail"]))
