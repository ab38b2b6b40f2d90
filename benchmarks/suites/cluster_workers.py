"""A many-host crawl: two worker processes against one, and against threads in one process."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness.captures import payload_sizes
from benchmarks.harness.linked_hosts import HOSTS, linked_hosts
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, Cost, interleave, measure
from benchmarks.harness.trial import Trial, require


def run(trial: Trial) -> Iterator[Row]:
    pages = 100 if trial.quick else 500
    urls = HOSTS * pages
    options = {"no workers": [], "one worker": ["--workers=1"], "two workers": ["--workers=2"]}
    with linked_hosts(trial.scratch, pages) as seeds:
        sides = {name: partial(_crawl, trial.scratch / name, seeds, given) for name, given in options.items()}
        costs = interleave(sides, rounds=1 if trial.quick else 3)
    for name in options:
        stored = len(payload_sizes(trial.scratch / name))
        require(stored == urls, f"With {name}, {stored} URLs of {urls} were stored.")
    rates = {name: urls / cost.wall for name, cost in costs.items()}
    for other, target in (("one worker", 1.4), ("no workers", None)):
        name = f"{HOSTS} fast hosts, two workers"
        notes = f"{urls:,} URLs, whole command: {costs['two workers']} against {costs[other]}"
        yield Row(name, "URLs/s", rates["two workers"], other, rates[other], at_least=target, notes=notes)


def _crawl(folder: Path, seeds: Sequence[str], options: Sequence[str]) -> Cost:
    shutil.rmtree(folder, ignore_errors=True)
    return measure([*OURS, "crawl", *seeds, "--no-offsite", "--delay=0", *options], folder)
