"""The memory that processes hold apart from mapped files, which the system can take back at any time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.harness.trial import require


@contextmanager
def sampled_memory() -> Iterator[list[float]]:
    """Five times a second, add to the list the MB of the largest process that this one has started."""
    done, samples = threading.Event(), [0.0]

    def watch() -> None:
        while not done.wait(0.2):
            samples.append(max(_memory_of_descendants("self"), default=0))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
    require(max(samples), "no memory could be read from /proc. This benchmark needs Linux.")


def _memory_of_descendants(process: str) -> Iterator[float]:
    # A process may end at any moment between these reads.
    with suppress(OSError):
        for children in Path("/proc", process, "task").glob("*/children"):
            for child in children.read_text().split():
                yield from _memory_of_descendants(child)
                for line in Path("/proc", child, "status").read_text().splitlines():
                    if line.startswith("RssAnon:"):
                        yield int(line.split()[1]) * 1024 / 1e6
