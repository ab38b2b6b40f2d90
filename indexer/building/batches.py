"""Share documents out in bounded batches, so that one which kills its worker costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from heritrix_py.workers import RETRIES, Task, WorkerLost, Workers

Item = TypeVar("Item")
Result = TypeVar("Result")


class Lost(NamedTuple):
    """Stands in for the result of a document that its worker did not survive."""

    reason: str


def in_batches(items: Sequence[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Consecutive runs, each ending with the item that takes its size to `most`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_shrinking_batches(
    items: Sequence[Item], size: Callable[[Item], int], workers: int, least: int, most: int
) -> Iterator[list[Item]]:
    """Consecutive runs that get smaller towards the end, so that the workers all finish at about one time."""
    batch: list[Item] = []
    total, left = 0, sum(map(size, items))
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= max(least, min(most, left // (3 * max(workers, 1)))):
            yield batch
            batch, total, left = [], 0, left - total
    if batch:
        yield batch


def run_batches(
    workers: Workers, make_task: Callable[[list[Item]], Task[Result]], batches: Iterable[list[Item]]
) -> Iterator[tuple[list[Item], Result | Lost]]:
    """Start `run_batch` on each, and give all their parts in order."""
    return chain.from_iterable(workers.map(partial(run_batch, workers, make_task), batches))


def run_batch(
    workers: Workers, make_task: Callable[[list[Item]], Task[Result]], batch: list[Item]
) -> list[tuple[list[Item], Result | Lost]]:
    """Run a task whose steps are the items, and return the batch's parts in order, each with its result.

    When a worker dies, the batch is cut around the item that it had begun. The item is given up only if it
    ends a worker again on its own, for a worker can also be killed, or be suspended until its time is up.
    """
    done: list[tuple[list[Item], Result | Lost]] = []
    # The parts still to run, last first, each with whether it is a suspect.
    pending = [(batch, False)]
    retries = RETRIES
    while pending:
        items, is_suspect = pending.pop()
        try:
            done.append((items, workers.run(make_task(items))))
        except WorkerLost as lost:
            step = lost.step
            if step is None or step >= len(items):
                if not retries:
                    raise
                retries -= 1
                pending.append((items, is_suspect))
            elif is_suspect:
                done.append((items, Lost(lost.reason)))
            else:
                parts = [(items[step + 1 :], False), ([items[step]], True), (items[:step], False)]
                pending += [part for part in parts if part[0]]
    return done
