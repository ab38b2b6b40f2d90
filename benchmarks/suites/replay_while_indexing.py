"""A minute of replay, look-ups and searches while `index` adds to the collection. None may fail."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import corpus, replaying
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, measure
from benchmarks.harness.trial import Trial
from heritrix_py.warc.writer import WarcWriter

_PAGES_A_RUN = 500
_SECONDS_A_LOAD = 5


def run(trial: Trial) -> Iterator[Row]:
    folder, seconds = trial.scratch, 10 if trial.quick else 60
    urls = replaying.write_warc(folder / "warcs", 50)
    measure([*OURS, "index", "warcs"], folder)
    paths = [path for of_type in urls.values() for url in of_type for path in _paths(url)]
    loads = []
    with replaying.ours(folder) as server, ThreadPoolExecutor(1) as pool:
        indexing = pool.submit(_index_until, time.monotonic() + seconds, folder)
        # The load lasts until the last run has ended, however slow the machine is.
        while not indexing.done():
            loads.append(replaying.load(server, paths, _SECONDS_A_LOAD, folder))
        runs = indexing.result()
    requests, lasted = sum(load.requests for load in loads), sum(load.seconds for load in loads)
    notes = f"{requests:,} requests in {lasted:.0f} s, during {runs} runs of index"
    yield Row(
        "Failed requests while indexing", "", sum(load.failures for load in loads), at_most=0, notes=notes
    )


def _index_until(deadline: float, folder: Path) -> int:
    runs = 0
    while time.monotonic() < deadline:
        runs += 1
        _add_pages(folder / "warcs", runs)
        measure([*OURS, "index"], folder)
    return runs


def _paths(url: str) -> list[str]:
    views = ["/", "/health", "/search?q=python", "/api/search?q=module+function"]
    web = f"/web/{replaying.TIMESTAMP}"
    return [f"{web}mp_/{url}", f"{web}/{url}", f"/web/timemap/link/{url}", f"/cdx?url={url}", *views]


def _add_pages(warcs: Path, run: int) -> None:
    with WarcWriter(warcs, f"run{run}", [("software", "heritrix-py benchmarks")]) as writer:
        for page in range(_PAGES_A_RUN):
            body = f"<title>Page {page}</title><p>A python module, number {page} of run {run}.".encode()
            writer.append([corpus.html_record(f"http://run{run}.test/{page}", body)])
