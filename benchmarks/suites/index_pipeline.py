"""From WARC files to a searchable index, against warcio, trafilatura and whoosh."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness import corpus
from benchmarks.harness.results import Row
from benchmarks.harness.supplies import peer_python
from benchmarks.harness.timing import OURS, Cost, interleave, measure
from benchmarks.harness.trial import ROOT, Trial, require
from indexer import Searcher


def run(trial: Trial) -> Iterator[Row]:
    warcs = corpus.warcs(100 if trial.quick else 10)
    script = ROOT / "benchmarks/peers/whoosh_pipeline.py"
    sides = {
        "ours": partial(_afresh, [*OURS, "index", warcs], trial.scratch / "ours"),
        "whoosh": partial(_afresh, [peer_python(), script, warcs], trial.scratch / "whoosh"),
    }
    # An untimed run fills the page cache and the bytecode cache.
    sides["ours"]()
    ours, theirs = interleave(sides, rounds=1).values()
    pages = len((trial.scratch / "whoosh/urls.txt").read_text(encoding="utf-8").split())
    with Searcher(trial.scratch / "ours/collection") as searcher, searcher.all_matches(None) as (_, versions):
        indexed = sum(1 for _ in versions)
    # A few pages, such as redirects, have no text.
    require(0.98 * pages <= indexed <= pages, f"the peer read {pages} pages, and we indexed {indexed}.")
    yield Row(
        "WARC to searchable index",
        "pages/s",
        pages / ours.wall,
        "warcio + trafilatura + whoosh",
        pages / theirs.wall,
        at_least=20,
        notes=f"{pages:,} pages, {ours}; theirs {theirs}",
    )


def _afresh(command: Sequence[str | Path], folder: Path) -> Cost:
    shutil.rmtree(folder, ignore_errors=True)
    return measure(command, folder)
