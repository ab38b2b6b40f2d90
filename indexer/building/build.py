"""Bring the text index up to date with the capture index.

Every commit is a whole index, and records how far the capture index has been followed. A build that is killed
loses only the round that it was in.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import starmap

from heritrix_py.archive.blocks import BlockList, read_blocks
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.renderings import is_rendering, renderings_of
from heritrix_py.extract.documents import has_text
from heritrix_py.web.media import is_html
from heritrix_py.workers import Workers
from indexer.building.report import IndexReport, Progress
from indexer.building.reporter import Reporter
from indexer.building.rounds import Round
from indexer.building.segmenting import Merge
from indexer.building.selection import Sighting, completed_by, may_be_document
from indexer.building.tiers import due_merges
from indexer.links.gathering import run_here
from indexer.links.inverting import invert_links
from indexer.links.sheets import ReadLinks, Sheet
from indexer.links.values import LinkFiles, LinkSource
from indexer.store.catalog_writer import CatalogWriter

_SMALL_JOB_BYTES = 1 << 20
_FEW_LINK_TASKS = 2
_NO_ORIGINAL = "it is a revisit whose original is not in the collection"


class Build:
    """One pass over what was removed and added, and then the links."""

    def __init__(
        self,
        collection: Collection,
        captures: CaptureIndex,
        catalog: CatalogWriter,
        pool: Workers,
        report: IndexReport,
        seconds_per_document: float,
        main_only: bool,
        tell: Callable[[Progress], None],
    ) -> None:
        self._collection = collection
        self._captures = captures
        self._catalog = catalog
        self._pool = pool
        self._report = report
        self._tell = tell
        self._reporter = Reporter(report, BlockList(read_blocks(collection)))
        self._new_round = partial(
            Round, collection.root, captures, catalog, self._reporter, seconds_per_document, main_only
        )
        self._marker = catalog.folder.parent / "reading-in-process"
        self._done = self._total = 0
        self._pool_is_warm = False

    def run(self) -> None:
        self._follow_removals()
        self._respell_urls()
        self._follow_additions()
        self._catalog.publish()
        self._catalog.commit()
        self._drop_orphans()
        self._invert_links()
        self._report.urls, self._report.versions = self._catalog.counts()
        self._report.segments = len(self._catalog.manifest.segments)

    def _follow_removals(self) -> None:
        if removals := self._captures.removed_after(self._catalog.manifest.last_removal):
            self._report.removed_captures = self._catalog.remove_captures(
                [capture for _, capture in removals]
            )
            self._catalog.manifest = replace(self._catalog.manifest, last_removal=removals[-1][0])

    def _respell_urls(self) -> None:
        """An older index has `http://Example.org:80` apart from `http://example.org/`."""
        if (versions := self._catalog.misspelt_captures()) is None:
            return
        captures = list(filter(None, map(self._captures.get, versions)))
        files = {(self._captures.original_of(capture) or capture).path for capture in captures}
        # Their text is read again, so while a disk is away they stay searchable as they are.
        if all(file.exists() for file in files):
            self._catalog.respell([(capture, versions[capture.id]) for capture in captures])

    def _follow_additions(self) -> None:
        last = self._catalog.manifest.last_capture
        waiting = self._catalog.waiting()
        self._total = len(waiting) + self._captures.count_after(last)
        current, seen = self._new_round(), 0
        for capture in self._pending(waiting, last):
            last, seen = max(last, capture.id), seen + 1
            if sighting := self._sighting_of(capture):
                current.add(sighting)
            if current.is_full(self._pool.count):
                self._finish(current, seen, last)
                current, seen = self._new_round(), 0
        self._finish(current, seen, last)

    def _pending(self, waiting: Sequence[int], last: int) -> Iterator[Capture]:
        for number in waiting:
            reason = self._catalog.take_waiting(number)
            if capture := self._captures.get(number):
                self._reporter.retrying(capture, reason)
                yield capture
        yield from self._captures.after(last)

    def _sighting_of(self, capture: Capture) -> Sighting | None:
        if not may_be_document(capture) or is_rendering(self._captures, capture):
            return None
        # A reader saw what the page's scripts made of it, so that is its text.
        if rendered := renderings_of(self._captures, capture).document:
            return Sighting(capture, rendered)
        if capture.kind != "revisit":
            return Sighting(capture, capture)
        original = self._captures.original_of(capture)
        if original is None:
            self._catalog.wait(capture.id, capture.url, capture.timestamp, _NO_ORIGINAL)
            self._reporter.without_text(capture, _NO_ORIGINAL)
            return None
        return Sighting(capture, original) if may_be_document(completed_by(capture, original)) else None

    def _finish(self, current: Round, seen: int, last: int) -> None:
        def advance(share: float) -> None:
            done = self._done + int(share * seen)
            self._tell(Progress("text", done, max(done, self._total)))

        advance(0)
        with self._workers_for(current) as workers:
            current.index(workers, advance)
        self._reporter.end_round()
        self._done += seen
        self._catalog.manifest = replace(self._catalog.manifest, last_capture=last)
        self._catalog.commit()
        while runs := due_merges(self._catalog.manifest.segments):
            self._merge([Merge(self._catalog.folder, run) for run in runs])
            self._catalog.commit()

    @contextmanager
    def _workers_for(self, current: Round) -> Iterator[Workers]:
        """A few pages are read sooner than a process starts, so they are read in this one.

        The marker outlives a build that dies meanwhile, and sends the next one to the workers.
        """
        plain = all(
            is_html(kind) or kind.startswith("text/") for kind in current.media_types() if has_text(kind)
        )
        if current.size > _SMALL_JOB_BYTES or not plain or self._marker.exists():
            self._pool_is_warm = True
            yield self._pool
        else:
            self._marker.touch()
            with Workers(0) as this_process:
                yield this_process
        self._marker.unlink(missing_ok=True)

    def _drop_orphans(self) -> None:
        """Rewrite the segments that hold versions without a capture, so that BM25 forgets them too."""
        orphans = self._catalog.orphans()
        if not orphans:
            return
        merges = []
        for segment in self._catalog.manifest.segments:
            if held := orphans[bisect_left(orphans, segment.first) : bisect_right(orphans, segment.last)]:
                merges.append(Merge(self._catalog.folder, (segment,), frozenset(held)))
        self._merge(merges)
        self._catalog.remove_orphans()
        self._catalog.commit()

    def _invert_links(self) -> None:
        manifest = self._catalog.manifest
        if manifest.linked_at == manifest.state:
            return
        self._tell(Progress("links", 0, 0))
        self._catalog.choose_links()
        sources = starmap(LinkSource, self._catalog.located_versions())
        previous = LinkFiles(*manifest.links) if manifest.links else None
        files = invert_links(
            self._collection,
            self._catalog.folder,
            sources,
            manifest.next_version,
            previous,
            run=self._read_links,
            side_by_side=self._pool.count > 1,
        )
        self._catalog.manifest = replace(manifest, links=files, linked_at=manifest.state)
        self._catalog.commit()

    def _read_links(self, tasks: list[ReadLinks]) -> Iterator[list[Sheet]]:
        """A few tasks are done sooner than a worker starts."""
        is_worth_it = self._pool_is_warm or len(tasks) > _FEW_LINK_TASKS
        return self._pool.run_all(tasks) if is_worth_it else run_here(tasks)

    def _merge(self, merges: list[Merge]) -> None:
        segments = set(self._catalog.manifest.segments)
        small = sum(entry.size for merge in merges for entry in merge.segments) <= 8 * _SMALL_JOB_BYTES
        with Workers(0) as this_process:
            workers = this_process if small else self._pool
            for merge, merged in zip(merges, workers.run_all(merges), strict=True):
                segments = (segments - set(merge.segments)) | ({merged} if merged else set())
        ordered = tuple(sorted(segments, key=lambda segment: segment.first))
        self._catalog.manifest = replace(self._catalog.manifest, segments=ordered)
