"""Follow the captures that were added, a round at a time.

While the workers read one round, the coordinator commits the one before and chooses the one after. A round is
chosen by what the catalog knows of its URLs, so it waits for the one before if they share a URL.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.renderings import is_rendering, renderings_of
from indexer.building.merges import Merges
from indexer.building.report import Progress
from indexer.building.rounds import Round
from indexer.building.selection import Chosen, completed_by, may_be_document
from indexer.building.staff import Staff
from indexer.store.catalog_writer import CatalogWriter


class Additions:
    """`new_round` is given the last capture that the rounds before it have followed."""

    def __init__(
        self,
        captures: CaptureIndex,
        catalog: CatalogWriter,
        staff: Staff,
        merges: Merges,
        new_round: Callable[[int], Round],
        tell: Callable[[Progress], None],
    ) -> None:
        self._captures = captures
        self._catalog = catalog
        self._staff = staff
        self._merges = merges
        self._new_round = new_round
        self._tell = tell
        self._choosing = new_round(catalog.manifest.last_capture)
        self._reading: Round | None = None
        self._done = self._total = 0

    def follow(self) -> None:
        last, waiting = self._catalog.manifest.last_capture, self._catalog.waiting()
        self._total = len(waiting) + self._captures.count_after(last)
        self._show(0)
        for capture in self._pending(waiting, last):
            if chosen := self._chosen_from(capture):
                if self._reading and self._reading.reads(chosen.url):
                    self._finish_reading()
                self._choosing.add(chosen)
            self._choosing.pass_by(capture)
            if self._choosing.is_full(self._staff.pool.count):
                self._move_on()
        self._move_on()
        self._finish_reading()

    def _pending(self, waiting: Sequence[int], last: int) -> Iterator[Capture]:
        for number in waiting:
            self._choosing.retry(number)
            if capture := self._captures.get(number):
                yield capture
        yield from self._captures.after(last)

    def _chosen_from(self, capture: Capture) -> Chosen | None:
        if not may_be_document(capture) or is_rendering(self._captures, capture):
            return None
        # A reader saw what the page's scripts made of it, so that is its text.
        if rendered := renderings_of(self._captures, capture).document:
            return Chosen.of(capture, rendered)
        if capture.kind != "revisit":
            return Chosen.of(capture, capture)
        original = self._captures.original_of(capture)
        if original is None:
            self._choosing.add_without_original(capture)
            return None
        return Chosen.of(capture, original) if may_be_document(completed_by(capture, original)) else None

    def _move_on(self) -> None:
        chosen, self._choosing = self._choosing, self._new_round(self._choosing.last_capture)
        self._finish_reading(then=chosen)

    def _finish_reading(self, then: Round | None = None) -> None:
        """Commit the round that is being read. The workers go on to `then` as soon as they are free."""
        read, self._reading = self._reading, then
        if read:
            read.start_inverting(lambda share: self._show(int(share * read.passed)))
        if then:
            then.start_reading(self._staff.for_reading(then.size, then.media_types()))
        if read:
            read.record()
            self._done += read.passed
            self._show(0)
            self._merges.finish()
            self._catalog.manifest = replace(self._catalog.manifest, last_capture=read.last_capture)
            self._catalog.commit()
            self._merges.start_due()

    def _show(self, more: int) -> None:
        self._tell(Progress("text", self._done + more, max(self._done + more, self._total)))
