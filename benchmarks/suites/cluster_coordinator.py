"""The coordinator alone at 10 million URLs: its speed beside one worker's, and its bytes for each URL.

The real engine, frontier and log are fed by stand-in workers, which answer at once and whose own time is left
out. Leases and results are pickled, as they are for real workers. Speeds are per second of CPU, so that the
coordinator and the worker are each judged as if they had a core to themselves.
"""

import gc
import os
import pickle
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import cast

from benchmarks.harness.linked_hosts import HOSTS, LINKS, linked_hosts, targets
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, measure
from benchmarks.harness.trial import Trial, require
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.control.steering import SteeredScope
from heritrix_py.crawl.engine import Engine
from heritrix_py.crawl.frontier.store import Frontier, FrontierView
from heritrix_py.crawl.jobs import Run, next_run
from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome, Stored, Task
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.remote.messages import with_shared_links
from heritrix_py.crawl.remote.pool import RemotePool
from heritrix_py.crawl.work.worker import Assignment, Worker

SIMULATED_HOSTS = 1000
SETTINGS = [
    "politeness.min_delay=0",
    "politeness.max_delay=0",
    "scope.offsite=false",
    "limits.min_free_space=0",
]
_PAGE = "/articles/archive/a-title-"
_FILL = f"""
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :count)
INSERT INTO urls (url, via, hops, seed, context, origin, state, priority, rule)
SELECT :origin || '{_PAGE}' || n || '.html', :origin || '{_PAGE}' || (n / 2) || '.html',
    'LLL', :origin || '/', 'a/@href', :id, 0, 3, 'scope.kind' FROM numbers
"""


def run(trial: Trial) -> Iterator[Row]:
    known, fetched = (200_000, 10_000) if trial.quick else (10_000_000, 50_000)
    pages = 50 if trial.quick else 100
    # Addresses, so that no name is looked up. Nothing connects to them.
    origins = [f"http://127.3.{number // 250}.{number % 250 + 1}" for number in range(SIMULATED_HOSTS)]
    filled = trial.scratch / "filled.sqlite"
    _fill(filled, origins, known // SIMULATED_HOSTS)
    worker_rates, rounds = [], []
    with linked_hosts(trial.scratch / "hosts", pages) as seeds:
        for _ in range(1 if trial.quick else 3):
            worker_rates.append(_worker_rate(trial.scratch / "worker", seeds, pages))
            rounds.append(_coordinator_round(trial.scratch / "coordinator", filled, origins, known, fetched))
    rate, rate_by_clock, growth = map(statistics.median, zip(*rounds, strict=True))

    name = f"Coordinator, {known:,} URLs known"
    notes = f"{LINKS} links a page, one of them new; {rate_by_clock:,.0f} URLs/s by the clock"
    worker_rate = statistics.median(worker_rates)
    yield Row(name, "URLs/s of CPU", rate, "one worker", worker_rate, at_least=10, notes=notes)
    notes = "queued URLs of 55 characters"
    yield Row(f"{name}, frontier", "bytes/URL", filled.stat().st_size / known, notes=notes)
    notes = "its outcome, its line in the log and its new link"
    yield Row(f"{name}, each fetch adds", "bytes", growth, notes=notes)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Row(f"{name}, memory", "MB", memory / 1e6, notes=f"{memory / known:.1f} bytes/URL")


def _coordinator_round(
    folder: Path, filled: Path, origins: list[str], known: int, fetched: int
) -> tuple[float, float, float]:
    """The pages entered in a second of CPU and of the clock, and the bytes that each added."""
    shutil.rmtree(folder, ignore_errors=True)
    run = next_run(Collection.create(folder), "coordinator")
    run.folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(filled, run.frontier_path)
    # Or the coordinator's first sync would pay for the copy.
    os.sync()
    workers = _StandIns(known // SIMULATED_HOSTS, fetched, run.frontier_path)
    _coordinate(run, [f"{origin}/" for origin in origins], workers)
    require(workers.pages >= fetched, f"Only {workers.pages} pages were entered.")
    growth = run.frontier_path.stat().st_size - filled.stat().st_size + run.log_path.stat().st_size
    return workers.pages / workers.cpu, workers.pages / workers.wall, growth / workers.pages


def _worker_rate(folder: Path, seeds: list[str], pages: int) -> float:
    """What a worker process fetches in a second of its CPU, less what it takes to start."""
    shutil.rmtree(folder, ignore_errors=True)
    seconds = []
    for hops in (0, 100):
        options = ["--no-offsite", "--delay=0", "--workers=1", f"--max-hops={hops}"]
        command = [OURS[0], "-c", _TIMED_PROGRAM, "crawl", *seeds, *options]
        measure(command, folder / str(hops))
        seconds.append(float((folder / str(hops) / "children").read_text()))
    fetched = next((folder / "100").rglob("crawl.log")).read_text().count(" 200 ")
    require(fetched >= HOSTS * pages, f"The worker fetched {fetched} pages, and not {HOSTS * pages}.")
    return HOSTS * (pages - 1) / (seconds[1] - seconds[0])


_TIMED_PROGRAM = """
import atexit, os, pathlib
from heritrix_py.commands.main import main
atexit.register(lambda: pathlib.Path("children").write_text(str(sum(os.times()[2:4]))))
main()
"""


def _fill(path: Path, origins: list[str], count: int) -> None:
    """Queue URLs straight in the frontier, which takes a minute where finding them would take ten."""
    with closing(Frontier(path)) as frontier:
        for origin in origins:
            values = {"origin": origin, "id": frontier.origins.id_of(origin), "count": count}
            frontier.connection.execute(_FILL, values)
            frontier.commit()


def _coordinate(run: Run, seeds: list[str], workers: "_StandIns") -> None:
    profile = load_profile(None, SETTINGS)
    run.save(seeds, "", [])
    assignment = Assignment(profile, frozenset(), run.job, run.name, run.warcs_dir, run.folder)
    with closing(Worker(assignment)) as worker, suppress(_Measured), ExitStack() as stack:
        # As the program does when it starts.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(30_000)
        engine = Engine(run, profile, SteeredScope(profile, seeds), worker, None, cast(RemotePool, workers))
        engine.crawl(lambda _: None)


class _Measured(Exception):
    """Ends the crawl."""


class _StandIns:
    """Workers that answer the oldest quarter of the leases whenever they are asked."""

    def __init__(self, share: int, fetched: int, frontier: Path) -> None:
        self.fault = None
        self.busy = self.pages = 0
        self.cpu = self.wall = 0.0
        self._share, self._fetched = share, fetched
        self._frontier = frontier
        self._committed: set[float] = set()
        self._leases: list[Lease] = []
        self._began = time.process_time(), time.perf_counter()

    @property
    def has_room(self) -> bool:
        return self.busy < 256

    def submit(self, lease: Lease) -> None:
        self.busy += 1
        self._leases.append(lease)

    def results(self, timeout: float) -> list[LeaseResult]:
        if self.pages:
            self.cpu += time.process_time() - self._began[0]
            self.wall += time.perf_counter() - self._began[1]
        if self.pages >= self._fetched and self._has_just_committed():
            raise _Measured
        due, self._leases = self._leases[:64], self._leases[64:]
        self.busy -= len(due)
        report = pickle.dumps(with_shared_links([self._answer(lease) for lease in due]))
        self._began = time.process_time(), time.perf_counter()
        pickle.dumps(due)
        results: list[LeaseResult] = pickle.loads(report)
        return results

    def add_seed_origins(self, origins: object) -> None: ...

    def close(self) -> None: ...

    def _has_just_committed(self) -> bool:
        """The measurement ends at a commit, so that every page counted has been paid for and is on disk."""
        with FrontierView(self._frontier) as view:
            self._committed.add(view.fact("seconds"))
        return len(self._committed) > 1

    def _answer(self, lease: Lease) -> LeaseResult:
        return LeaseResult(lease.id, 1, tuple(self._outcome(lease.origin, task) for task in lease.tasks))

    def _outcome(self, origin: str, task: Task) -> Outcome:
        filename = "coordinator-20260101000000-0a1b2c3d-20260101000000-00000-0a1b2c3d.warc.gz"
        stored = Stored(
            filename, 500_000_000, 500_009_000, 500_010_000, "<urn:uuid:0>", "2026-01-01T00:00:00Z"
        )
        if _PAGE not in task.candidate.url:
            return Outcome(task, 404, time.time(), 0.01, stored)
        self.pages += 1
        page = int(task.candidate.url.rpartition("-")[2].removesuffix(".html"))
        # From further on in the tree, where a page has all its links.
        numbers = [*targets(page + LINKS, self._share)[1:], self._share + page]
        links = tuple((f"{origin}{_PAGE}{number}.html", "L", "a/@href") for number in numbers)
        digest = "sha1:" + "A" * 32
        return Outcome(task, 200, time.time(), 0.01, stored, "text/html", 25_000, digest, outlinks=links)
