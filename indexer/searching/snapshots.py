"""Open the latest commit of a collection's text index."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from heritrix_py.archive.collection import Collection
from indexer.command_lines import command_line
from indexer.errors import IndexDamaged, NotIndexed
from indexer.matching.matcher import Matcher
from indexer.segments.errors import DamagedSegment
from indexer.segments.reader import Segment
from indexer.store.catalog import Catalog, catalog_errors
from indexer.store.editions import read_editions, text_folder
from indexer.store.manifest import Manifest
from indexer.store.packs import PackReader
from indexer.store.url_table import UrlTable, open_url_table


class Superseded(IndexDamaged):
    """A file was not there, but a build has committed since, and may rightly have deleted it. Read again."""


@dataclass(frozen=True, slots=True)
class Commit:
    """A manifest's mapped files. Threads share it, and the last reference to go unmaps them."""

    folder: Path
    manifest: Manifest
    segments: tuple[Segment, ...]
    urls: UrlTable
    matcher: Matcher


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
        self._text_folder = text_folder(self._collection.index_dir)
        self._lock = threading.Lock()
        self._commit: Commit | None = None
        self._idle: list[tuple[Path, Catalog]] = []

    @contextmanager
    def latest(self) -> Iterator[Snapshot]:
        """Raises NotIndexed if there is nothing to search."""
        folder = self._current_folder()
        manifest = None
        try:
            with catalog_errors(folder), self._catalog(folder) as catalog, catalog.reading() as manifest:
                if not manifest.segments:
                    raise self._not_indexed(has_run=True)
                with closing(PackReader(folder)) as packs:
                    yield Snapshot(self._open(folder, manifest), catalog, packs)
        except (IndexDamaged, DamagedSegment):
            if self._current_folder() != folder or (manifest and self._manifest_in(folder) != manifest):
                raise Superseded("it keeps changing while it is read") from None
            raise

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._commit = self._idle, [], None
        for _, catalog in idle:
            catalog.close()

    def _current_folder(self) -> Path:
        edition = read_editions(self._text_folder).current
        if edition is None:
            raise self._not_indexed(has_run=False)
        return self._text_folder / edition

    def _manifest_in(self, folder: Path) -> Manifest:
        with catalog_errors(folder), self._catalog(folder) as catalog, catalog.reading() as manifest:
            return manifest

    @contextmanager
    def _catalog(self, folder: Path) -> Iterator[Catalog]:
        with self._lock:
            while self._idle and self._idle[-1][0] != folder:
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
            urls = open_url_table(folder, manifest)
            self._commit = Commit(folder, manifest, segments, urls, Matcher(segments, groups=urls.groups))
            return self._commit

    def _not_indexed(self, has_run: bool) -> NotIndexed:
        root, warcs = self._name, self._collection.warcs_dir
        if not (warcs.is_dir() and any(warcs.iterdir())):
            return NotIndexed(
                f"The collection at {root} is empty. Run `{command_line('archive', root, 'URL')}` to fill it."
            )
        if has_run:
            return NotIndexed(
                f"The collection at {root} has no searchable text yet."
                f" Run `{command_line('index', root, '--without-text')}` to update it and see why."
            )
        return NotIndexed(
            f"The collection at {root} has not been indexed yet. Run `{command_line('index', root)}`."
        )
