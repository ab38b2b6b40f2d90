"""One piece of a request's work on a thread, and the limits on its reading of archive files."""

import asyncio
import errno
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Self, cast

from heritrix_py.warc.monitor import ReadMonitor, read_monitor

LARGE_PAYLOAD = 1024 * 1024
SLOW_SECONDS = 0.25
"""While a read of a file has taken this long, no other begins."""
STALLED_SECONDS = 2.0
"""While one has taken this long, others are refused."""

_READS_OF_A_FILE = 8
_STALLS_IN_A_FOLDER = 32
"""With this many, the whole disk is taken to be stalled."""

_reads: dict["Task", tuple[Path, float]] = {}
"""The system calls under way in this process: on which file, and since when."""


# Not `Exception`s, so that no handler on the way takes them for a fault of the archive's.
class Abandoned(BaseException):
    """The client has left."""


class PayloadTooLarge(BaseException):
    """The task must start again where it has room."""


class Task(ReadMonitor):
    """A call whose result goes to `future`. Each read of an archive first checks that it is still wanted."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        future: "asyncio.Future[Any]",
        allows_large: bool,
    ) -> None:
        self._function, self._arguments = function, arguments
        self.future = future
        self._allows_large = allows_large
        self._result: Any = None
        self._error: BaseException | None = None

    @property
    def is_stalled(self) -> bool:
        read = _reads.get(self)
        return read is not None and time.monotonic() - read[1] > SLOW_SECONDS

    def run(self) -> None:
        """On a thread."""
        token = read_monitor.set(self)
        try:
            self.check()
            self._result = self._function(*self._arguments)
        except Abandoned:
            pass
        except PayloadTooLarge:
            self._error = PayloadTooLarge()  # without the traceback, which holds the payload
        except BaseException as error:
            self._error = error
        read_monitor.reset(token)

    def deliver(self) -> None:
        """On the event loop."""
        result, error, self._result, self._error = self._result, self._error, None, None
        if not self.future.cancelled():
            self.future.set_exception(error) if error else self.future.set_result(result)

    def check(self) -> None:
        if self.future.cancelled():
            raise Abandoned

    def hold(self, size: int) -> None:
        if size > LARGE_PAYLOAD and not self._allows_large:
            raise PayloadTooLarge

    def open(self, path: Path, buffering: int) -> IO[bytes]:
        """A thread in a system call can't be freed, so only a few may get stuck on one file."""
        while _reads and _must_wait(path):
            self.check()
            time.sleep(0.01)
        return cast(IO[bytes], _TimedFile(path, self.timed(path, path.open, "rb", buffering)))

    def timed(self, path: Path, call: Callable[..., Any], *arguments: Any) -> Any:
        self.check()
        _reads[self] = path, time.monotonic()
        try:
            return call(*arguments)
        finally:
            del _reads[self]


def check_client(*_: object) -> None:
    """For long work that reads no archive: raises `Abandoned` if its client has left."""
    if isinstance(task := read_monitor.get(), Task):
        task.check()


def _must_wait(path: Path) -> bool:
    now = time.monotonic()
    reads = [(other, now - since) for other, since in [*_reads.values()]]
    stalled = [other for other, age in reads if age > STALLED_SECONDS]
    if path in stalled or sum(other.parent == path.parent for other in stalled) >= _STALLS_IN_A_FOLDER:
        raise OSError(errno.ETIMEDOUT, "its disk does not answer")
    ages = [age for other, age in reads if other == path]
    return len(ages) >= _READS_OF_A_FILE or max(ages, default=0) > SLOW_SECONDS


class _TimedFile:
    """A streamed body is read on by later tasks, so each call asks which one is running."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path, self._file = path, file

    def read(self, size: int = -1) -> Any:
        return self._call(self._file.read, size)

    def seek(self, offset: int, whence: int = 0) -> Any:
        return self._call(self._file.seek, offset, whence) if whence else self._file.seek(offset)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _call(self, call: Callable[..., Any], *arguments: int) -> Any:
        task = read_monitor.get()
        return task.timed(self._path, call, *arguments) if isinstance(task, Task) else call(*arguments)
