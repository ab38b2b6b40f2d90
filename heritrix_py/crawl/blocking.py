"""The collection's blocks as a running crawl sees them."""

from pathlib import Path

from heritrix_py.archive.blocks import BlockList, blocks_path, read_blocks
from heritrix_py.archive.collection import Collection

RULE_PREFIX = "block:"
"""The rule that leaves a URL out is this and the block's number. Its reason stays out of logs and reports."""


class BlockWatch:
    """One thread calls `refresh` now and then, and any may ask. Test `in_force` first: it costs no call."""

    def __init__(self, collection_root: Path | None) -> None:
        self._collection = Collection.open(collection_root) if collection_root else None
        self._stamp: tuple[int, int] | None = None
        self._blocks = BlockList()
        self.in_force = False
        self.refresh()

    def refresh(self) -> None:
        """Read the blocks again if they have changed. Raises `HeritrixError` if their file is damaged."""
        if self._collection is None:
            return
        try:
            status = blocks_path(self._collection).stat()
            stamp = status.st_size, status.st_mtime_ns
        except FileNotFoundError:
            stamp = None
        if stamp != self._stamp:
            self._blocks = BlockList(read_blocks(self._collection))
            self.in_force = bool(self._blocks.blocks)
            self._stamp = stamp

    def rule_against(self, url: str, digest: str = "") -> str | None:
        """The rule for the block that would hide a capture made now."""
        block = self._blocks.covering_url(url, digest=digest)
        return f"{RULE_PREFIX}{block.number}" if block else None
