"""What a benchmark is given, and how it says that its figures would mean nothing."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class BenchmarkError(Exception):
    """A benchmark could not run, or its sides did not do the same work."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of one benchmark. `scratch` is an empty folder that is deleted afterwards."""

    scratch: Path
    quick: bool


def require(condition: object, problem: str) -> None:
    """Stop the benchmark unless `condition` holds."""
    if not condition:
        raise BenchmarkError(problem)
