"""A run's frontier as the rows of a table."""

import time
from collections.abc import Iterator

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.jobs import Run

COLUMNS = (
    *("url", "state", "fetched_at", "status", "rule", "problem", "hops", "via", "context", "seed"),
    *("attempts", "media_type", "size", "digest", "redirect", "filename", "offset"),
)


def frontier_rows(run: Run) -> Iterator[tuple[object, ...]]:
    """A heading, then each URL in the order of discovery. The run may be going on meanwhile."""
    with FrontierView(run.frontier_path) as frontier:
        yield COLUMNS
        for url, state, fetched_at, *rest in frontier.urls.columns(COLUMNS):
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(fetched_at)) if fetched_at else None
            yield (url, State(state).name.lower(), when, *rest)
