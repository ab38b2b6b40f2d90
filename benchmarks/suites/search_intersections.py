"""Linear, binary and galloping intersection, at list lengths from 1:1 to 1:10,000."""

import importlib
import random
import shutil
import statistics
import sys
from array import array
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

from benchmarks.harness.latencies import time_calls
from benchmarks.harness.results import Row
from benchmarks.harness.timing import measure
from benchmarks.harness.trial import ROOT, Trial, require

METHODS = ("galloping", "linear", "binary")


def run(trial: Trial) -> Iterator[Row]:
    kernels = _compile(trial.scratch)
    rng = random.Random(0)
    size = 100_000 if trial.quick else 1_000_000

    def ascending(count: int) -> "array[int]":
        return array("I", sorted(rng.sample(range(4 * size), count)))

    many = ascending(size)
    members = set(many)
    for ratio in (1, 10, 100, 1000, 10_000):
        times: dict[str, list[float]] = {method: [] for method in METHODS}
        for _ in range(5):
            few = ascending(size // ratio)
            shared = len(members.intersection(few))
            for method in METHODS:
                intersect = partial(getattr(kernels, method), few, many)
                require(intersect() == shared, f"{method} intersection gave a wrong count.")
                times[method] += time_calls([intersect])
        galloping, *others = map(statistics.median, times.values())
        for method, other in zip(METHODS[1:], others, strict=True):
            yield Row(f"Galloping intersection, 1:{ratio:,}", "µs", galloping, method, other)


def _compile(folder: Path) -> ModuleType:
    shutil.copy(ROOT / "benchmarks/peers/intersections.pyx", folder)
    measure([sys.executable, "-m", "Cython.Build.Cythonize", "-i", "intersections.pyx"], folder)
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module("intersections")
    finally:
        sys.path.remove(str(folder))
