"""The threads that do all of the server's reading, in separate pools so that no kind of work takes them all.

The event loop reads no file. It queues tasks, and a task ends early if its client leaves: see `tasks`.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeVar

from replay.server.tasks import PayloadTooLarge, Task

Result = TypeVar("Result")
PoolName = Literal["content", "streams", "pages", "search", "texts", "changes"]

_IDLE_SECONDS = 30


class Pool:
    """Runs up to `size` tasks at once. A task that waits for a stalled disk does not count.

    Passing the interpreter's lock back and forth would cost more than most tasks do. So one thread takes
    all that the loop has queued in a turn, while the loop sleeps. Another joins after `patience` seconds.

    A task that meets a large payload starts again in the `overflow` pool, if there is one.
    """

    def __init__(self, size: int, overflow: "Pool | None" = None, patience: float = 0.005) -> None:
        self._size, self._overflow, self._patience = size, overflow, patience
        self._queue: deque[Task] = deque()
        self._finished: deque[Task] = deque()
        self._busy: dict[_Worker, Task | None] = {}
        self._idle: list[_Worker] = []
        self._due_on: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._loop_sleeps = False
        self._rested = threading.Lock()

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return await self.submit(function, *arguments)
        except PayloadTooLarge:
            assert self._overflow
        return await self._overflow.run(function, *arguments)

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "asyncio.Future[Result]":
        """Cancelling the future abandons the task."""
        loop = asyncio.get_running_loop()
        task = Task(function, arguments, loop.create_future(), allows_large=self._overflow is None)
        self._queue.append(task)
        if self._due_on is not loop:
            self._due_on = loop
            loop.call_soon(self._dispatch)
        return task.future

    def _dispatch(self) -> None:
        self._due_on = None
        if (
            self._queue
            and sum(not (task and task.is_stalled) for task in [*self._busy.values()]) < self._size
        ):
            self._rested.acquire(blocking=False)
            self._loop_sleeps = True
            self._wake_one()
            self._rested.acquire(timeout=self._patience)
            self._loop_sleeps = False
            self._deliver()
        if self._timer:
            self._timer.cancel()
        self._timer = (
            asyncio.get_running_loop().call_later(self._patience, self._dispatch) if self._queue else None
        )

    def _wake_one(self) -> None:
        """The thread that worked last, since its database connections and its memory are warm."""
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker()
            threading.Thread(target=self._work, args=[worker], daemon=True).start()
        self._busy[worker] = None
        worker.signal.release()

    def _deliver(self) -> None:
        while self._finished:
            self._finished.popleft().deliver()

    def _work(self, worker: "_Worker") -> None:
        while True:
            if worker.signal.acquire(timeout=_IDLE_SECONDS):
                while self._run_next(worker):
                    pass
                del self._busy[worker]
                self._idle.append(worker)
                with suppress(RuntimeError):
                    self._rested.release()
            else:
                with suppress(ValueError):  # it has just been chosen
                    self._idle.remove(worker)
                    return

    def _run_next(self, worker: "_Worker") -> bool:
        try:
            task = self._busy[worker] = self._queue.popleft()
        except IndexError:
            return False
        task.run()
        self._finished.append(task)
        if not self._loop_sleeps:
            with suppress(RuntimeError):  # the server has stopped
                task.future.get_loop().call_soon_threadsafe(self._deliver)
        # After a stall, others have taken its place.
        return len(self._busy) <= self._size


class _Worker:
    def __init__(self) -> None:
        self.signal = threading.Lock()
        self.signal.acquire()


def make_pools() -> dict[PoolName, Pool]:
    """Rewriting or comparing a page takes many times its size in memory, so large ones take turns."""
    large_content, large_views = Pool(1), Pool(1)
    return {
        "content": Pool(16, large_content, patience=0.02),
        "streams": Pool(8),
        "pages": Pool(8, large_views),
        "search": Pool(4, large_views),
        "texts": Pool(2, large_views),
        "changes": Pool(1),
    }
