"""One job under watch: a visit crawls it and queues the notices, and a delivery sends them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.completeness import Incompleteness, incompleteness_of
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.jobs import runs_of
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.database import DatabaseFailure
from heritrix_py.storage.locks import LockBusy
from heritrix_py.watch.changes.rules import Rules
from heritrix_py.watch.database import open_database
from heritrix_py.watch.delivering import Courier, Dispatch
from heritrix_py.watch.feed import write_feeds
from heritrix_py.watch.known_pages import KnownPages
from heritrix_py.watch.memory import recall, remember
from heritrix_py.watch.noticing import News, Noticer
from heritrix_py.watch.outbox import Outbox
from heritrix_py.watch.revisiting import Resting, resting_pages
from heritrix_py.web.timestamps import now, parse_timestamp


@dataclass(frozen=True, slots=True)
class Schedule:
    """In seconds. `every` is None when something else, such as cron, starts each visit."""

    every: float | None
    max_rest: float


class Watcher:
    """Get one from `watching`."""

    def __init__(self, noticer: Noticer, schedule: Schedule) -> None:
        self._noticer = noticer
        self._schedule = schedule
        self.collection = noticer.collection
        self.job = noticer.job

    def visit(self, crawl: Callable[[Guide], None]) -> News:
        """Have `crawl` make a run, and a second if the first shows that a resting page has changed."""
        news = News()
        try:
            self._visit(crawl, news)
        except (HeritrixError, OSError):
            # The outbox may lie on the disk that failed.
            with suppress(DatabaseFailure):
                self._noticer.note_failing(True, news)
            raise
        self._noticer.note_failing(False, news)
        return news

    def last_visit(self, seeds: Iterable[str]) -> float | None:
        """When the last visit began, if it was whole and had these seeds. A restart keeps to its schedule."""
        memory = recall(self._noticer.connection, self.job)
        for run in runs_of(self.collection, self.job, latest=1):
            if run.name == memory.run and not memory.is_failing and set(seeds) <= set(run.seeds()):
                return parse_timestamp(run.name).timestamp()
        return None

    def _visit(self, crawl: Callable[[Guide], None], news: News) -> None:
        self._noticer.catch_up(news)
        # An incomplete run is continued first, and must not take the place of this visit's own run.
        if self._open_run():
            self._run(crawl, self._schedule.every, news)
            if self._open_run():
                return
        self._run(crawl, self._schedule.every, news)
        if news.is_stale and not self._open_run():
            self._run(crawl, self._schedule.every or 1.0, news)

    def _run(self, crawl: Callable[[Guide], None], every: float | None, news: News) -> None:
        memory = recall(self._noticer.connection, self.job)
        # A link names a version by its second, so two runs must not share one.
        time.sleep(min(max(int(memory.last_visit) + 1 - time.time(), 0), 1))
        resting = Resting(resting_pages(memory, time.time(), every, self._schedule.max_rest))
        crawl(Guide(resting, KnownPages.from_memory(memory, time.time()).choose_links, continuations=1))
        self._noticer.catch_up(news)
        if incomplete := self._open_run():
            self._noticer.alert_incomplete(incomplete, news)

    def _open_run(self) -> Incompleteness | None:
        """What the job's last run lacks, if it is to be continued."""
        for run in runs_of(self.collection, self.job, latest=1):
            with suppress(HeritrixError):
                incomplete = incompleteness_of(run)
                return incomplete if incomplete and incomplete.is_resumable else None
        return None

    def deliver(self, patient: bool = False) -> Dispatch:
        """See `Courier.deliver`."""
        outbox = Outbox(self._noticer.connection, self.job)
        with closing(CaptureIndex(self.collection)) as captures:
            return self._noticer.courier.deliver(outbox, Redactor(captures), now(), patient)

    def write_feed(self, base_url: str, path: Path | None) -> None:
        """See `write_feeds`. The place is remembered, so that a block can reach it."""
        memory = recall(self._noticer.connection, self.job)
        feed = str(path.absolute()) if path else memory.feed
        if (memory.feed, memory.base_url) != (feed, base_url):
            memory.feed, memory.base_url = feed, base_url
            with self._noticer.connection as connection:
                remember(connection, self.job, memory)
        write_feeds(self.collection, base_url, self.job, path)


@contextmanager
def watching(
    collection: Collection, job: str, rules: Rules, courier: Courier, schedule: Schedule
) -> Iterator[Watcher]:
    """Be a job's only watcher, since two would send each notice twice."""
    with ExitStack() as stack:
        try:
            stack.enter_context(collection.lock(f"watch-{job}", wait=False))
        except LockBusy:
            raise HeritrixError(f'Another process is watching the job "{job}". Stop it, or wait.') from None
        connection = stack.enter_context(open_database(collection))
        yield Watcher(Noticer(collection, connection, job, rules, courier), schedule)
