from array import array

class CaptureLog:
    """Each version's captures: `data` from `starts[version]` (type "Q") to the next start."""

    def __init__(self, starts: memoryview, data: memoryview) -> None: ...
    def of(self, version: int) -> list[tuple[int, int]]:
        """A version's captures as (moment, ID), earliest first."""

    def captured(self) -> bytes:
        """The mask of the versions that have a capture."""

    def excerpt(self, versions: array[int], kept: array[int]) -> CaptureLog:
        """Of some versions' captures, those with the IDs `kept`. Both ascend. It is only for look-ups."""

    def size(self) -> int:
        """How many captures there are."""

    def depending_on(self, captures: array[int]) -> list[tuple[int, int, int]]:
        """(version, moment, ID) of the captures with these ascending IDs, and of their revisits."""

    def rewritten(self, count: int, added: array[int], dropped: array[int]) -> tuple[bytes, bytes]:
        """The starts and data of `count` versions, less the ascending IDs `dropped`, and with `added`.

        That holds version, moment, ID and holder's ID for each capture, in order of version and moment.
        """
