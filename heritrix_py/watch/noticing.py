"""From finished runs to notices in the outbox.

A run is taken note of in the transaction that queues its notices. So, whenever a process is killed, the
next finds either the run still to be read or all its notices queued.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import compress

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import variant_of
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.archive.updating import update_captures
from heritrix_py.crawl.completeness import Incompleteness
from heritrix_py.crawl.jobs import Run, runs_of
from heritrix_py.text.differences import Piece
from heritrix_py.watch.alerts import alerts_of
from heritrix_py.watch.changes.comparing import compare_runs, damage_finding
from heritrix_py.watch.changes.pages import is_good
from heritrix_py.watch.changes.rounds import Round, site_of
from heritrix_py.watch.changes.rules import Rules
from heritrix_py.watch.changes.texts import Chosen, Texts
from heritrix_py.watch.changes.values import Change, ChangeReport
from heritrix_py.watch.delivering import Courier
from heritrix_py.watch.memory import Memory, recall, remember
from heritrix_py.watch.notices import Notice, difference_text
from heritrix_py.watch.outbox import Outbox
from heritrix_py.watch.revisiting import learn
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import now, to_timestamp


@dataclass(slots=True)
class News:
    """What some runs brought. The counts of pages, and `is_stale`, are of the last of them."""

    notices: list[Notice] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_baseline: bool = False
    unchanged: int = 0
    unreached: int = 0
    resting: int = 0
    is_stale: bool = False
    """A page that rested has a new date in a sitemap or feed, so another run should follow."""


@dataclass(frozen=True, slots=True)
class Noticer:
    """Reads one job's runs. The caller holds the watch's lock."""

    collection: Collection
    connection: sqlite3.Connection
    job: str
    rules: Rules
    courier: Courier

    def catch_up(self, news: News) -> None:
        """Read every run that has not been, one by one, so that a change undone since is still told."""
        memory, runs = recall(self.connection, self.job), runs_of(self.collection, self.job)
        if runs and not runs[-1].is_over():
            runs.pop()
        is_new = (run.name > memory.run and run.name not in memory.damaged_runs for run in runs)
        unread = list(compress(range(len(runs)), is_new))
        if not unread:
            return
        news.warnings += map(str, update_captures(self.collection, outside=False).damage)
        with closing(CaptureIndex(self.collection)) as captures, Texts(captures) as texts:
            for place in unread if memory.run else unread[-1:]:
                if runs[place].frontier_damage(thorough=True):
                    self._pass_over(runs[place], memory, news)
                    continue
                # A run whose changes were never told must not hide them from the next.
                earlier = [run for run in runs[:place] if memory.damaged_runs.get(run.name, True)]
                self._read(texts, earlier if memory.run else [], runs[place], memory, news)

    def alert_incomplete(self, incomplete: Incompleteness, news: News) -> None:
        """Say that the last run's changes must wait until it has been continued."""
        text = f"{incomplete.cause}. The next visit continues the run, and then tells its changes."
        self._queue([(self._alert(f"the visit to {self.job} is incomplete", text), ())], None, news)

    def note_failing(self, is_failing: bool, news: News) -> None:
        """Alert readers once when visits begin to fail. The cause names local files, so it is not sent."""
        memory = recall(self.connection, self.job)
        if is_failing != memory.is_failing:
            memory.is_failing = is_failing
            text = "No change is seen until that is fixed. The terminal or log of the watch says why."
            alert = self._alert(f"the visit to {self.job} failed", text)
            self._queue([(alert, ())] if is_failing else [], memory, news)

    def _pass_over(self, run: Run, memory: Memory, news: News) -> None:
        memory.damaged_runs[run.name] = False
        self._queue([(self._damage_alert(run.name), ())], memory, news)

    def _damage_alert(self, run: str) -> Notice:
        return self._alert(f"run {run} of {self.job} is damaged", damage_finding(run).message)

    def _alert(self, title: str, text: str) -> Notice:
        """About the job as a whole."""
        seeds = [seed for run in runs_of(self.collection, self.job, latest=1) for seed in run.seeds()]
        site = site_of(seeds[0]) if seeds else ""
        return Notice("alert", site, title, text, to_timestamp(now()), is_about_job=True)

    def _queue(
        self, notices: Sequence[tuple[Notice, Sequence[Piece]]], memory: Memory | None, news: News
    ) -> None:
        with self.connection:
            outbox = Outbox(self.connection, self.job)
            for notice, pieces in notices:
                outbox.add(notice, self.courier.addressees(notice, pieces))
            if memory:
                remember(self.connection, self.job, memory)
        news.notices += [notice for notice, _ in notices]

    def _read(self, texts: Texts, earlier: Sequence[Run], run: Run, memory: Memory, news: News) -> None:
        moment, this = now(), Round((run,))
        told = {url: page.changed for url, page in memory.pages.items()}
        rounds = [Round((each,)) for each in earlier]
        report = compare_runs(texts, rounds, [this], self.rules, told)
        down = {site for site, why in this.outages().items() if why}
        sites = set(map(site_of, run.seeds()))
        coverage = learn(memory, run, {change.url for change in report.changes}, down, moment.timestamp())
        found = {site: coverage.found[site] for site in sites - down}
        # A site's first answer is its baseline, even if other sites have been watched for long.
        unseen = sites - memory.found.keys()
        changes = [each for each in report.changes if each.kind != "new" or site_of(each.url) not in unseen]
        noticed = to_timestamp(moment)
        notices = [self._notice_of(texts, change, noticed) for change in changes]
        notices += [(alert, ()) for alert in alerts_of(report, memory.found, found, noticed)]
        memory.found |= found
        memory.run = run.name
        for name in sorted({name for each in rounds for name in each.damage} - memory.damaged_runs.keys()):
            memory.damaged_runs[name] = True
            notices.append((self._damage_alert(name), ()))
        self._queue(notices, memory, news)
        news.warnings += _warnings(report) if earlier else self._selector_warnings(texts, memory)
        news.is_baseline, news.resting, news.is_stale = not earlier, coverage.resting, coverage.is_stale
        news.unchanged, news.unreached = report.unchanged, max(report.unreached - coverage.resting, 0)

    def _notice_of(self, texts: Texts, change: Change, noticed: str) -> tuple[Notice, Sequence[Piece]]:
        """With it, the text in which keywords are sought: for a new or gone page, all of it."""
        before, after = change.before or "", "" if change.kind == "gone" else change.after
        old, new = (_capture(texts, change.url, timestamp) for timestamp in (before, after))
        digests = (old.digest if old else "", new.digest if new else "")
        text = difference_text(change)
        notice = Notice(change.kind, change.url, change.title, text, noticed, before, after, digests)
        if change.kind != "changed" and (page := old or new):
            chosen = texts.chosen(page, self.rules.for_url(page.url))
            if isinstance(chosen, Chosen):
                return notice, [Piece("removed" if old else "added", chosen.text, len(chosen.text.split()))]
        return notice, change.differences

    def _selector_warnings(self, texts: Texts, memory: Memory) -> Iterator[str]:
        """A selector that never matches would leave a watch silent for ever."""
        selectors = set()
        for url in (url for url, page in memory.pages.items() if page.is_there):
            settings = self.rules.for_url(url)
            if settings.selector and (capture := texts.captures.last_of(url)):
                chosen = texts.chosen(capture, settings)
                if isinstance(chosen, Chosen) and chosen.is_matched:
                    return
                selectors.add(settings.selector)
        yield from (
            f'The selector "{each}" matches no page, so no change will be seen.' for each in selectors
        )


def _capture(texts: Texts, url: str, timestamp: str) -> Capture | None:
    key = surt_key(url)
    captures = texts.captures.within(KeyRange(key, key, timestamp, timestamp))
    return next(
        (each for each in captures if variant_of(each.url) == variant_of(url) and is_good(each)), None
    )


def _warnings(report: ChangeReport) -> Iterator[str]:
    for finding in report.findings:
        if finding.kind in ("unmatched", "uncompared"):
            yield f"{finding.url}: {finding.message}"
