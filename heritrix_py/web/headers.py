"""The named fields of an HTTP message or a WARC record."""

from collections.abc import Iterable, Iterator
from typing import overload


class Headers:
    """Fields in their order and spelling, looked up without regard to case.

    The characters of an HTTP field stand for its bytes (Latin-1), so nothing is lost in parsing.
    """

    __slots__ = ("_first", "_pairs")

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._pairs = tuple(pairs)
        self._first = {name.lower(): value for name, value in reversed(self._pairs)}

    @overload
    def get(self, name: str) -> str | None: ...
    @overload
    def get(self, name: str, default: str) -> str: ...
    def get(self, name: str, default: str | None = None) -> str | None:
        """The first value of a field."""
        return self._first.get(name.lower(), default)

    def get_all(self, name: str) -> list[str]:
        name = name.lower()
        if name not in self._first:
            return []
        return [value for field, value in self._pairs if field.lower() == name]

    def tokens(self, name: str) -> list[str]:
        """The lower-case items of a comma-separated field, over all its lines."""
        if name.lower() not in self._first:
            return []
        items = (item.strip() for value in self.get_all(name) for item in value.lower().split(","))
        return [item for item in items if item]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._first

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Headers) and self._pairs == other._pairs

    def __hash__(self) -> int:
        return hash(self._pairs)

    def __repr__(self) -> str:
        return f"Headers({list(self._pairs)!r})"
