from collections.abc import Iterable
from pathlib import Path

class SegmentBuilder:
    """Inverts versions in memory, and writes them as one segment."""

    def add(
        self,
        version: int,
        text: str,
        title: str = "",
        url: str = "",
        headings: Iterable[tuple[int, int]] = (),
        peripheral: Iterable[tuple[int, int]] = (),
    ) -> None:
        """Add a version, once, in any order of IDs (below 2**32). Spans are character offsets in `text`.

        `url` is tokenised as given, so decode its escapes and drop its scheme first.
        """

    def __len__(self) -> int: ...
    @property
    def memory(self) -> int:
        """About how many bytes are needed at the peak, which is during `write`."""

    def write(self, path: Path) -> None:
        """Write and sync the segment. The file appears under its name only when it is whole."""
