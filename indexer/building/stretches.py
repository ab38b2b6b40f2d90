"""Have the workers scan large archives for the capture index."""

from collections.abc import Iterator
from dataclasses import dataclass

from heritrix_py.archive.scanning import Finding, Stretch
from heritrix_py.warc.records import Damage
from indexer.building.workers import BeginStep, Workers


@dataclass(frozen=True, slots=True)
class Scan:
    """Scan one stretch of a file."""

    stretch: Stretch

    def run(self, begin_step: BeginStep) -> list[Finding | Damage]:
        return self.stretch.scan()


def scan_stretches(workers: Workers, stretches: list[Stretch]) -> Iterator[list[Finding | Damage]]:
    """Each stretch's findings, in order."""
    return workers.map(workers.run, map(Scan, stretches))
