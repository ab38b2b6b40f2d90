"""Prepare the workers while the coordinator is still reading the archives, when they would be idle."""

from dataclasses import dataclass
from importlib import import_module

from heritrix_py.text.languages import detect_language
from indexer.building.workers import BeginStep, Workers

# Less than this is indexed in about the time that a worker takes to prepare.
_BYTES_A_WORKER = 4 << 20
_NEEDS_THE_MODEL = "Dieser Satz ist lang genug, um seine Sprache zu erkennen."


@dataclass(frozen=True, slots=True)
class Warm:
    """Load the tasks' code and the language model, which takes a second or more."""

    def run(self, begin_step: BeginStep) -> None:
        import_module("indexer.building.tasks")
        detect_language(_NEEDS_THE_MODEL)


def warm_for(workers: Workers, archive_bytes: int) -> None:
    """Have as many workers getting ready as this much of new archives will keep busy."""
    workers.start(Warm(), archive_bytes // _BYTES_A_WORKER)
