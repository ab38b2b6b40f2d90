"""Indexing with two worker processes against one."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import corpus
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, Cost, interleave, measure
from benchmarks.harness.trial import Trial, require
from indexer import Searcher


def run(trial: Trial) -> Iterator[Row]:
    warcs = corpus.warcs(100 if trial.quick else 1)
    # An untimed run fills the bytecode cache.
    _index(corpus.warcs(100), trial.scratch / "warm", 2)
    sides = {name: partial(_index, warcs, trial.scratch / name, int(name)) for name in ("2", "1")}
    two, one = interleave(sides, rounds=1 if trial.quick else 3).values()
    pages, hits = _holdings(trial.scratch / "1")
    require(bool(hits), "the trial query found nothing.")
    require((pages, hits) == _holdings(trial.scratch / "2"), "the two indexes give different results.")
    yield Row(
        "Indexing with two workers",
        "pages/s",
        pages / two.wall,
        "one worker",
        pages / one.wall,
        at_least=1.6,
        notes=f"{pages:,} pages, {two}; one worker {one}",
    )


def _index(warcs: Path, folder: Path, workers: int) -> Cost:
    shutil.rmtree(folder, ignore_errors=True)
    return measure([*OURS, "index", warcs, "--workers", str(workers)], folder)


def _holdings(folder: Path) -> tuple[int, list[tuple[str, float]]]:
    with Searcher(folder / "collection") as searcher, searcher.all_matches(None) as (_, versions):
        hits = searcher.search("file name", limit=50).hits
        return sum(1 for _ in versions), [(hit.url, hit.score) for hit in hits]
