"""Long lists of numbers in a link file, in blocks, so that a look-up reads only one."""

from array import array
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, count, islice, takewhile
from typing import Generic, TypeVar

from indexer.links.container import Frames, SectionWriter

Number = TypeVar("Number", int, float)

_NUMBERS_IN_A_BLOCK = 1 << 14


def write_column(file: SectionWriter, name: str, kind: str, numbers: Iterable[Number]) -> None:
    rest = iter(numbers)
    for block in count():
        if not (part := array(kind, islice(rest, _NUMBERS_IN_A_BLOCK))):
            break
        file.add({f"{name}/{block}": part})


class Column(Generic[Number]):
    """Keeps the blocks that it has read. Before format 4 a column is one block. Any thread may use it."""

    def __init__(self, sections: Frames, name: str, kind: str) -> None:
        self._sections, self._name = sections, name
        self._is_one_block = not sections.has_rank_blocks
        self._read = cache(lambda section: sections.numbers(section, kind))

    def __getitem__(self, place: int) -> Number:
        block, within = divmod(place, _NUMBERS_IN_A_BLOCK)
        number: Number = (
            self._read(self._name)[place]
            if self._is_one_block
            else self._read(f"{self._name}/{block}")[within]
        )
        return number

    def __iter__(self) -> Iterator[Number]:
        names = [self._name] if self._is_one_block else block_names(self._sections, self._name)
        return chain.from_iterable(map(self._read, names))


def block_names(sections: Frames, name: str) -> Iterator[str]:
    """The sections of a list that is stored in blocks."""
    return takewhile(sections.__contains__, (f"{name}/{block}" for block in count()))
