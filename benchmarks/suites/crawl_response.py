"""A 2 GB response: resident memory, and speed beside a response a tenth as large."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.captures import payload_sizes
from benchmarks.harness.results import Row
from benchmarks.harness.servers import nginx
from benchmarks.harness.supplies import site
from benchmarks.harness.timing import OURS, Cost, measure
from benchmarks.harness.trial import Trial, require

MB = 1_000_000


def run(trial: Trial) -> Iterator[Row]:
    large = 200 if trial.quick else 2000
    small = large // 10
    # Real text, because zeros would cost nothing to compress.
    pages = sorted(site("postgresql-doc-15").glob("*.html"))[:300]
    # With a binary start it is not taken for a page, whose links would be sought in the first 64 MB only.
    block = (bytes(1024) + b"".join(page.read_bytes() for page in pages))[:MB]
    root = trial.scratch / "site"
    root.mkdir()
    with nginx(root, trial.scratch) as url:
        # The first crawl warms the caches, and the second is the start-up time to leave out.
        costs = {size: _download(url, root, block, size) for size in (1, 0, small, large)}
    rates = {size: size / (costs[size].wall - costs[0].wall) for size in (small, large)}
    require(min(rates.values()) > 0, "Start-up time varied more than a download took. Use a quieter machine.")
    name = f"{large:,} MB response"
    yield Row(name, "MB/s", rates[large], f"{small} MB", rates[small], at_least=0.8)
    yield Row(f"{name}, memory", "MB", costs[large].memory, at_most=300, notes=str(costs[large]))


def _download(site_url: str, root: Path, block: bytes, megabytes: int) -> Cost:
    with (root / "file.bin").open("wb") as file:
        file.writelines([block] * megabytes)
    url, folder = site_url + "file.bin", root.parent / "crawl"
    cost = measure([*OURS, "crawl", url, "--no-offsite", "--delay=0"], folder)
    stored = payload_sizes(folder).get(url)
    require(stored == megabytes * MB, f"{stored} bytes of a {megabytes} MB response were stored.")
    shutil.rmtree(folder)
    return cost
