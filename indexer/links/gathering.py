"""Put every version's links into the new link file, reading the packs only where something changed."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from indexer.links.container import Sections, SectionWriter
from indexer.links.scratch import Scratch, Spool
from indexer.links.sheets import PARTS, ReadLinks, Sheet
from indexer.links.values import LinkSource
from indexer.store.packs import TextLocation

RunTasks = Callable[[list[ReadLinks]], Iterable[list[Sheet]]]
"""Gives the tasks' results in order. It may begin them before the results are asked for."""

_VERSIONS_IN_A_GROUP = 1024
_TASKS_AT_ONCE = 32


def run_here(tasks: list[ReadLinks]) -> Iterator[list[Sheet]]:
    return (task.run(lambda step, seconds: None) for task in tasks)


class Group(NamedTuple):
    """Neighbouring versions, which one task reads."""

    digest: str
    """Of their IDs and of where their links are stored. Packs never change, so it stands for the links."""
    place: tuple[int, int]


class Gatherer:
    """`sources` must ascend by version ID. The first tasks begin at once."""

    def __init__(
        self,
        folder: Path,
        sources: Iterable[LinkSource],
        old: Sections | None,
        scratch: Scratch,
        run: RunTasks,
    ) -> None:
        self._folder, self._old, self._scratch, self._run = folder, old, scratch, run
        self._known: dict[str, list[int]] = old.value("groups") if old else {}
        self._spool = Spool(scratch)
        self.groups = list(self._grouped(sources))
        self._unread = [group for group in self.groups if group.digest not in self._known]
        self._first_results = self._begin(0)

    def write(self, file: SectionWriter) -> int:
        """Returns the number of sheets."""
        results, count = self._results(), 0
        numbers: dict[str, list[int]] = {}
        for group in self.groups:
            numbers[group.digest] = []
            for sheet in self._copies(group) if group.digest in self._known else next(results):
                for part, frame in zip(PARTS, sheet, strict=True):
                    file.add_frame(f"{part}/{count}", frame)
                numbers[group.digest].append(count)
                count += 1
        file.add({"groups": numbers, "sheets": count})
        return count

    def _grouped(self, sources: Iterable[LinkSource]) -> Iterator[Group]:
        for _, members in groupby(sources, lambda source: source.version // _VERSIONS_IN_A_GROUP):
            rows = [(version, url, *text) for version, url, text in members]
            digest = sha256(ascii(rows).encode()).hexdigest()[:32]
            yield Group(digest, self._spool.put(None if digest in self._known else rows))

    def _copies(self, group: Group) -> Iterator[Sheet]:
        if self._old:
            for number in self._known[group.digest]:
                yield [self._old.frame(f"{part}/{number}") for part in PARTS]

    def _results(self) -> Iterator[list[Sheet]]:
        yield from self._first_results
        for first in range(_TASKS_AT_ONCE, len(self._unread), _TASKS_AT_ONCE):
            yield from self._begin(first)

    def _begin(self, first: int) -> Iterable[list[Sheet]]:
        tasks = []
        for group in self._unread[first : first + _TASKS_AT_ONCE]:
            rows = self._spool.get(group.place)
            sources = [LinkSource(version, url, TextLocation(*text)) for version, url, *text in rows]
            tasks.append(ReadLinks(self._folder, sources, self._scratch.budget, self._scratch.most_strings))
        return self._run(tasks)
