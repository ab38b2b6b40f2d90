"""Run the build's tasks on a Dask cluster.

A Dask worker hands each task to a child process, as the coordinator does on one machine. A document that
crashes or hangs therefore never takes a Dask worker with it. Dask may run a task twice, which is harmless:
each run writes files under new names, and only the one whose result arrives is committed.
"""

import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, cast
from uuid import uuid4

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import files_in, places_of
from heritrix_py.cluster.connecting import Cluster, connect
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.records import OPEN_SUFFIX
from heritrix_py.workers import Input, Output, Task, Workers

_SECONDS_BETWEEN_LOOKS = 1.0
_LOOKS_WITHOUT_WORKERS = 60
_ATTEMPTS = 5

# On a Dask worker, the child processes of its threads. They end with it, when their pipes close.
_children = Workers(1)


@contextmanager
def cluster_workers(address: str, collection: Collection, warn: Callable[[str], None]) -> Iterator[Workers]:
    """The cluster's workers, once they have shown that they share the collection and its index."""
    shared = collection.root
    if not collection.index_dir.resolve().is_relative_to(shared.resolve()):
        with connect(address, shared):
            shared = collection.index_dir
        shared.mkdir(parents=True, exist_ok=True)
    with connect(address, shared, warn) as cluster, ClusterWorkers(cluster) as workers:
        _require_archives(cluster, collection)
        yield workers


def _require_archives(cluster: Cluster, collection: Collection) -> None:
    """Refuse a worker that can't read the first file of each place, for it would fail on every record."""
    firsts = (
        next(files_in([place], []), None) for place in (str(collection.warcs_dir), *places_of(collection))
    )
    # An open WARC may be renamed at any moment, so its folder stands for it.
    paths = [str(path.parent if path.suffix == OPEN_SUFFIX else path) for path in firsts if path]
    paths = [path for path in paths if os.access(path, os.R_OK)]

    def first_unreadable() -> str | None:
        return next((path for path in paths if not os.access(path, os.R_OK)), None)

    answers = {}
    # If the cluster fails now, the first task reports it.
    with suppress(OSError, RuntimeError):
        answers = cluster.client.run(
            first_unreadable, workers=list(cluster.workers()), on_error="ignore", callback_timeout=20
        )
    for worker, path in answers.items():
        if path:
            raise HeritrixError(
                f"The worker {worker} is refused: it can't read {path}. "
                "Mount the archives there under the same path."
            )


class ClusterWorkers(Workers):
    """`count` is the number of threads in the cluster. It follows the workers that join and leave."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(1)
        self._cluster = cluster
        self._stopping = threading.Event()
        self._present()

    def start(self, task: Task[object], count: int) -> None:
        """The cluster's processes are its own affair."""

    def map(self, function: Callable[[Input], Output], items: Iterable[Input]) -> Iterator[Output]:
        threads = ThreadPoolExecutor(self.count, thread_name_prefix="index")
        try:
            return threads.map(function, items)
        finally:
            # The threads go on with what they were given. Once the build has ended, each item fails at once.
            threads.shutdown(wait=False)

    def run(self, task: Task[Output]) -> Output:
        for _ in range(_ATTEMPTS):
            if reply := self._attempt(pickle.dumps(task)):
                result, error = pickle.loads(reply)
                if error:
                    raise error
                return cast(Output, result)
        raise HeritrixError(
            f"The cluster at {self._cluster.address} lost one task {_ATTEMPTS} times. "
            "Look at its workers' logs, and run the same command to go on."
        )

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _attempt(self, task: bytes) -> bytes | None:
        """The task's reply, or None if the cluster lost it. Dask itself moves it off a worker that dies."""
        from distributed import KilledWorker

        # Sent by value, with the task and its reply as bytes, so that the scheduler needs none of our code.
        def call(module: str, pickled: bytes) -> Any:
            return import_module(module).run_in_child(pickled)

        allowed = self._await_workers()
        # Dask gives up in many ways when it loses its scheduler. The next look at the workers reports that.
        with suppress(CancelledError, KilledWorker, OSError, RuntimeError):
            future = self._cluster.client.submit(
                call, __name__, task, key=f"index-{uuid4().hex}", workers=sorted(allowed)
            )
            # A worker that is restarted has a new address, so the task may have nowhere left to run.
            patience = _SECONDS_BETWEEN_LOOKS
            while allowed & self._present():
                with suppress(TimeoutError):
                    return cast(bytes, future.result(patience))
                # The time also covers fetching the reply, which starts again from nothing.
                if future.done():
                    patience *= 4
            future.cancel()
        return None

    def _await_workers(self) -> set[str]:
        for _ in range(_LOOKS_WITHOUT_WORKERS):
            if present := self._present():
                return present
            self._stopping.wait(_SECONDS_BETWEEN_LOOKS)
        raise HeritrixError(
            f"The cluster at {self._cluster.address} has no workers left. "
            "Start some, and run the same command to go on."
        )

    def _present(self) -> set[str]:
        if self._stopping.is_set():
            raise HeritrixError("The build has ended.")
        threads = self._cluster.workers()
        self.count = max(1, sum(threads.values()))
        return set(threads)


def run_in_child(task: bytes) -> bytes:
    """Runs on a Dask worker. An error is returned, so that it can't be taken for one of Dask's own."""
    try:
        return pickle.dumps((_children.run(pickle.loads(task)), None))
    except Exception as error:
        return pickle.dumps((None, error))
