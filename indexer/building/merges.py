"""The merges that are under way. The manifest keeps their segments until they are finished."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

from indexer.building.segmenting import Merge
from indexer.building.staff import Staff
from indexer.building.tiers import due_merges
from indexer.store.catalog_writer import CatalogWriter
from indexer.store.manifest import SegmentEntry

_FEW_BYTES_TO_MERGE = 8 << 20


class Merges:
    """Each start must be followed by `finish` before the next."""

    def __init__(self, catalog: CatalogWriter, staff: Staff) -> None:
        self._catalog = catalog
        self._staff = staff
        self._running: Iterator[tuple[Merge, SegmentEntry | None]] = iter(())

    def start_due(self) -> bool:
        """Returns whether the tiers call for any."""
        runs = due_merges(self._catalog.manifest.segments)
        self._start([Merge(self._catalog.folder, run) for run in runs])
        return bool(runs)

    def start_dropping(self, versions: list[int]) -> None:
        """Rewrite the segments that hold any of these versions, which ascend, without them."""
        merges = []
        for segment in self._catalog.manifest.segments:
            if held := versions[bisect_left(versions, segment.first) : bisect_right(versions, segment.last)]:
                merges.append(Merge(self._catalog.folder, (segment,), frozenset(held)))
        self._start(merges)

    def finish(self) -> None:
        """Wait for the merges, and put their segments into the manifest, for the next commit."""
        segments = set(self._catalog.manifest.segments)
        for merge, merged in self._running:
            segments = (segments - set(merge.segments)) | ({merged} if merged else set())
        ordered = tuple(sorted(segments, key=lambda segment: segment.first))
        self._catalog.manifest = replace(self._catalog.manifest, segments=ordered)

    def _start(self, merges: list[Merge]) -> None:
        size = sum(entry.size for merge in merges for entry in merge.segments)
        results = self._staff.run_all(merges, is_small=size <= _FEW_BYTES_TO_MERGE)
        self._running = zip(merges, results, strict=True)
