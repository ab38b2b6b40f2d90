"""Where stations can be opened: in this machine's processes, or in a Dask cluster's workers."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from heritrix_py.cluster.connecting import Cluster

Answer = TypeVar("Answer")


class Posts(Protocol):
    """Processes that run functions. Each is called by one thread at a time."""

    def names(self) -> Collection[str]:
        """Those that can be called now. Raises `HeritrixError` if there will never be any again."""

    def call(self, name: str, seconds: float, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """Run a function there. Raises what it raised, or anything else if no answer comes in time."""

    def dismiss(self, name: str) -> None:
        """Be done with a process, which may be dead or frozen."""


class LocalPosts:
    """Child processes, each started at its first call, and afresh after it was dismissed."""

    def __init__(self, count: int) -> None:
        self._names = [f"process {number}" for number in range(1, count + 1)]
        self._children: dict[str, tuple[ProcessPoolExecutor, int]] = {}

    def names(self) -> Collection[str]:
        return self._names

    def call(self, name: str, seconds: float, function: Callable[..., Answer], *arguments: Any) -> Answer:
        if name not in self._children:
            executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _bind_to_parent)
            if sys.platform != "win32":
                # The child inherits this from our thread, and so is spared a Ctrl-C while Python starts.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            self._children[name] = executor, executor.submit(os.getpid).result(seconds)
        return self._children[name][0].submit(function, *arguments).result(seconds)

    def dismiss(self, name: str) -> None:
        if child := self._children.pop(name, None):
            executor, pid = child
            for process in multiprocessing.active_children():
                if process.pid == pid:
                    process.kill()
            executor.shutdown()


class DaskPosts:
    """The workers of a cluster that have passed its test."""

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster

    def names(self) -> Collection[str]:
        return self._cluster.workers()

    def call(self, name: str, seconds: float, function: Callable[..., Answer], *arguments: Any) -> Answer:
        # Wrapped, because Dask would search a bare argument for its own keys and futures, value by value.
        task = self._cluster.client.submit(
            _Call(function, arguments), workers=[name], allow_other_workers=False, pure=False, priority=100
        )
        try:
            answer: Answer = task.result(seconds)
        finally:
            task.release()
        return answer

    def dismiss(self, name: str) -> None:
        """Nothing to do: the process is Dask's, and a station that hears nothing ends by itself."""


class _Call:
    __name__ = "crawl"

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self) -> Any:
        return self._function(*self._arguments)


def _bind_to_parent() -> None:
    """Leave Ctrl-C to the coordinator, which stops its workers in order, and die when it dies."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def outlive_nobody() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=outlive_nobody, daemon=True).start()
