"""A watch's visits, and what the terminal is told of them."""

import io
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from importlib.metadata import entry_points
from pathlib import Path

import click

from heritrix_py.commands.changes import print_entry
from heritrix_py.commands.crawl_display import lacking_rows
from heritrix_py.commands.crawl_running import crawl_with_progress
from heritrix_py.commands.output import counted, print_json, print_rows, printable, say, warn, warn_of
from heritrix_py.crawl.completeness import Incompleteness
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.profile.quantities import format_duration
from heritrix_py.crawl.summary import Ending
from heritrix_py.errors import HeritrixError
from heritrix_py.watch.delivering import Dispatch
from heritrix_py.watch.noticing import News
from heritrix_py.watch.watcher import Watcher

_OUTBOX_SECONDS = 2.0
_AFTER_A_FAILURE = 3600.0


@dataclass(slots=True)
class Session:
    """A watcher, with what the terminal is told of its work."""

    watcher: Watcher
    seeds: list[str]
    settings: Profile
    base_url: str
    feed: Path | None
    new: bool
    as_json: bool
    is_fruitless: bool = False
    incomplete: Incompleteness | None = None

    def repeat(self, every: float, has_receivers: bool) -> None:
        say(f'Watching "{self.watcher.job}" every {format_duration(every)}. Ctrl-C stops it.')
        if not has_receivers:
            say("Notices go only here and to the feed. To have them sent, add --notify.")
        try:
            self._repeat(every)
        except (KeyboardInterrupt, click.Abort):
            say("Stopped. The same command goes on watching, and sends any notices that wait.")
            raise click.Abort from None

    def _repeat(self, every: float) -> None:
        """Visit for ever. A visit that fails must not end the watch, as nobody may be there to restart it."""
        if not self.new and (began := self.watcher.last_visit(self.seeds)) and time.time() < began + every:
            with _surviving():
                self._deliver()
                self.watcher.write_feed(self.base_url, self.feed)
            self._wait(began, every)
        while True:
            began, pause = time.time(), min(every, _AFTER_A_FAILURE)
            with _surviving():
                self.visit()
                pause = every
            self._wait(began, pause)

    def _wait(self, began: float, length: float) -> None:
        say(f"The next visit is at {_clock(max(began + length, time.time()))}.")
        with _surviving():
            for _ in _pauses(began, length):
                if sent := self._deliver(patient=True).sent:
                    say(f"Sent {counted(sent, 'notice')}.")
        for _ in _pauses(began, length):
            pass

    def visit(self) -> bool:
        """Whether all went well. The outbox is emptied even if the crawl fails."""
        try:
            news = self.watcher.visit(self._crawl)
        finally:
            dispatch = self._deliver()
        self._print(news, dispatch)
        self.watcher.write_feed(self.base_url, self.feed)
        if not self.is_fruitless:
            self._index()
        return not (self.is_fruitless or self.incomplete or dispatch.problems)

    def _crawl(self, guide: Guide) -> None:
        new, self.new, watcher = self.new, False, self.watcher
        summary = crawl_with_progress(
            watcher.collection, watcher.job, self.seeds, self.settings, new, guide=guide
        )
        if summary.ending is Ending.INTERRUPTED:
            raise click.Abort
        if summary.ending is Ending.FAULT:
            raise HeritrixError(f"The crawl had to stop: {summary.fault}. Mend that, and it is resumed.")
        warn_of([seed.problem for seed in summary.seeds if seed.problem])
        self.is_fruitless, self.incomplete = summary.is_fruitless, summary.incomplete

    def _deliver(self, patient: bool = False) -> Dispatch:
        dispatch = self.watcher.deliver(patient)
        warn_of(dispatch.problems)
        return dispatch

    def _index(self) -> None:
        """The indexer lies above this package, so it is reached as a command. Its totals are no news."""
        for point in entry_points(group="heritrix_py.commands", name="index"):
            with redirect_stdout(io.StringIO()):
                click.get_current_context().invoke(point.load(), collection_dir=self.watcher.collection.root)
            return

    def _print(self, news: News, dispatch: Dispatch) -> None:
        warn_of(news.warnings)
        job = self.watcher.job
        if self.as_json:
            notices = [asdict(each) | {"replay": each.replay_link(self.base_url)} for each in news.notices]
            figures: dict[str, object] = {
                "unchanged": news.unchanged,
                "unreached": news.unreached,
                "resting": news.resting,
            }
            figures |= {"sent": dispatch.sent, "waiting": dispatch.waiting}
            figures |= {"incomplete": self.incomplete and asdict(self.incomplete)}
            print_json({"job": job, "baseline": news.is_baseline, "notices": notices, **figures})
            return
        if self.incomplete:
            print_rows(f"Incomplete: {self.incomplete.cause}.", lacking_rows(self.incomplete))
        for notice in news.notices:
            title = "" if notice.kind == "alert" else notice.title
            print_entry(notice.kind, [notice.url, title], [printable(notice.text)])
        parts = [counted(len(news.notices), "notice"), f"{dispatch.sent:,} sent"]
        parts += [f"{dispatch.waiting:,} waiting in the outbox"] if dispatch.waiting else []
        pages = {"unchanged": news.unchanged, "not reached": news.unreached, "left to rest": news.resting}
        parts += [f"{counted(count, 'page')} {state}" for state, count in pages.items() if count]
        baseline = " This run is the baseline for the next." if news.is_baseline else ""
        click.echo(printable(f"{_clock(time.time())} {job}: {', '.join(parts)}.{baseline}"))


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except (HeritrixError, OSError, sqlite3.OperationalError) as error:
        warn(str(error))


def _pauses(began: float, length: float) -> Iterator[None]:
    """Sleep through a period in short steps. It is over if the clock is set back to before it."""
    while began <= time.time() < began + length:
        time.sleep(max(min(_OUTBOX_SECONDS, began + length - time.time()), 0))
        yield


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(moment))
