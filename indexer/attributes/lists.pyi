from array import array

from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.values import Mask

class VersionLists:
    """For each value, its versions in ascending order. Any thread may use it."""

    def count(self, values: array[int]) -> int:
        """The length of these values' lists together."""

    def between(self, first: int, last: int) -> memoryview:
        """The lists of the values from one to another, end to end."""

    def value_count(self) -> int:
        """How many values have a version."""

def lists_by_value(column: memoryview, values: int, among: Mask) -> VersionLists:
    """The versions of `among` that have each of a column's first `values` values."""

def lists_by_period(log: CaptureLog, span: int) -> VersionLists:
    """The versions that have a capture in each period, which is a moment divided by `span`."""
