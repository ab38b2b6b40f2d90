"""A hook by which a server oversees the archive reads of its own threads."""

from contextvars import ContextVar
from pathlib import Path
from typing import IO


class ReadMonitor:
    """This one allows everything. Another may refuse a read by raising."""

    def open(self, path: Path, buffering: int) -> IO[bytes]:
        return path.open("rb", buffering)

    def hold(self, size: int) -> None:
        """Told that the caller has this many bytes of one payload in memory."""


read_monitor = ContextVar("read_monitor", default=ReadMonitor())  # noqa: B039 (it has no state)
