"""Which of a text index's captures the collection's blocks hide. The index holds them, blocked or not."""

from heritrix_py.archive.captures import CaptureIndex
from indexer.errors import NotIndexed
from indexer.store.manifest import Manifest


def hidden_captures(captures: CaptureIndex, manifest: Manifest) -> frozenset[int]:
    """Their IDs. What can't be checked against the blocks is not shown either."""
    if not captures.policy.in_force:
        return frozenset()
    if captures.identity != manifest.capture_index:
        raise NotIndexed(
            "The text index is older than the capture index, so the collection's blocks can't be applied"
            ' to it. Run "heritrix-py index".'
        )
    # In this order, a capture that goes away meanwhile is in one of the two.
    blocked = captures.blocked_ids()
    return blocked.union(capture for _, capture in captures.removed_after(manifest.last_removal))


def withheld_versions(whole: bytes, shown: bytes) -> bytes:
    """From two masks of the versions that have a capture: those that have only hidden ones."""
    return (int.from_bytes(whole) ^ int.from_bytes(shown)).to_bytes(len(whole))
