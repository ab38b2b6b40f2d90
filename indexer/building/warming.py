"""Prepare for the text while the coordinator is still reading the archives, and other cores are idle."""

from dataclasses import dataclass
from importlib import import_module

from heritrix_py.workers import BeginStep, Workers

# Less than this is indexed in about the time that a worker takes to prepare.
_BYTES_A_WORKER = 2 << 20


@dataclass(frozen=True, slots=True)
class Warm:
    """Load the tasks' code."""

    def run(self, begin_step: BeginStep) -> None:
        import_module("indexer.building.extracting")
        import_module("indexer.building.segmenting")


def warm_for(workers: Workers, archive_bytes: int) -> None:
    """Start as many workers as this much of new archives needs."""
    workers.start(Warm(), archive_bytes // _BYTES_A_WORKER)
