from array import array
from collections.abc import Sequence

from indexer.attributes.capture_log import CaptureLog
from indexer.attributes.lists import VersionLists
from indexer.attributes.values import Mask

class Selection:
    """A set of version IDs, for one query on one thread."""

    @property
    def size(self) -> int:
        """It holds no more versions than this."""

    @property
    def refusals(self) -> int:
        """How often the matcher has offered it a version in vain."""

    def __contains__(self, version: int) -> bool: ...
    def sift(self, versions: array[int], held: bool = True) -> array[int]:
        """Those of the versions that it holds; or those that it doesn't."""

    def candidates(self) -> Sequence[int]:
        """Ascending IDs, among which are all that it holds."""

class Listed(Selection):
    """Some IDs, which must ascend."""

    def __init__(self, versions: array[int]) -> None: ...

class Marked(Selection):
    """The versions whose byte is not zero. For a mask that outlives the query, as making one costs a pass."""

    def __init__(self, mask: Mask) -> None: ...

class WithValue(Selection):
    """The versions that have one of some ascending values in a column. It may omit those not in `lists`."""

    def __init__(self, column: memoryview, values: array[int], lists: VersionLists) -> None: ...

class During(Selection):
    """The versions with a capture from one moment to another. They are all in `nearby`, in any order."""

    def __init__(self, log: CaptureLog, first: int, last: int, nearby: memoryview) -> None: ...
