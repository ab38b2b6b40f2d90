"""crawl.log: one line for each attempt and each refusal, in Heritrix's twelve columns.

time  status  size  URL  hops  via  media type  worker  fetch time+ms  digest  seed  annotations
"""

import os
import re
import time
from functools import lru_cache
from pathlib import Path

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import Outcome, Revisit

_NOT_IN_A_COLUMN = re.compile(r"[^!-+\--~]+")
_REVISIT_NOTES: dict[str, str] = {
    Revisit.IDENTICAL: "duplicate:digest,warcRevisit:digest",
    Revisit.NOT_MODIFIED: "duplicate:server-not-modified,warcRevisit:notModified",
}


@lru_cache(maxsize=16)
def _second(seconds: int, layout: str) -> str:
    return time.strftime(layout, time.gmtime(seconds))


@lru_cache(maxsize=256)
def _word(text: str) -> str:
    """Text without spaces, commas or controls, so that the line still splits into its columns."""
    return _NOT_IN_A_COLUMN.sub("_", text)


class CrawlLog:
    """Appends to the log. Lines past `length` belong to no commit, so they are cut off and written anew."""

    def __init__(self, path: Path, length: int) -> None:
        self._file = path.open("ab", buffering=1 << 16)
        self._file.truncate(min(length, self._file.tell()))
        self._file.seek(0, os.SEEK_END)

    def attempt(self, outcome: Outcome, worker: int, will_retry: bool = False) -> None:
        """Log a request."""
        notes = [f"{outcome.task.attempt}t"] if outcome.task.attempt > 1 else []
        if outcome.task.aside:
            notes.append("method=" + _word(outcome.task.aside))
        if outcome.task.is_probe:
            notes.append("probe")
        if outcome.truncated:
            notes.append({"length": "lenTrunc", "time": "timeTrunc"}.get(outcome.truncated, "midFetchTrunc"))
        if outcome.problem:
            notes.append("err=" + _word(outcome.problem))
        if outcome.revisit:
            notes.append(_REVISIT_NOTES[outcome.revisit])
        if outcome.left_out:
            notes.append("rule=" + _word(outcome.left_out))
        if outcome.relevance is not None:
            notes.append(f"relevance={outcome.relevance:.3f}")
        if will_retry:
            notes.append("willRetry")
        began = _second(int(outcome.started), "%Y%m%d%H%M%S") + f"{int(outcome.started % 1 * 1000):03}"
        fetch = (
            f"{_word(outcome.media_type) or 'unknown'} #{worker:03} "
            f"{began}+{int(outcome.duration * 1000)} {outcome.digest or '-'}"
        )
        size = str(outcome.body_size) if outcome.stored else "-"
        status = 304 if outcome.revisit == Revisit.NOT_MODIFIED else outcome.status
        self._write(outcome.task.candidate, status, size, fetch, ",".join(notes))

    def refusal(self, candidate: Candidate, status: int, rule: str) -> None:
        """Log a URL that ends without a request, with the rule that decided so."""
        self._write(candidate, status, "-", "unknown #000 - -", "rule=" + _word(rule))

    def flush(self) -> int:
        """Write out what is buffered, and return the log's length."""
        self._file.flush()
        return self._file.tell()

    def close(self) -> None:
        self._file.close()

    def _write(self, candidate: Candidate, status: int, size: str, fetch: str, notes: str) -> None:
        now = time.time()
        line = (
            f"{_second(int(now), '%Y-%m-%dT%H:%M:%S')}.{int(now % 1 * 1000):03}Z {status:5d} {size:>10} "
            f"{candidate.url} {candidate.hops or '-'} {candidate.via or '-'} {fetch} "
            f"{candidate.seed or '-'} {notes or '-'}\n"
        )
        self._file.write(line.encode())
