"""Temporary files, for what grows with the number of links. They have no names, so a kill leaves none."""

import marshal
import mmap
import tempfile
from array import array
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import accumulate, islice
from pathlib import Path
from typing import IO, Any

from indexer.links.sorting import Sorter

BUDGET = 1 << 19
"""How many links a sort holds in memory. The other limits follow from it."""


class Scratch(ExitStack):
    """Makes temporary files in `folder`, or in the system's, and closes them all."""

    def __init__(self, folder: Path | None = None, budget: int = BUDGET) -> None:
        super().__init__()
        self.folder = folder
        self.budget = budget
        self.most_strings = max(budget // 16, 1)

    def file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(dir=self.folder))

    def sorter(self) -> Sorter:
        return Sorter(self.file(), self.budget)


def mapped(file: IO[bytes]) -> memoryview:
    """What has been written to a file. The system reads it in, and may drop it again, a page at a time."""
    file.flush()
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b"")


class Spool:
    """Plain values, set aside in a file."""

    def __init__(self, scratch: Scratch) -> None:
        self._file = scratch.file()
        self._size = 0

    def put(self, value: Any) -> tuple[int, int]:
        """Returns the value's place."""
        self._file.seek(start := self._size)
        self._size += self._file.write(marshal.dumps(value, 2))
        return start, self._size - start

    def get(self, place: tuple[int, int]) -> Any:
        self._file.seek(place[0])
        return marshal.loads(self._file.read(place[1]))


class Strings:
    """A list of strings in files. Add them all before reading any."""

    def __init__(self, scratch: Scratch) -> None:
        self._files = scratch.file(), scratch.file()
        self._files[1].write(array("Q", [0]))
        self._views: tuple[memoryview, memoryview] | None = None
        self.count = 0

    def extend(self, strings: Iterable[str]) -> None:
        data, ends = self._files
        encoded = list(map(str.encode, strings))
        ends.write(array("Q", islice(accumulate(map(len, encoded), initial=data.tell()), 1, None)))
        data.write(b"".join(encoded))
        self.count += len(encoded)

    def __getitem__(self, number: int) -> str:
        if self._views is None:
            self._views = mapped(self._files[0]), mapped(self._files[1]).cast("Q")
        data, ends = self._views
        return str(data[ends[number] : ends[number + 1]], "utf-8")
