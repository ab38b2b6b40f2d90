"""500 slow hosts at once: how near the polite ceiling, and whether any request is early."""

import asyncio
from collections.abc import Iterator

from benchmarks.harness.captures import payload_sizes
from benchmarks.harness.results import Row
from benchmarks.harness.slow_hosts import SlowHosts
from benchmarks.harness.timing import OURS, Cost, measure
from benchmarks.harness.trial import Trial, require

HOSTS = 500
LATENCY = 0.2
DELAY = 1.0


def run(trial: Trial) -> Iterator[Row]:
    hosts = SlowHosts(HOSTS, pages=3 if trial.quick else 23, latency=LATENCY)
    cost = asyncio.run(_crawl(hosts, trial))
    expected = HOSTS * len(hosts.paths)
    visits = [visit for host in hosts.visits.values() for visit in host]
    stored = len(payload_sizes(trial.scratch))
    require(
        len(visits) == stored == expected,
        f"Of {expected} URLs, {len(visits)} were requested and {stored} stored.",
    )
    # Each request takes a latency and a delay of its host's time, so the last delay counts too.
    span = max(visit.answered for visit in visits) - min(visit.arrived for visit in visits) + DELAY
    ceiling = HOSTS / (LATENCY + DELAY)
    notes = f"{expected:,} URLs, {cost}"
    yield Row(f"{HOSTS} hosts", "URLs/s", expected / span, "ceiling", ceiling, at_least=0.9, notes=notes)
    yield Row(f"{HOSTS} hosts, early requests", "", hosts.early_requests(DELAY), at_most=0)


async def _crawl(hosts: SlowHosts, trial: Trial) -> Cost:
    async with hosts.serving() as urls:
        (trial.scratch / "seeds.txt").write_text("\n".join(urls))
        options = f"--seeds seeds.txt --no-offsite --delay {DELAY}"
        return await asyncio.to_thread(measure, [*OURS, "crawl", *options.split()], trial.scratch)
