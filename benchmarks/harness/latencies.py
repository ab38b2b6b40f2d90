"""Times short calls. Peers import this too, so it needs only the standard library."""

import statistics
import time
from collections.abc import Callable, Sequence


def time_calls(calls: Sequence[Callable[[], object]]) -> list[float]:
    """The microseconds that each call takes, after a pass over all of them to warm the caches."""
    for call in calls:
        call()
    times = []
    for call in calls:
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1e6)
    return times


def median_and_p95(rounds: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Over the calls, taking each call's median of the rounds: that drops what other programs cost it."""
    times = [statistics.median(samples) for samples in zip(*rounds, strict=True)]
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]
