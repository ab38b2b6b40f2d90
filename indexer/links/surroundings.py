"""What the graph needs beyond the pages' links: the redirects, and where the crawls began."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from typing import NamedTuple

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.web.urls import host_of
from indexer.links.container import Sections, SectionWriter
from indexer.links.keys import page_key
from indexer.links.scratch import Scratch

_NOTE = (
    "INSERT INTO redirects VALUES (?, ?, ?, ?, ?) ON CONFLICT (url) DO UPDATE"
    " SET timestamp = excluded.timestamp, target = excluded.target, target_key = excluded.target_key"
    " WHERE (excluded.timestamp, excluded.target) > (timestamp, target)"
)

Redirect = tuple[str, str, str, str, str]
"""A URL and its key; the timestamp of its latest redirect; the target and its key."""


class _Progress(NamedTuple):
    identity: str
    last_removal: int
    last_capture: int = 0
    blocks: int = 0


class Survey:
    """What the capture index says. It goes on from the survey in `old`, unless any captures went away."""

    def __init__(self, collection: Collection, old: Sections | None, scratch: Scratch) -> None:
        self._block_size = max(scratch.most_strings // 4, 1)
        # A database without a name is a temporary file behind a small cache.
        self._database = scratch.enter_context(closing(sqlite3.connect("")))
        self._database.execute("CREATE TABLE redirects (url PRIMARY KEY, key, timestamp, target, target_key)")
        self.outside_hosts: set[str] = set()
        """The hosts that have captures in archives outside the collection's folder."""
        with closing(CaptureIndex(collection, with_blocked=True)) as captures:
            self._progress = self._resumed(captures, old)
            self._follow(captures, collection)

    def redirects(self) -> Iterator[list[Redirect]]:
        """In blocks, the oldest first."""
        rows = self._database.execute("SELECT * FROM redirects ORDER BY timestamp, target, url")
        while block := rows.fetchmany(self._block_size):
            yield block

    def digest(self) -> str:
        digest = sha256(ascii(sorted(self.outside_hosts)).encode())
        for block in self.redirects():
            digest.update(ascii(block).encode())
        return digest.hexdigest()

    def write(self, file: SectionWriter) -> None:
        count = 0
        for count, block in enumerate(self.redirects(), 1):
            file.add({f"redirects/{count - 1}": block})
        file.add({"survey": self._progress._replace(blocks=count), "outside": sorted(self.outside_hosts)})

    def _resumed(self, captures: CaptureIndex, old: Sections | None) -> _Progress:
        if old:
            known = _Progress(*old.value("survey"))
            if known.identity == captures.identity and not captures.removed_after(known.last_removal):
                self.outside_hosts.update(old.value("outside"))
                for block in range(known.blocks):
                    self._database.executemany(_NOTE, old.value(f"redirects/{block}"))
                return known
        removals = captures.removed_after(0)
        return _Progress(captures.identity, removals[-1][0] if removals else 0)

    def _follow(self, captures: CaptureIndex, collection: Collection) -> None:
        last, source, is_outside = self._progress.last_capture, None, False
        for capture in captures.after(last):
            last, url = capture.id, capture.url
            if (target := capture.redirect) and capture.method == "GET":
                self._database.execute(
                    _NOTE, (url, page_key(url), capture.timestamp, target, page_key(target))
                )
            if capture.source is not source:
                source, is_outside = capture.source, not capture.source.is_relative_to(collection.warcs_dir)
            if is_outside:
                self.outside_hosts.add(host_of(url))
        self._progress = self._progress._replace(last_capture=last)


def seeds_of(collection: Collection) -> list[str]:
    """The seeds of all the collection's runs."""
    if not any(collection.crawls_dir.glob("*")):
        return []
    # The crawler is slow to import, and a collection of outside archives has no use for it.
    from heritrix_py.crawl.jobs import job_names, runs_of

    runs = (run for job in job_names(collection) for run in runs_of(collection, job))
    return sorted({seed for run in runs for seed in run.seeds()})
