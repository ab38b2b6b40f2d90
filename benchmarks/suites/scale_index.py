"""Time and memory to index ten times the corpus. Slow."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import corpus
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, Cost, measure
from benchmarks.harness.trial import Trial, require
from indexer import Searcher


def run(trial: Trial) -> Iterator[Row]:
    copies = [corpus.warcs(100 if trial.quick else 1, copy) for copy in range(10)]
    once, _, pages = _index(copies[:1], trial.scratch / "once")
    tenfold, memory, all_pages = _index(copies, trial.scratch / "tenfold")
    require(abs(all_pages / pages - 10) < 0.2, f"one copy gave {pages} versions, and ten gave {all_pages}.")
    require(memory, "no memory could be read from /proc. This benchmark needs Linux.")
    notes = f"{all_pages:,} pages; {tenfold.cpu / once.cpu:.1f}× the CPU"
    yield Row("Ten times the corpus, time", "s", tenfold.wall, "one copy", once.wall, at_most=12, notes=notes)
    notes = f"{tenfold.memory:.0f} MB with mapped files"
    yield Row("Ten times the corpus, largest process", "MB", memory, at_most=600, notes=notes)


def _index(warcs: list[Path], folder: Path) -> tuple[Cost, float, int]:
    """The cost, the most MB that one process held apart from mapped files, and the number of versions."""
    done, samples = threading.Event(), [0.0]

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(max(_memory_of_descendants("self"), default=0))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        cost = measure([*OURS, "index", *warcs], folder)
    finally:
        done.set()
        watcher.join()
    with Searcher(folder / "collection") as searcher, searcher.all_matches(None) as (_, versions):
        return cost, max(samples), sum(1 for _ in versions)


def _memory_of_descendants(process: str) -> Iterator[float]:
    # A process may end at any moment between these reads.
    with suppress(OSError):
        for children in Path("/proc", process, "task").glob("*/children"):
            for child in children.read_text().split():
                yield from _memory_of_descendants(child)
                for line in Path("/proc", child, "status").read_text().splitlines():
                    if line.startswith("RssAnon:"):
                        yield int(line.split()[1]) * 1024 / 1e6
