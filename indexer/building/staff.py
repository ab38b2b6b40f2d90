"""Who does a build's work: a little is done sooner than a process starts, so it is done in this one."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from heritrix_py.extract.documents import has_text
from heritrix_py.web.media import is_html
from heritrix_py.workers import Output, Task, Workers

_FEW_BYTES_TO_READ = 1 << 20


class Staff:
    """Once the pool has been given anything, it is given everything."""

    def __init__(self, pool: Workers, folder: Path) -> None:
        self.pool = pool
        self._here = Workers(0)
        self._is_pool_warm = False
        # It outlives a build that a document kills in this process, and sends the next one to the pool.
        self._marker = folder / "reading-in-process"
        self._is_wary = self._marker.exists()

    def for_reading(self, size: int, media_types: set[str]) -> Workers:
        """Only plain text and HTML are safe to read here. Call `done_reading` after the last."""
        plain = all(is_html(kind) or kind.startswith("text/") for kind in media_types if has_text(kind))
        workers = self._for(is_small=size <= _FEW_BYTES_TO_READ and plain and not self._is_wary)
        if workers is self._here:
            self._marker.touch()
        return workers

    def done_reading(self) -> None:
        self._marker.unlink(missing_ok=True)

    def run_all(self, tasks: Iterable[Task[Output]], is_small: bool) -> Iterator[Output]:
        """As `Workers.run_all`. In this process, a task runs only when its result is asked for."""
        return self._for(is_small).run_all(tasks)

    def _for(self, is_small: bool) -> Workers:
        self._is_pool_warm |= not is_small
        return self.pool if self._is_pool_warm else self._here
