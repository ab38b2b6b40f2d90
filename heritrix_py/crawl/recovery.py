"""Reads back the outcomes that reached a WARC but not the frontier, because the process was killed."""

import heapq
from collections.abc import Iterator, Mapping
from pathlib import Path

from heritrix_py.archive.fixity import record_finished
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outcome, Revisit, Stored
from heritrix_py.crawl.work.metadata import read_metadata
from heritrix_py.crawl.work.reading import read_signals
from heritrix_py.warc.reader import block_chunks, scan_records
from heritrix_py.warc.records import OPEN_SUFFIX, Record
from heritrix_py.warc.sealing import seal
from heritrix_py.web.messages import ResponseHead, find_head_end, parse_response_head


def seal_warcs(run: Run) -> list[Path]:
    """Finish the files that a killed process of this run left open, and return all the run's files."""
    for path in open_warcs(run):
        if sealed := seal(path):
            record_finished(run.collection.root, sealed)
    return warcs_of(run)


def warcs_of(run: Run) -> list[Path]:
    """The run's finished files."""
    return [path for path in sorted(run.warcs_dir.glob(f"[!.]*-{run.name}-*.warc.gz")) if _belongs(path, run)]


def open_warcs(run: Run) -> list[Path]:
    """The run's unfinished files. Hidden ones are drafts of copies, and are left out."""
    paths = run.warcs_dir.glob(f"[!.]*-{run.name}-*.warc.gz{OPEN_SUFFIX}")
    return [path for path in paths if _belongs(path, run)]


def unaccounted_outcomes(paths: list[Path], accounted: Mapping[str, int]) -> Iterator[Outcome]:
    """The outcomes that the frontier may lack. A page comes before the URLs that were found on it."""
    tails = [(path, accounted.get(path.name, 0)) for path in paths]
    streams = [_outcomes(path, start) for path, start in tails if start < path.stat().st_size]
    return heapq.merge(*streams, key=lambda outcome: outcome.started)


def _belongs(path: Path, run: Run) -> bool:
    """A run's name can also be another job's, or a file's time, so the warcinfo record decides if it can."""
    first = next(scan_records(path), None)
    if isinstance(first, Record):
        return {f"job: {run.job}".encode(), f"run: {run.name}".encode()} <= set(first.head.split(b"\r\n"))
    return path.name.startswith(f"{run.job}-{run.name}-")


def _outcomes(path: Path, start: int) -> Iterator[Outcome]:
    response = None
    for record in scan_records(path, start):
        if not isinstance(record, Record):
            response = None
        elif record.type in ("response", "revisit"):
            response = record
        elif (
            record.type == "metadata" and response and record.headers.get("warc-concurrent-to") == response.id
        ):
            yield _outcome(path, response, record)
            response = None


def _head_of(response: Record) -> ResponseHead:
    end = find_head_end(response.head)
    return parse_response_head(response.head[:end] if end >= 0 else response.head)


def _outcome(path: Path, response: Record, about: Record) -> Outcome:
    field = response.headers.get
    metadata = read_metadata(response.url, b"".join(block_chunks(path, about)))
    revisit = (field("warc-profile") or "").rpartition("/")[2]
    is_unchanged = revisit == Revisit.NOT_MODIFIED
    head = parse_response_head(metadata.not_modified) if is_unchanged else _head_of(response)
    # A revisit is marked as truncated because it leaves the payload out.
    truncated = "" if revisit else field("warc-truncated") or ""
    content = metadata.content._replace(interstitial=about.headers.get("warc-interstitial", ""))
    size = metadata.size or response.size
    head_size = len(metadata.not_modified) if is_unchanged else max(find_head_end(response.head), 0)
    return Outcome(
        metadata.task,
        200 if is_unchanged else head.status,
        response.date.timestamp() if response.date else 0.0,
        metadata.duration,
        Stored(
            path.name,
            response.offset,
            about.offset,
            about.offset + about.length,
            response.id,
            field("warc-date") or "",
        ),
        size=size,
        body_size=size - head_size,
        revisit=revisit,
        digest=field("warc-payload-digest") or "",
        truncated=truncated,
        send_again=metadata.send_again,
        **read_signals(response.url, head, truncated, content)._asdict(),
        **content._asdict(),
    )
