from array import array

from indexer.attributes.values import Mask

def mask_of(column: memoryview, chosen: bytes, among: Mask) -> bytes:
    """The versions of `among` whose value in the column has a byte in `chosen` that is not zero."""

def mask_from(versions: array[int], among: Mask) -> bytes:
    """Those of the versions that are in `among`."""

def versions_in(mask: Mask) -> array[int]:
    """The IDs in a mask, ascending."""

def count_values(column: memoryview, values: int, among: Mask) -> array[int]:
    """For each of the first `values` values, how many versions of `among` have it."""
