"""From finished runs to notices in the outbox.

A run is taken note of in the transaction that queues its notices. So, whenever a process is killed, the
next finds either the run still to be read or all its notices queued.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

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
from heritrix_py.watch.changes.comparing import compare_runs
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
        if runs and not runs[-1].is_finished():
            runs.pop()
        unread = [place for place, run in enumerate(runs) if run.name > memory.run]
        if not unread:
            return
        news.warnings += map(str, update_captures(self.collection, outside=False).damage)
        with closing(CaptureIndex(self.collection)) as captures, Texts(captures) as texts:
            for place in unread if memory.run else unread[-1:]:
                self._read(texts, runs[:place] if memory.run else [], runs[place], memory, news)

    def alert_incomplete(self, incomplete: Incompleteness, news: News) -> None:
        """Say that the last run's changes must wait until it has been continued."""
        site = site_of(runs_of(self.collection, self.job, latest=1)[0].seeds()[0])
        text = f"{incomplete.cause}. The next visit continues the run, and then tells its changes."
        notice = Notice("alert", site, f"the visit to {self.job} is incomplete", text, to_timestamp(now()))
        with self.connection:
            Outbox(self.connection, self.job).add(notice, self.courier.addressees(notice, ()))
        news.notices.append(notice)

    def _read(self, texts: Texts, earlier: Sequence[Run], run: Run, memory: Memory, news: News) -> None:
        moment, this = now(), Round((run,))
        told = {url: page.changed for url, page in memory.pages.items()}
        report = compare_runs(texts, [Round((each,)) for each in earlier], [this], self.rules, told)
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
        with self.connection:
            outbox = Outbox(self.connection, self.job)
            for notice, pieces in notices:
                outbox.add(notice, self.courier.addressees(notice, pieces))
            remember(self.connection, self.job, memory)
        news.notices += [notice for notice, _ in notices]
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
