from collections.abc import Iterator
from typing import IO

class Sorter:
    """Takes triples of numbers below 2**32, and then gives them once: ascending, and without repeats.

    It holds `capacity` of them at 24 bytes each, and keeps the rest in `file`, which must start empty.
    """

    def __init__(self, file: IO[bytes], capacity: int) -> None: ...
    def add(self, first: int, second: int, third: int) -> None: ...
    def __iter__(self) -> Iterator[tuple[int, int, int]]: ...
