"""Bring the text index up to date with the capture index.

Every commit is a whole index, and records how far the capture index has been followed. A build that is killed
loses only what came after the last.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import starmap

from heritrix_py.archive.access import policy_watch
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.workers import Workers
from indexer.building.additions import Additions
from indexer.building.merges import Merges
from indexer.building.report import IndexReport, Progress
from indexer.building.reporter import Reporter
from indexer.building.rounds import Round
from indexer.building.staff import Staff
from indexer.links.inverting import invert_links, is_usable
from indexer.links.sheets import ReadLinks, Sheet
from indexer.links.values import LinkFiles, LinkSource
from indexer.store.catalog_writer import CatalogWriter
from indexer.store.hidden import hidden_captures, withheld_versions
from indexer.store.manifest import mark_of

_FEW_LINK_TASKS = 2
_JUDGED_AGAIN = "a later file says more about it"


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
        self._report = report
        self._tell = tell
        self._staff = Staff(pool, catalog.folder.parent)
        self._merges = Merges(catalog, self._staff)
        reporter = Reporter(report, policy_watch(collection).current())
        self._new_round = partial(
            Round, collection.root, captures, catalog, reporter, seconds_per_document, main_only
        )

    def run(self) -> None:
        self._follow_removals()
        self._respell_urls()
        Additions(
            self._captures, self._catalog, self._staff, self._merges, self._new_round, self._tell
        ).follow()
        self._staff.done_reading()
        self._catalog.publish()
        self._catalog.commit()
        self._drop_orphans()
        # The last round's merges go on meanwhile.
        self._invert_links()
        self._finish_merges()
        while self._merges.start_due():
            self._finish_merges()
        self._report.urls, self._report.versions = self._catalog.totals.urls, self._catalog.totals.versions
        self._report.segments = len(self._catalog.manifest.segments)

    def _follow_removals(self) -> None:
        if removals := self._captures.removed_after(self._catalog.manifest.last_removal):
            removed = sorted({capture for _, capture in removals})
            self._report.removed_captures = self._catalog.remove_captures(removed)
            for capture in filter(None, map(self._captures.get, removed)):
                if capture.id <= self._catalog.manifest.last_capture:
                    self._catalog.wait(capture.id, capture.url, capture.timestamp, _JUDGED_AGAIN)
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

    def _drop_orphans(self) -> None:
        """Rewrite the segments that hold versions without a capture, so that BM25 forgets them too."""
        orphans = self._catalog.orphans()
        if not orphans:
            return
        self._finish_merges()
        self._merges.start_dropping(orphans)
        self._merges.finish()
        self._catalog.remove_orphans()
        self._catalog.commit()

    def _invert_links(self) -> None:
        manifest = self._catalog.manifest
        previous = LinkFiles(*manifest.links) if manifest.links else None
        withheld = self._withheld_versions()
        if manifest.is_ranked_without(withheld) and (
            not previous or is_usable(self._catalog.folder, previous)
        ):
            return
        self._tell(Progress("links", 0, 0))
        self._catalog.choose_links()
        sources = starmap(LinkSource, self._catalog.located_versions())
        files = invert_links(
            self._collection,
            self._catalog.folder,
            sources,
            manifest.next_version,
            previous,
            withheld=withheld,
            run=self._read_links,
            side_by_side=self._staff.pool.count > 1,
        )
        self._catalog.manifest = replace(manifest, links=files, linked_at=manifest.state + mark_of(withheld))
        self._catalog.commit()

    def _withheld_versions(self) -> bytes:
        with closing(CaptureIndex(self._collection)) as shown:
            hidden = hidden_captures(shown, self._catalog.manifest)
        attributes = self._catalog.attributes
        return withheld_versions(attributes.captured, attributes.without(hidden).captured) if hidden else b""

    def _read_links(self, tasks: list[ReadLinks]) -> Iterator[list[Sheet]]:
        return self._staff.run_all(tasks, is_small=len(tasks) <= _FEW_LINK_TASKS)

    def _finish_merges(self) -> None:
        self._merges.finish()
        self._catalog.commit()
