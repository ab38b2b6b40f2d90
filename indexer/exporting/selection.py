"""Which captures an export takes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple, Self, TypeVar

from heritrix_py.archive.access import WITHHELD
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.command_lines import command_line
from heritrix_py.crawl.redaction import Redactor
from indexer.errors import IndexDamaged, NotIndexed
from indexer.exporting.chosen import Chosen, Group
from indexer.exporting.formats import Holds
from indexer.exporting.note import Note, Request
from indexer.exporting.requisites import take_requisites
from indexer.searching.matching import Matching
from indexer.searching.searcher import Searcher
from indexer.searching.snapshots import Snapshot
from indexer.store.packs import StoredText

Item = TypeVar("Item")

NO_ORIGINAL = "it is a revisit whose original is in none of the files"

_NOT_AVAILABLE = "not available from the capture index"


class SelectedText(NamedTuple):
    """A capture, the one that holds its payload, the group that it stands for, and its text."""

    capture: Capture
    original: Capture
    group: Group
    stored: StoredText


class Selection:
    """The captures that a request asks for, and the note that goes with them.

    Making one raises QueryError or NotIndexed, so those come before any output. One thread at a time may
    use it. Every capture is looked up in `index`: what that withholds is counted, and not named.
    """

    def __init__(self, collection: Collection, request: Request, holds: Holds) -> None:
        self.collection = collection
        self.request = request
        self.progress: Callable[[int, int], None] | None = None
        """If set, it is told how many captures have been given, and of how many."""
        self._snapshot: Snapshot | None = None
        self.takes_all = holds == "records" and request.query is None and request.by == "capture"
        with ExitStack() as stack:
            self.index = stack.enter_context(closing(CaptureIndex(collection)))
            self.redactor = Redactor(self.index)
            self.note = stack.enter_context(closing(Note(request, self.redactor.text)))
            self._chosen = stack.enter_context(closing(Chosen()))
            if holds == "text" or request.query is not None:
                searcher = stack.enter_context(Searcher(collection.root))
                self._snapshot, versions = stack.enter_context(
                    searcher.all_matches(request.query, request.any_word)
                )
                self._offer_versions(self._snapshot, versions)
            elif not self.takes_all:
                self._offer_records()
            self._finish_choosing(holds)
            self.note.withheld = len(self.index.blocked_ids())
            self._resources = stack.pop_all()

    def captures(self) -> Iterator[Capture]:
        """For records: each selected capture once, in the order of the capture index.

        A query's results include the pages' requisites. What the records themselves refer to (the
        originals of revisits, robots.txt) is for the writer to add, through `index`.
        """
        if self.takes_all:
            return self._exportable(self._counted(self.index.after(0), self.index.count_after(0)))
        taken = filter(None, map(self.index.get, self._chosen.taken()))
        return self._exportable(self._counted(taken, self._chosen.count_taken()))

    def may_copy(self, capture: Capture) -> bool:
        """Whether a capture's record may leave the collection. A redirect's record names its target."""
        return capture.redirect != WITHHELD and self.index.get(capture.id) is not None

    def texts(self) -> Iterator[SelectedText]:
        """For text: each selected document, in the order of the capture index."""
        for group in self._counted(self._chosen.groups(), self._chosen.counts()[0]):
            assert self._snapshot is not None
            assert group.version is not None
            entry = self._snapshot.catalog.version(group.version)
            if entry is None:
                raise IndexDamaged(f"version {group.version} is not in its catalog")
            capture = self.index.get(group.capture_id)
            if capture and (original := self.index.original_of(capture)):
                yield SelectedText(capture, original, group, self._snapshot.packs.open(entry.text))
            elif capture:
                self.note.leave_out(capture, NO_ORIGINAL)
            else:
                self.note.passed_over[_NOT_AVAILABLE] += group.captures

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exportable(self, captures: Iterator[Capture]) -> Iterator[Capture]:
        for capture in captures:
            if capture.redirect == WITHHELD:
                self.note.withheld += 1
            else:
                yield capture

    def _offer_versions(self, snapshot: Snapshot, versions: Matching) -> None:
        manifest, update = snapshot.commit.manifest, command_line("index", self.collection.root)
        if manifest.capture_index != self.index.identity:
            raise NotIndexed(f'The text index is older than the capture index. Run "{update}".')
        if newer := self.index.count_after(manifest.last_capture):
            self.note.remarks.append(f"Captures that are not in the text index yet were not read: {newer:,}.")
        for version in versions:
            for capture in map(self.index.get, versions.captures_of(version)):
                if capture is None:
                    self.note.passed_over[_NOT_AVAILABLE] += 1
                else:
                    self._chosen.offer(self._group_of(capture, str(version)), capture, version)

    def _offer_records(self) -> None:
        for capture in self.index.after(0):
            # Answers to POSTs to one URL are different things, and not states of one thing.
            if capture.method != "GET":
                self._chosen.offer(str(capture.id), capture)
                continue
            holder = self.index.original_of(capture) or capture
            payload = holder.digest if holder.digest and not holder.truncated else holder.id
            version = f"{holder.status} {payload} {capture.redirect} {capture.url}"
            self._chosen.offer(self._group_of(capture, version), capture)

    def _group_of(self, capture: Capture, version: str) -> str:
        return {"url": capture.url, "version": version, "capture": str(capture.id)}[self.request.by]

    def _finish_choosing(self, holds: Holds) -> None:
        groups, offered = self._chosen.counts()
        if offered > groups:
            unit = "URL" if self.request.by == "url" else "version"
            self.note.passed_over[f"earlier captures of the same {unit}"] = offered - groups
        if holds == "records":
            self._chosen.take_groups()
            if self.request.query is not None:
                take_requisites(self.index, self._chosen, self.note)
        elif self._snapshot and self.request.query is None:
            self._note_textless(self._snapshot, offered)
        if self._snapshot and self.request.query is not None:
            waiting = (each for each in self._snapshot.catalog.without_text() if each.is_unread)
            if unread := sum(self.index.get(each.id) is not None for each in waiting):
                self.note.losses.append(
                    f"Captures whose text could not be read were not searched: {unread:,}."
                )

    def _note_textless(self, snapshot: Snapshot, with_text: int) -> None:
        for textless in snapshot.catalog.without_text():
            if capture := self.index.get(textless.id):
                self.note.leave_out(capture, textless.reason, textless.is_unread)
        read = self.index.count_after(0) - self.index.count_after(snapshot.commit.manifest.last_capture)
        if (others := read - with_text - self.note.left_out) > 0:
            self.note.passed_over["not documents (images, styles, scripts, redirects, errors)"] = others

    def _counted(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        for done, item in enumerate(items):
            if self.progress:
                self.progress(done, total)
            yield item
