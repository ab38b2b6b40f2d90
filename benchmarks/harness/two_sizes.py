"""The same requests and commands for a small collection and a large one, in turns."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.harness import replaying
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, interleave, measure
from benchmarks.harness.trial import require


class Probe(NamedTuple):
    """A request, and some text that a right answer holds."""

    target: str
    expected: str
    status: int = 200
    host: str | None = None


class Sizes(NamedTuple):
    """Two folders that each hold a `collection`. `against` names the small one in the table."""

    small: Path
    large: Path
    against: str
    at_most: float


def compare_requests(
    sizes: Sizes, probes_for: Callable[[Path], Mapping[str, Probe]], rounds: int
) -> Iterator[Row]:
    """Each time is the shortest of the rounds. The first is noted, since it may fill a cache."""
    for_small, for_large = probes_for(sizes.small), probes_for(sizes.large)
    with replaying.ours(sizes.small) as small, replaying.ours(sizes.large) as large:
        for name in for_small:
            sides = (small, for_small[name]), (large, for_large[name])
            times = [[_milliseconds(*side) for side in sides] for _ in range(rounds)]
            theirs, ours = map(min, zip(*times, strict=True))
            notes = f"at first {times[0][1]:,.0f} and {times[0][0]:,.0f} ms"
            yield Row(name, "ms", ours, sizes.against, theirs, at_most=sizes.at_most, notes=notes)
        theirs, ours = (_megabytes(server) for server in (small, large))
        yield Row("serve, memory after these", "MB", ours, sizes.against, theirs, at_most=sizes.at_most)


def compare_command(sizes: Sizes, name: str, arguments: Callable[[Path], Sequence[str]]) -> Row:
    """The CPU time of a whole command, start-up included."""
    sides = {str(folder): partial(measure, [*OURS, *arguments(folder)], folder) for folder in sizes[:2]}
    small, large = interleave(sides, rounds=3).values()
    return Row(name, "s CPU", large.cpu, sizes.against, small.cpu, at_most=sizes.at_most, notes=str(large))


def _milliseconds(server: replaying.Running, probe: Probe) -> float:
    port = urlsplit(server.origin).port
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as link:
        link.connect()
        began = time.perf_counter()
        link.request("GET", probe.target, headers={"Host": f"{probe.host}:{port}"} if probe.host else {})
        response = link.getresponse()
        body = response.read()
        taken = time.perf_counter() - began
    is_right = response.status == probe.status and probe.expected.encode() in body
    require(
        is_right, f'{probe.target} should give "{probe.expected}", but gave {response.status}: {body[:200]!r}'
    )
    return taken * 1e3


def _megabytes(server: replaying.Running) -> float:
    memory = server.process.memory_info()
    return float(memory.rss - memory.shared) / 1e6
