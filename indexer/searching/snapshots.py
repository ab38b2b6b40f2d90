"""Open the latest commit of a collection's text index, without what the collection's blocks hide."""

import os
import threading
from array import array
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from heritrix_py.archive.access import AccessPolicy, policy_watch
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.command_lines import command_line
from indexer.attributes.table import Attributes
from indexer.errors import IndexDamaged, NotIndexed
from indexer.links.blocked import VisibleLinks
from indexer.links.reader import Links, open_links
from indexer.links.values import LinkFiles
from indexer.matching.matcher import Matcher
from indexer.searching.visible_terms import VisibleTerms
from indexer.segments.errors import DamagedSegment
from indexer.segments.reader import Segment
from indexer.segments.vocabulary import Dictionary
from indexer.store.attribute_files import shared_attributes
from indexer.store.catalog import Catalog, catalog_errors
from indexer.store.editions import current_edition
from indexer.store.hidden import hidden_captures, withheld_versions
from indexer.store.manifest import Manifest
from indexer.store.packs import PackReader

Answer = TypeVar("Answer")

RETRIES = 5
"""How often a read starts again because it was `Superseded`."""


class Superseded(IndexDamaged):
    """A file was not there, but a build has committed since, and may rightly have deleted it. Read again."""


@dataclass(frozen=True, slots=True)
class Commit:
    """A manifest's mapped files. Threads share it, and the last reference to go unmaps them."""

    folder: Path
    manifest: Manifest
    segments: tuple[Segment, ...]
    attributes: Attributes
    links: Links | None
    """None until the first build ends."""
    priors: "array[float] | None"
    matcher: Matcher
    vocabulary: tuple[Dictionary, ...]
    """The segments, for looking words up: spelling, prefixes and inflections."""
    own_words: Matcher
    """A matcher that knows no anchors."""
    hiding: "Hiding | None" = None
    holders: dict[str, int] = field(default_factory=dict, init=False, compare=False)
    """For the words asked so far: how many versions have them in some form."""
    wholes: dict[Hashable, list[tuple[str, int]]] = field(default_factory=dict, init=False, compare=False)
    """For the trends asked so far: the URLs captured in each period, which a share is of."""


@dataclass(frozen=True, slots=True)
class Hiding:
    """How blocks made a commit from the `whole` one."""

    whole: Commit
    policy: AccessPolicy
    own_words_only: bytes
    """The mask of the versions that may have anchors from hidden pages. Those alone make no match."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One thread's view of one commit."""

    commit: Commit
    catalog: Catalog
    packs: PackReader


class Snapshots:
    """Hands any thread a snapshot of the latest commit."""

    def __init__(self, collection_path: str | os.PathLike[str]) -> None:
        self._name = Path(collection_path)
        self._collection = Collection.open(collection_path)
        self._lock = threading.Lock()
        self._commit: Commit | None = None
        self._visible: Commit | None = None
        self._policies = policy_watch(self._collection)
        self._captures = CaptureIndex(self._collection)
        self._idle: list[tuple[Path, Catalog]] = []

    @contextmanager
    def latest(self) -> Iterator[Snapshot]:
        """Raises NotIndexed if there is nothing to search.

        The commit lacks what is blocked now. The catalog and packs have it, so go by the commit's versions.
        """
        folder = self._current_folder()
        manifest = None
        try:
            with catalog_errors(folder), self._catalog(folder) as catalog, catalog.reading() as manifest:
                if not manifest.segments:
                    raise self._not_indexed(has_run=True)
                with closing(PackReader(folder)) as packs:
                    yield Snapshot(self.visible(self._open(folder, manifest)), catalog, packs)
        except (IndexDamaged, DamagedSegment):
            if self._current_folder() != folder or (manifest and self._manifest_in(folder) != manifest):
                raise Superseded("it keeps changing while it is read") from None
            raise

    def read(self, answer: Callable[[Snapshot], Answer]) -> Answer:
        """What `answer` makes of the latest commit. It is asked again if a build replaces that meanwhile."""
        for _ in range(RETRIES):
            with suppress(Superseded), self.latest() as snapshot:
                return answer(snapshot)
        with self.latest() as snapshot:
            return answer(snapshot)

    def visible(self, commit: Commit) -> Commit:
        """A commit under the blocks that are in force now."""
        whole = commit.hiding.whole if commit.hiding else commit
        if not (policy := self._policies.current()).in_force:
            return whole
        last = self._visible
        if last and last.hiding and last.hiding.whole is whole and last.hiding.policy is policy:
            return last
        last = self._visible = _without(whole, hidden_captures(self._captures, whole.manifest), policy)
        return last

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._commit = self._idle, [], None
            self._visible = None
        self._captures.close()
        for _, catalog in idle:
            catalog.close()

    def _current_folder(self) -> Path:
        edition = current_edition(self._collection.index_dir)
        if edition is None:
            raise self._not_indexed(has_run=False)
        return edition

    def _manifest_in(self, folder: Path) -> Manifest:
        with catalog_errors(folder), self._catalog(folder) as catalog, catalog.reading() as manifest:
            return manifest

    @contextmanager
    def _catalog(self, folder: Path) -> Iterator[Catalog]:
        with self._lock:
            while self._idle and (self._idle[-1][0] != folder or self._idle[-1][1].is_outdated()):
                self._idle.pop()[1].close()
            catalog = self._idle.pop()[1] if self._idle else None
        catalog = catalog or Catalog(folder)
        try:
            yield catalog
        finally:
            with self._lock:
                self._idle.append((folder, catalog))

    def _open(self, folder: Path, manifest: Manifest) -> Commit:
        with self._lock:
            last = self._commit
            if last and last.manifest == manifest and last.folder == folder:
                return last
            opened = {segment.path: segment for segment in last.segments} if last else {}
            paths = [folder / entry.name for entry in manifest.segments]
            segments = tuple(opened.get(path) or Segment(path) for path in paths)
            self._commit, self._visible = _open_commit(folder, manifest, segments), None
            return self._commit

    def _not_indexed(self, has_run: bool) -> NotIndexed:
        root, warcs = self._name, self._collection.warcs_dir
        if not (self._collection.archives or (warcs.is_dir() and any(warcs.iterdir()))):
            return NotIndexed(
                f'The collection at {root} is empty. Run "{command_line("archive", root, "URL")}" to fill it.'
            )
        if has_run:
            return NotIndexed(
                f"The collection at {root} has no searchable text yet."
                f' Run "{command_line("index", root, "--without-text")}" to update it and see why.'
            )
        return NotIndexed(
            f'The collection at {root} has not been indexed yet. Run "{command_line("index", root)}".'
        )


def _open_commit(folder: Path, manifest: Manifest, segments: tuple[Segment, ...]) -> Commit:
    attributes = shared_attributes(folder, manifest)
    links = open_links(folder, LinkFiles(*manifest.links)) if manifest.links else None
    priors = links.priors(manifest.next_version) if links else None
    groups = _groups(attributes, manifest)
    matcher = Matcher(segments, groups=groups, priors=priors, anchors=links.anchors if links else None)
    return Commit(folder, manifest, segments, attributes, links, priors, matcher, segments, Matcher(segments))


def _groups(attributes: Attributes, manifest: Manifest) -> memoryview:
    groups = attributes.groups
    # During a build the segments may be ahead of the attributes. No mask allows the versions in between.
    if missing := manifest.next_version - len(groups):
        groups = memoryview(groups.tobytes() + bytes(4 * missing)).cast("I")
    return groups


def _without(whole: Commit, hidden: frozenset[int], policy: AccessPolicy) -> Commit:
    attributes = whole.attributes.without(hidden)
    captured = attributes.captured
    links = VisibleLinks(whole.links, captured, policy) if whole.links else None
    vocabulary = tuple(VisibleTerms(segment, captured) for segment in whole.segments)
    matcher = Matcher(
        whole.segments,
        groups=_groups(attributes, whole.manifest),
        priors=whole.priors,
        anchors=links.anchors if links else None,
        counted=captured,
    )
    is_clean = whole.manifest.is_ranked_without(withheld_versions(whole.attributes.captured, captured))
    hiding = Hiding(whole, policy, links.named_by_hidden() if links and not is_clean else b"")
    return replace(
        whole, attributes=attributes, links=links, matcher=matcher, vocabulary=vocabulary, hiding=hiding
    )
