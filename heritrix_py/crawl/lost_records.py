"""Finds the captures that the frontier claims and the WARCs lack, and queues their URLs again.

A file may have been deleted or damaged, or a backup may have copied it before it copied the frontier.
"""

from collections.abc import Iterator
from pathlib import Path

from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.work.originals import Originals
from heritrix_py.warc.reader import scan_records
from heritrix_py.warc.records import Record


def queue_lost_records(run: Run, ledger: Ledger, originals: Originals, read_all: bool) -> list[str]:
    """Returns a warning if any were lost. Without `read_all`, a file of the right length is trusted."""
    lost = _unreadable(ledger, originals) if read_all else _beyond_end(run, ledger, originals)
    count, files = 0, set[str]()
    for entry in lost:
        queue = ledger.hosts.queue_of(entry.candidate.url)
        if entry.candidate.last_hop == Hop.PREREQUISITE:
            ledger.frontier.origins.forget_robots(queue.id)
        else:
            ledger.queue_again(entry, entry.rule)
            count += 1
            files.add(entry.filename or "")
    # New captures must not cite a robots.txt that is gone. After a redirect it has no row of its own.
    for origin, _ in ledger.frontier.origins.holds():
        pointer = robots.pointer if (robots := ledger.frontier.origins.robots(origin)) else None
        if pointer and pointer.filename in files:
            ledger.frontier.origins.forget_robots(origin)
    for filename in ledger.frontier.accounted():
        if not (run.warcs_dir / filename).exists():
            ledger.frontier.forget_warc(filename)
    if not count:
        return []
    names = ", ".join(sorted(files)[:3]) + (" and others" if len(files) > 3 else "")
    return [f"Captures that could no longer be read, and were queued again: {count:,}, in {names}."]


def _beyond_end(run: Run, ledger: Ledger, originals: Originals) -> Iterator[Entry]:
    accounted = ledger.frontier.accounted()
    for filename, last_offset in ledger.urls.last_offsets():
        path = run.warcs_dir / filename
        size = path.stat().st_size if path.exists() else 0
        if size <= last_offset or size < accounted.get(filename, 0):
            yield from ledger.urls.stored_in(filename, _end_of_records(path) if size else 0)
    for url, digest in ledger.urls.revisits():
        if not originals.has_payload(digest) and (entry := ledger.urls.get(url)):
            yield entry


def _unreadable(ledger: Ledger, originals: Originals) -> Iterator[Entry]:
    for entry in ledger.urls.captured():
        place = ledger.urls.place_of(entry.candidate.url)
        if place is None or originals.at(*place) is None:
            yield entry


def _end_of_records(path: Path) -> int:
    return max(
        (each.offset + each.length for each in scan_records(path) if isinstance(each, Record)), default=0
    )
