"""From WARC files to a capture index, against pywb's cdx-indexer."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import corpus
from benchmarks.harness.replaying import pywb_program
from benchmarks.harness.results import Row
from benchmarks.harness.timing import Cost, interleave, measure
from benchmarks.harness.trial import Trial, require
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection

# The `index` command would go on to the text, which pywb does not index.
_CAPTURES_ONLY = """
from pathlib import Path
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.updating import update_captures
update_captures(Collection.open(Path(".")))
"""


def run(trial: Trial) -> Iterator[Row]:
    collection = Collection.create(trial.scratch / "collection")
    shutil.copytree(corpus.warcs(10 if trial.quick else 1), collection.warcs_dir, dirs_exist_ok=True)
    cdxj = trial.scratch / "index.cdxj"
    peer: list[str | Path] = [pywb_program("cdx-indexer"), "-j", "-s", "-o", cdxj, collection.warcs_dir]

    def afresh() -> Cost:
        shutil.rmtree(collection.index_dir, ignore_errors=True)
        return measure([sys.executable, "-c", _CAPTURES_ONLY], collection.root)

    sides = {"ours": afresh, "pywb": lambda: measure(peer, trial.scratch)}
    ours, theirs = interleave(sides, rounds=1 if trial.quick else 2).values()
    records, indexed = len(cdxj.read_bytes().splitlines()), CaptureIndex(collection).count()
    require(records == indexed, f"pywb indexed {records} captures, and we indexed {indexed}.")
    notes = f"{records:,} records, {ours}; theirs {theirs}"
    rates = records / ours.wall, records / theirs.wall
    yield Row("Capture indexing", "records/s", rates[0], "pywb", rates[1], at_least=2, notes=notes)
