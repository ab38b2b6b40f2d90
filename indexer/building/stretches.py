"""Have the workers scan large archives for the capture index."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from heritrix_py.archive.scanning import Finding, Stretch
from heritrix_py.warc.records import Damage
from heritrix_py.workers import BeginStep, Workers


@dataclass(frozen=True, slots=True)
class Scan:
    """Scan one stretch of a file."""

    stretch: Stretch

    def run(self, begin_step: BeginStep) -> list[Finding | Damage]:
        """Empty if this machine sees less of the file, which would pass for damage."""
        with suppress(OSError):
            if self.stretch.path.stat().st_size >= self.stretch.size:
                return self.stretch.scan()
        return []


def scan_stretches(workers: Workers, stretches: list[Stretch]) -> Iterator[list[Finding | Damage]]:
    """Each stretch's findings, in order."""
    return workers.run_all(map(Scan, stretches))
