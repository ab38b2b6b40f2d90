"""Run picklable tasks on worker processes that may crash, hang or balloon without harm to their parent.

The standard process pools break as a whole when one worker dies, cannot stop a single task, and import the
caller's main script again. A worker here is a fresh interpreter that reads pickled tasks on stdin.

A message for each step would wake the parent for each document. So a worker notes its step in a small file,
which it is handed in the place of stderr, and which the parent reads only if the worker dies.
"""

import contextlib
import faulthandler
import gc
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BufferedReader
from typing import IO, Any, Protocol, Self, TypeVar, cast

from heritrix_py.errors import HeritrixError

Input = TypeVar("Input")
Output = TypeVar("Output")
Result_co = TypeVar("Result_co", covariant=True)

BeginStep = Callable[[int, float], None]
"""Called by a task before each risky step, with the step's number and the seconds it may take."""

MAX_MEMORY = 2 << 30
"""The bytes that a worker may hold during a step."""
OUT_OF_MEMORY = "reading it took too much memory"
RETRIES = 2
"""How often a task is run again when its worker dies and no document is to blame."""

_SECONDS_BETWEEN_LOOKS = 0.05
_LEEWAY = 1.02
_STEP_BYTES = 8
# There is a worker for each core, so the threads that numpy starts for each core would only compete.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

# The worker finds modules where its parent does, and never in the current folder by accident (-P).
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Task(Protocol[Result_co]):
    """Picklable work. Running it twice does no harm: it only writes new files, and returns their names."""

    def run(self, begin_step: BeginStep) -> Result_co: ...


class WorkerLost(HeritrixError):
    """A worker died. `step` is the step it had begun, if any."""

    def __init__(self, step: int | None, timed_out: bool, ballooned: bool = False) -> None:
        super().__init__(
            "A worker process ended unexpectedly, perhaps for want of memory. "
            "Run the command again to continue; a lower --workers needs less."
        )
        self.step = step
        self.timed_out = timed_out
        self.ballooned = ballooned

    def __reduce__(self) -> tuple[type[Self], tuple[int | None, bool, bool]]:
        return type(self), (self.step, self.timed_out, self.ballooned)

    @property
    def reason(self) -> str:
        """What to say of the document that the worker was reading."""
        if self.ballooned:
            return OUT_OF_MEMORY
        return "reading it took too long" if self.timed_out else "it crashed the process that read it"


def core_count() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """Up to `count` processes, each started when it is first needed. With 0, tasks run in this process."""

    def __init__(self, count: int, max_memory: int = MAX_MEMORY) -> None:
        self.count = count
        self._max_memory = max_memory
        self._threads = ThreadPoolExecutor(max(count, 1), thread_name_prefix="worker")
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._started: list[_Worker] = []
        self._prepared = 0
        self._closed = False

    def map(self, function: Callable[[Input], Output], items: Iterable[Input]) -> Iterator[Output]:
        """Apply `function`, which calls `run`, to as many items at once as there are workers, in order.

        They begin without being asked for, after those of any earlier call.
        """
        return self._threads.map(function, items) if self.count else map(function, items)

    def start(self, task: Task[object], count: int) -> None:
        """See that `count` processes have been started on a task that prepares them. It does not wait."""
        while self._prepared < min(count, self.count):
            self._prepared += 1
            self._threads.submit(self.run, task)

    def run(self, task: Task[Output]) -> Output:
        """Run one task and wait for its result. Raises what the task raised, or WorkerLost."""
        if not self.count:
            return task.run(lambda step, seconds: None)
        worker = self._take()
        try:
            return worker.run(task)
        finally:
            with self._lock:
                if worker.is_alive():
                    self._idle.append(worker)

    def run_all(self, tasks: Iterable[Task[Output]]) -> Iterator[Output]:
        """The results of tasks that have no risky steps, in order. One that loses its worker is run again."""
        return self.map(self._persist_with, tasks)

    def _persist_with(self, task: Task[Output]) -> Output:
        for _ in range(RETRIES):
            with contextlib.suppress(WorkerLost):
                return self.run(task)
        return self.run(task)

    def _take(self) -> "_Worker":
        with self._lock:
            if self._closed:
                raise WorkerLost(None, timed_out=False)
            while self._idle:
                if (worker := self._idle.pop()).is_alive():
                    return worker
            self._started.append(_Worker(self._max_memory))
            return self._started[-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the processes, whatever they are doing."""
        with self._lock:
            self._closed = True
        for worker in self._started:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._started:
            worker.reap()


class _MemoryWatch(threading.Thread):
    """Ends a process whose resident memory passes a limit.

    It looks from outside, because macOS does not enforce resource limits on memory, Windows has none, and
    a thread in the worker could not run while a compiled parser holds the interpreter lock.
    """

    def __init__(self, pid: int, limit: int) -> None:
        super().__init__(daemon=True)
        self._pid = pid
        self._limit = limit
        self.finished = threading.Event()
        self.exceeded = False

    def run(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            while not self.finished.wait(_SECONDS_BETWEEN_LOOKS):
                if process.memory_info().rss > self._limit:
                    self.exceeded = True
                    process.kill()
                    return


class _Worker:
    def __init__(self, max_memory: int) -> None:
        self._max_memory = max_memory
        self._step_file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (`reap` closes it)
        self._step_file.truncate(_STEP_BYTES)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._step_file,
            env=os.environ | _ONE_THREAD,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def run(self, task: Task[Output]) -> Output:
        deadline = float("inf")
        # A task without steps is not watched: a merge maps large files, which count as resident.
        watch: _MemoryWatch | None = None
        try:
            _send(self._requests, task)
            kind, value = pickle.load(self._replies)
            while kind == "step":
                seconds, pid = value
                deadline = time.monotonic() + seconds * 0.9
                if watch is None:
                    watch = _MemoryWatch(pid, self._max_memory)
                    watch.start()
                kind, value = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            timed_out = time.monotonic() >= deadline
            self.kill()
            step = self._last_step() if watch else None
            self.reap()
            raise WorkerLost(step, timed_out, ballooned=bool(watch and watch.exceeded)) from None
        finally:
            if watch:
                watch.finished.set()
        if kind == "error":
            raise value
        return cast(Output, value)

    def _last_step(self) -> int:
        self._process.wait()
        self._step_file.seek(0)
        return int.from_bytes(self._step_file.read(_STEP_BYTES))

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def reap(self) -> None:
        self._process.wait()
        self._replies.close()
        self._step_file.close()
        with contextlib.suppress(OSError):
            self._requests.close()


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Steps:
    """Notes each step of one task, and ends this process when a step takes too long."""

    def __init__(self, replies: IO[bytes], note: mmap.mmap) -> None:
        self._replies = replies
        self._note = note
        self._deadline = 0.0

    def begin(self, step: int, seconds: float) -> None:
        self._note[:] = step.to_bytes(_STEP_BYTES)
        now = time.monotonic()
        # Setting the watchdog starts a thread, which costs as much as a small page. So steps share one.
        if not seconds <= self._deadline - now <= seconds * _LEEWAY:
            self._deadline = now + seconds * _LEEWAY
            # On Windows the process that the parent started may be only a launcher, so name the real one.
            _send(self._replies, ("step", (seconds, os.getpid())))
            # It needs no interpreter lock, so it also ends a parser that is stuck in compiled code.
            faulthandler.dump_traceback_later(seconds * _LEEWAY, exit=True)


def serve() -> None:
    """The worker's main loop. It ends when the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    note = mmap.mmap(2, _STEP_BYTES)
    # Whatever a parser prints must not land among the replies, or in the note.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    # Tasks make many objects and few cycles.
    gc.set_threshold(30_000)
    requests = cast(BufferedReader, sys.stdin.buffer)
    while requests.peek(1):
        try:
            reply = ("done", pickle.load(requests).run(_Steps(replies, note).begin))
        except Exception as error:
            reply = ("error", error)
        faulthandler.cancel_dump_traceback_later()
        _send(replies, reply)
