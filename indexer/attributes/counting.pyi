from array import array
from collections.abc import Callable

from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.columns import Columns

class Tally:
    """The hits made by those of some ascending versions that have a capture from moment `first` to `last`."""

    def __init__(
        self, columns: Columns, log: CaptureLog, versions: array[int], first: int, last: int, fold: bool
    ) -> None: ...
    @property
    def total(self) -> int: ...
    @property
    def url_total(self) -> int: ...
    def choose(self, priors: array[float] | memoryview | None) -> array[int]:
        """The versions that may show a hit, ascending."""

    def copies_of(self, version: int) -> list[int]:
        """A version of each other URL in this version's hit."""

    def by_date(self, limit: int, newest: bool) -> list[tuple[int, int]]:
        """(version, moment) of the first hits."""

    def by_value(
        self, column: memoryview, covers: Callable[[int], tuple[int, ...]] | None = None
    ) -> list[tuple[int, int]]:
        """(value, hits). With `covers`, a version counts for each value that this gives for its own."""

    def by_period(self, span: int) -> list[tuple[int, int]]:
        """(moment divided by `span`, hits), ascending."""
