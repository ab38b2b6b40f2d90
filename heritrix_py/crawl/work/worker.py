"""Carries out leases."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from heritrix_py.archive.fixity import record_finished
from heritrix_py.crawl.blocking import BlockWatch
from heritrix_py.crawl.fetch.fetcher import Fetcher
from heritrix_py.crawl.fetch.spacing import Turnstile
from heritrix_py.crawl.fetch.values import Exchange, Failure, FailureKind, Request, Truncation
from heritrix_py.crawl.leases import (
    Interstitial,
    Lease,
    LeaseResult,
    Outcome,
    RobotsOutcome,
    RobotsPointer,
    Stored,
    Task,
)
from heritrix_py.crawl.login.sites import LoginSites
from heritrix_py.crawl.open_files import connections_allowed
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.work.discovery import POLICY_NOTE, Content, LinkChooser
from heritrix_py.crawl.work.extractors import load_extractor
from heritrix_py.crawl.work.fetch_settings import fetch_settings
from heritrix_py.crawl.work.identity import warcinfo
from heritrix_py.crawl.work.media_filter import MediaFilter
from heritrix_py.crawl.work.metadata import write_metadata
from heritrix_py.crawl.work.originals import Original, Originals
from heritrix_py.crawl.work.reading import MAX_ROBOTS, read_content, read_signals
from heritrix_py.crawl.work.recorder import LeaseExpired, Recorder, revisit_kind
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.writer import WarcWriter
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import parse_content_type
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.referrers import referrer_for
from heritrix_py.web.urls import split

if TYPE_CHECKING:
    from heritrix_py.crawl.enquiries import Line
    from heritrix_py.crawl.work.browsing import Browsing, Resource


@dataclass(frozen=True, slots=True)
class Assignment:
    """All that a worker needs to know about a run. It can be pickled."""

    profile: Profile
    seed_origins: frozenset[str]
    job: str
    run: str
    warcs_dir: Path
    spool_dir: Path
    collection_root: Path | None = None
    """The collection whose captures may serve as originals. Workers only read its capture index."""
    patch_of: str | None = None
    choose_links: LinkChooser | None = None
    file_token: str = ""
    """Goes into the names of the WARCs, to tell them from other workers'."""


class Worker:
    """One process's fetcher and WARC file, shared by the threads that call `work`."""

    def __init__(self, assignment: Assignment) -> None:
        self._profile = profile = assignment.profile
        self._settings_for = lru_cache(maxsize=1024)(
            partial(fetch_settings, profile, seed_origins=assignment.seed_origins, spool=assignment.spool_dir)
        )
        self._extractors = {
            reference: load_extractor(reference)
            for settings in (profile, *profile.hosts.values())
            for reference in settings.discovery.extractors
        }
        self._choose_links = assignment.choose_links
        self.blocks = BlockWatch(assignment.collection_root)
        self.originals = Originals(assignment.collection_root, assignment.warcs_dir)
        idle = connections_allowed(profile.politeness.total_connections)
        self.fetcher = Fetcher(replace(self._settings_for(""), max_idle_connections=idle))
        if profile.browser.login_state:
            self.fetcher.load_cookies(profile.browser.login_state)
        self._logins = LoginSites(profile) or None
        self._writer = WarcWriter(
            assignment.warcs_dir,
            "-".join(
                filter(None, [profile.warc.prefix or assignment.job, assignment.run, assignment.file_token])
            ),
            warcinfo(profile, assignment.job, assignment.run, assignment.patch_of),
            profile.warc.max_size,
            partial(record_finished, assignment.collection_root),
        )
        self._recorder = Recorder(self._writer, profile.warc.compression, assignment.spool_dir)
        self._stopping = threading.Event()
        self._quiet_until: dict[str, float] = {}
        self._turnstiles: dict[str, Turnstile] = {}
        self.line: Line | None = None
        """To the engine. It must be set before a crawl that uses a browser begins."""
        self._browsing: Browsing | None = None
        if profile.uses_browser:
            from heritrix_py.crawl.work import browsing

            self._browsing = browsing.Browsing(
                profile, self.fetcher, self.originals, self._fetch_resource, bool(self._logins)
            )

    def work(self, lease: Lease, number: int) -> LeaseResult:
        """Make a lease's requests in order, for as long as it is polite to go on."""
        began = time.monotonic()
        host = split(lease.origin).authority
        outcomes: list[Outcome] = []
        delay = lease.delay
        for task in lease.tasks:
            if outcomes and (delay := lease.pace.delay_after(outcomes[-1].duration)):
                self._stopping.wait(delay)
            # A server that pushes back on one connection means all of them.
            is_pushed_back = began < self._quiet_until.get(lease.origin, 0)
            if is_pushed_back or self._stopping.is_set() or time.time() > lease.deadline:
                break
            # A URL that was blocked while it was out goes back to the dispatcher, which refuses it.
            if self.blocks.in_force and not task.robots_for and self.blocks.rule_against(task.candidate.url):
                break
            try:
                outcome = self._attempt(task, lease, host, delay)
            except LeaseExpired:
                break
            except OSError as error:
                return LeaseResult(lease.id, number, tuple(outcomes), error.strerror or str(error))
            except HeritrixError as error:
                return LeaseResult(lease.id, number, tuple(outcomes), str(error))
            if outcome is None:
                break
            outcomes.append(outcome)
            # Whether the host is in trouble is for the engine to judge.
            is_repeat = (
                len(outcomes) > 1 and outcome.signature and outcome.signature == outcomes[-2].signature
            )
            if outcome.retryable or outcome.is_refusal or is_repeat:
                break
        return LeaseResult(lease.id, number, tuple(outcomes))

    def mark(self, url: str, stored: Stored, kind: Interstitial = Interstitial.BOT_CHECK) -> None:
        """Record that an earlier capture has turned out not to be the page."""
        self._recorder.record_interstitial(url, stored, kind)

    def stop(self) -> None:
        """Start no further request."""
        self._stopping.set()
        if self._browsing:
            self._browsing.renderer.cancel()

    def expire_at(self, moment: float) -> None:
        """Neither send nor write after a time, in seconds since 1970."""
        self.fetcher.expire_at(moment)
        self._recorder.expires = moment

    def abandon(self) -> None:
        """Cancel the requests in flight, and leave the WARC file as it is."""
        self.stop()
        self.fetcher.close()
        self._recorder.close(finish=False)
        self.originals.close()

    def sync(self) -> None:
        """Put every record written so far on the disk."""
        if self._profile.warc.sync:
            self._writer.sync()

    def close(self) -> None:
        """Cancel the requests in flight, and finish the WARC file."""
        self.stop()
        self.fetcher.close()
        if self._browsing:
            self._browsing.renderer.close()
        self._recorder.close()
        self.originals.close()

    def _fetch_resource(self, task: Task, lease: Lease, resource: "Resource") -> Outcome | None:
        return self._attempt(task, lease, split(lease.origin).authority, 0.0, resource)

    def _attempt(
        self, task: Task, lease: Lease, host: str, delay: float, resource: "Resource | None" = None
    ) -> Outcome | None:
        """Make one request. None if it was cancelled."""
        settings = self._settings_for(host)
        if task.robots_for and settings.max_size is not None:
            settings = replace(settings, max_size=max(settings.max_size, MAX_ROBOTS))
        profile = self._profile.for_host(host)
        url, recrawl = task.candidate.url, profile.recrawl
        request = resource.request if resource else _request_for(task)
        if resource:
            settings = replace(settings, timeout=min(settings.timeout, resource.seconds))
        may_repeat = request.method == "GET" and not (_is_robots(task) or task.is_probe)
        has_login = bool(self._logins and self._logins.covers(url))
        is_conditional = recrawl.conditional and recrawl.deduplicate and may_repeat
        condition = (
            self.originals.condition_for(url, recrawl.outside_originals, has_login)
            if is_conditional
            else None
        )
        media = MediaFilter(profile.scope, task)
        started = time.time()
        if condition:
            request = replace(request, headers=request.headers + condition.headers)
        turnstile = None
        if delay and lease.pace.connections > 1:
            turnstile = self._turnstiles.setdefault(host, Turnstile())
            turnstile.pause = delay
        result = self.fetcher.fetch(request, settings, media.wants_body, turnstile)
        # With a browser, the host has no rest until the page's resources are in.
        ended = None if self._browsing else time.monotonic()
        if result.lookup:
            self._recorder.record_lookup(result.lookup)
        if isinstance(result, Failure):
            return _failed(task, result, started)
        try:
            unchanged = condition.original if condition and result.status == 304 else None
            # Behind a 304 the original is read again, since today's settings may find more in it.
            head = _freshened(unchanged.head, result.head) if unchanged else result.head
            payload = (unchanged or result).payload_chunks
            content = self._read(task, head, payload(), profile, lease)
            if task.is_probe:
                return _probed(task, result, self._signed(content, task, result))
            if result.truncated is Truncation.UNWANTED:
                content = Content(parse_content_type(result.head.headers.get("content-type"))[0])
            # Every other record cites its robots.txt, so that is stored whatever the blocks say.
            if self.blocks.in_force and not task.robots_for:
                digest = unchanged.digest if unchanged else result.payload_digest
                if rule := self.blocks.rule_against(url, digest):
                    return _left_out(task, result, result.status, content, rule, digest)
            rule = media.rule_against(head.status, content.media_type)
            # A page that broke off is kept and tried again, or its later links would be lost.
            if rule and result.truncated is not Truncation.DISCONNECT and not content.interstitial:
                return _left_out(task, result, head.status, self._signed(content, task, result), rule)
            conversions: list[tuple[str, bytes]] = []
            if resource:
                resource.receive(head, payload())
            elif content.interstitial:
                pass  # A browser would answer the challenge, and we evade no block.
            elif self._browsing and self.line and self._browsing.wants(task, head, content, profile):
                rendering = self._browsing.show(task.candidate, head, payload(), profile, lease, self.line)
                # Nothing of a page that was cancelled is recorded, so a resume shows it again.
                if rendering is None:
                    return None
                shown = self._read(task, *self._browsing.as_response(rendering, head), profile, lease)
                content = self._browsing.joined(content, shown, rendering)
                conversions = rendering.conversions
            content = self._signed(content, task, result)
            return self._capture(task, result, lease, profile, delay, content, unchanged, conversions, ended)
        finally:
            result.close()

    def _read(
        self, task: Task, head: ResponseHead, payload: Iterator[bytes], profile: Profile, lease: Lease
    ) -> Content:
        extractors = [self._extractors[reference] for reference in profile.discovery.extractors]
        try:
            return read_content(
                task,
                head,
                payload,
                profile,
                extractors,
                self._choose_links,
                lease.reviewer,
                bool(self._logins),
            )
        except Exception as error:
            # Whatever a page does to the link finder, it costs neither the capture nor the crawl.
            return Content("", problem=f"its links could not be read ({type(error).__name__})")

    def _signed(self, content: Content, task: Task, exchange: Exchange) -> Content:
        if not self._logins:
            return content
        from heritrix_py.crawl.login.responses import with_final_sign

        return with_final_sign(content, task.candidate, exchange, task.is_anonymous)

    def _capture(
        self,
        task: Task,
        exchange: Exchange,
        lease: Lease,
        profile: Profile,
        delay: float,
        content: Content,
        unchanged: Original | None,
        conversions: Sequence[tuple[str, bytes]],
        ended: float | None,
    ) -> Outcome:
        truncated = exchange.truncated or ""
        signals = read_signals(exchange.url, exchange.head, truncated, content)
        if exchange.status in (429, 503):
            self._quiet_until[lease.origin] = time.monotonic() + signals.retry_after
            if turnstile := self._turnstiles.get(split(lease.origin).authority):
                turnstile.turn_back()
        original = unchanged
        if original is None and profile.recrawl.deduplicate and not _is_robots(task):
            original = self.originals.holding(exchange, profile.recrawl)
        revisit = revisit_kind(exchange).value if original else ""
        metadata = write_metadata(task, exchange, content, profile.robots, delay, revisit)
        robots = (
            structs.replace(lease.robots, outcome=RobotsOutcome.IGNORED)
            if task.ignores_robots
            else lease.robots
        )
        if task.robots_for:
            robots = RobotsPointer(RobotsOutcome.EXEMPT)
        stored = self._recorder.record(
            exchange, robots, metadata, original, conversions, content.interstitial
        )
        if original is None and profile.recrawl.across_urls:
            self.originals.remember(exchange, stored)
        return Outcome(
            task,
            original.head.status if original else exchange.status,
            exchange.started.timestamp(),
            exchange.duration,
            stored,
            size=exchange.size,
            body_size=exchange.size - len(exchange.raw_head),
            digest=original.digest if original else exchange.payload_digest,
            revisit=revisit,
            ended=ended,
            truncated=truncated,
            send_again=exchange.send_again,
            **signals._asdict(),
            **content._asdict(),
        )


def _request_for(task: Task) -> Request:
    url, link = task.candidate.url, task.link or task.candidate
    is_from_page = link.hops.endswith(("L", "E", "X", "M"))
    referrer = referrer_for(url, link.via, link.note(POLICY_NOTE)) if is_from_page else ""
    return Request(url, referrer=referrer, anonymous=task.is_anonymous)


def _is_robots(task: Task) -> bool:
    """robots.txt is always stored in full, even when a link led to it."""
    return bool(task.robots_for) or task.candidate.url.endswith("/robots.txt")


def _freshened(old: ResponseHead, not_modified: ResponseHead) -> ResponseHead:
    """An original's head, with what a 304 now says about links in place of what it said."""
    renewed = {name for name in ("link", "refresh", "x-robots-tag") if name in not_modified.headers}
    kept = [(name, value) for name, value in old.headers if name.lower() not in renewed]
    added = [(name, value) for name, value in not_modified.headers if name.lower() in renewed]
    return replace(old, headers=Headers(kept + added))


def _left_out(
    task: Task, exchange: Exchange, status: int, content: Content, rule: str, digest: str = ""
) -> Outcome:
    """The outcome of a response that a rule keeps out of the WARC. Its links and cookies still count."""
    signals = read_signals(exchange.url, exchange.head, exchange.truncated or "", content)
    return Outcome(
        task,
        status,
        exchange.started.timestamp(),
        exchange.duration,
        digest=digest,
        left_out=rule,
        send_again=exchange.send_again,
        **signals._replace(retryable=False)._asdict(),
        **content._asdict(),
    )


def _probed(task: Task, exchange: Exchange, content: Content) -> Outcome:
    signals = read_signals(exchange.url, exchange.head, exchange.truncated or "", content)
    started, size = exchange.started.timestamp(), exchange.size - len(exchange.raw_head)
    findings = signals._asdict() | content._asdict()
    return Outcome(task, exchange.status, started, exchange.duration, body_size=size, **findings)


def _failed(task: Task, failure: Failure, started: float) -> Outcome | None:
    if failure.kind is FailureKind.CANCELLED:
        return None
    if failure.kind is FailureKind.LOCAL:
        raise OSError(failure.message)
    return Outcome(
        task, failure.status, started, failure.duration, problem=failure.message, retryable=failure.retryable
    )
