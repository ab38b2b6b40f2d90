"""Runs whole processes, and measures their wall time, CPU time and peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.supplies import environment
from benchmarks.harness.trial import require

OURS = (sys.executable, "-m", "heritrix_py")


@dataclass(frozen=True, slots=True)
class Cost:
    """Seconds on the clock, seconds of CPU, and the most resident memory in MB."""

    wall: float
    cpu: float
    memory: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s CPU, {self.memory:.0f} MB"


def measure(command: Sequence[str | Path], folder: Path, statuses: Container[int] = (0,)) -> Cost:
    """Run a command in `folder`. It must exit with one of `statuses`."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            process.kill()
            process.wait()
            raise
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - 1000))
        said = output.read().decode(errors="replace").strip()
    require(process.returncode in statuses, f"{command[0]} exited with {process.returncode}: {said}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def interleave(sides: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Each side's median cost. They take turns, so that a busy spell falls on all of them."""
    costs: dict[str, list[Cost]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            costs[name].append(side())
    return {name: _median(runs) for name, runs in costs.items()}


def _median(runs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(run.wall for run in runs),
        statistics.median(run.cpu for run in runs),
        statistics.median(run.memory for run in runs),
    )
