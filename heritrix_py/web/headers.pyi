from collections.abc import Iterable, Iterator
from typing import overload

class Headers:
    """Fields in their order and spelling, looked up without regard to the case of ASCII letters.

    The characters of an HTTP field stand for its bytes (Latin-1), so nothing is lost in parsing.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None: ...
    @overload
    def get(self, name: str) -> str | None: ...
    @overload
    def get(self, name: str, default: str) -> str:
        """The first value of a field."""

    def get_all(self, name: str) -> list[str]: ...
    def tokens(self, name: str) -> list[str]:
        """The lower-case items of a comma-separated field, over all its lines."""

    def __contains__(self, name: str) -> bool: ...
    def __iter__(self) -> Iterator[tuple[str, str]]: ...
    def __len__(self) -> int: ...

def parse_fields(text: str) -> Headers:
    """Read `Name: value` lines up to a blank one. A line that is no field costs only itself."""

def parse_regular_fields(data: bytes, start: int) -> tuple[Headers, int] | None:
    """The fields from `start` to a blank line, and the index past that line.

    None unless every line is `Name: value` in printable ASCII, without spare spaces, and ends in CRLF.
    """
