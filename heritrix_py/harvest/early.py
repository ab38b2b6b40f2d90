"""Saving new documents while the crawl goes on, so that a long or stopped harvest has something to show.

Only documents that the folder has never held are saved early. The files and manifests of the last whole
harvest stay as they are, and true, until this one ends.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from heritrix_py.archive.updating import Progress
from heritrix_py.errors import HeritrixError
from heritrix_py.harvest.delivery import Change, Delivery, ways_to_documents
from heritrix_py.harvest.findings import Findings
from heritrix_py.harvest.folder import Folder
from heritrix_py.harvest.history import Record
from heritrix_py.warc.records import BrokenRecord

_FIRST_PAUSE = 2.0
_USUAL_PAUSE = 60.0
_REST_FOR_WORK = 20
"""Each look reads all the run's pages again, so the pause after it is at least this many times as long."""


def deliver_early(
    findings: Mapping[str, Findings], records: list[Record], folder: Folder, criteria: str, progress: Progress
) -> Delivery:
    """Save the documents that no record knows. `saved` has them, and those that were saved early before."""
    left = {record.url: record for record in records}
    known_links = {link for record in records for link in record.links}
    found, delivery = ways_to_documents(findings), Delivery()
    for done, (url, ways) in enumerate(found.items()):
        progress(done, len(found))
        first, links = ways[0][1], list(dict.fromkeys(find.link for _, find in ways))
        if record := left.get(url):
            if record.is_early and record.current.sha256 == first.document.sha256:
                delivery.saved[url] = left.pop(url), Change.NEW
        elif known_links.isdisjoint(links):
            record, seeds = folder.save(first, None), [seed for seed, _ in ways]
            record = replace(record, links=links, seeds=seeds, criteria=criteria, is_early=True)
            delivery.saved[url] = record, Change.NEW
    delivery.absent = [(record, None) for record in left.values()]
    return delivery


class _Stopped(Exception):
    """Ends a look that is under way."""


@contextmanager
def now_and_then(look: Callable[[Progress], None], pause: float = _FIRST_PAUSE) -> Iterator[None]:
    """Call `look` on another thread until the block ends. It must report its progress, to be stopped."""
    stop = threading.Event()

    def progress(done: int, total: int) -> None:
        if stop.is_set():
            raise _Stopped

    def repeat(pause: float) -> None:
        took = 0.0
        while not stop.wait(max(pause, took * _REST_FOR_WORK)):
            began = time.monotonic()
            # The crawl may rename a WARC under a look. A lasting fault is reported by the last delivery.
            with suppress(_Stopped, OSError, sqlite3.Error, BrokenRecord, HeritrixError):
                look(progress)
            pause, took = min(pause * 2, _USUAL_PAUSE), time.monotonic() - began

    thread = threading.Thread(target=repeat, args=(pause,), name="harvest")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
