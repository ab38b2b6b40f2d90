import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from indexer.building.batches import Lost, in_shrinking_batches, run_batch
from indexer.building.workers import Workers


@dataclass
class Shout:
    """A task whose items can misbehave as parsers do."""

    items: list

    def run(self, begin_step):
        for step, item in enumerate(self.items):
            begin_step(step, 0.3 if item == "hang" else 60)
            print("a parser's chatter")
            if item == "hang":
                re.match(r"(a+)+b", "a" * 80)
            elif item == "crash":
                os._exit(139)
            elif item == "fail":
                raise OSError(28, "No space left on device")
            elif isinstance(item, Path) and item.exists():
                item.unlink()
                os._exit(137)
        return [str(item).upper() for item in self.items]


def test_a_crashing_or_hanging_document_costs_only_itself():
    with Workers(2) as workers:
        parts = run_batch(workers, Shout, ["a", "crash", "b", "c", "hang", "d"])
    assert [result for _, result in parts] == [
        ["A"],
        Lost("it crashed the process that read it"),
        ["B", "C"],
        Lost("reading it took too long"),
        ["D"],
    ]


def test_a_document_is_not_blamed_for_a_worker_that_died_once(tmp_path):
    once = tmp_path / "die-once"
    once.touch()
    with Workers(1) as workers:
        assert run_batch(workers, Shout, [once]) == [([once], [str(once).upper()])]


def test_batches_shrink_towards_the_end_and_keep_every_item_in_order():
    batches = list(in_shrinking_batches(range(1000), lambda item: 1, workers=2, least=5, most=100))
    assert [item for batch in batches for item in batch] == list(range(1000))
    sizes = [len(batch) for batch in batches]
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[-2]) == (100, 5)


def test_a_task_s_own_error_reaches_the_caller():
    with Workers(1) as workers, pytest.raises(OSError, match="No space"):
        workers.run(Shout(["fail"]))
