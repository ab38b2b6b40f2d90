"""Tells a host that is in trouble from a host that has some broken or forbidden URLs.

Failures in a row are only a suspicion. A *probe* decides: a second request for a URL that answered well.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import Outcome, Stored
from heritrix_py.crawl.statuses import is_gone, is_unavailable

LARGEST_PROBE = 2_000_000
_FAILURES_FOR_PROBE = 3
_REFUSALS_FOR_PROBE = 5
_IDENTICAL_FOR_PROBE = 4
_MISSING_FOR_PROBE = 8
_MOST_FOR_PROBE = 40
"""Each probe that finds the host well doubles the failures needed for the next, up to this."""
_CONCLUSIVE = 5
_CONCLUSIVE_IF_VAGUE = 20
"""With no URL to probe, so many failures decide alone. A 403 or a 500 more often concerns just its URL."""


class Answer(NamedTuple):
    """A URL that the host answered, with the `Outcome.signature` of the answer if that is known."""

    candidate: Candidate
    signature: str = ""
    stored: Stored | None = None


@dataclass(slots=True)
class HostHealth:
    """What a host's latest answers show."""

    known_good: Answer | None = None
    """The URL to probe: a page if possible, as static files often outlast the application."""
    knows_page: bool = False
    failures: dict[str, Outcome] = field(default_factory=dict)
    """Since the last good page, by URL."""
    missing: list[str] = field(default_factory=list)
    """The links that have led to a 404 since the last good page."""
    broken: set[str] = field(default_factory=set)
    """URLs that failed while a probe found the host well. They use up their own retries."""
    identical: list[Answer] = field(default_factory=list)
    """The latest pages, if all got the same answer."""
    before_identical: Answer | None = None
    harmless: set[str] = field(default_factory=set)
    """Signatures that many pages have while the host is well, as that of an application's shell."""
    false_alarms: int = 0
    outages_met: Counter[str] = field(default_factory=Counter)
    has_pages: bool = False
    """Whether more than requisites has been asked of the host."""
    has_answered: bool = False
    """Whether it has given a good answer since this process began."""

    @property
    def suspects(self) -> list[Outcome]:
        """The failures that may be the host's."""
        return [outcome for url, outcome in self.failures.items() if url not in self.broken]

    def note_answer(self, outcome: Outcome) -> None:
        candidate = outcome.task.candidate
        answer = Answer(candidate, outcome.signature, outcome.stored)
        self.has_answered = True
        # Files, redirects and 404s often come from a web server whose application is down.
        if outcome.is_page or not (candidate.is_requisite or self.knows_page):
            self.failures.clear()
        elif self.failures:
            self.failures = {
                url: each
                for url, each in self.failures.items()
                if url != candidate.url and not each.task.candidate.is_requisite
            }
        if outcome.is_page:
            self.missing.clear()
        if not candidate.is_requisite:
            if is_gone(outcome.status) and candidate.is_named and self.known_good and not outcome.login:
                self.missing.append(candidate.url)
            if outcome.signature and not self._extend_identical(answer):
                return
        is_fit = outcome.status == 200 and outcome.stored and outcome.size <= LARGEST_PROBE
        if is_fit and candidate.is_named and (outcome.is_page or not self.knows_page):
            self.known_good, self.knows_page = answer, outcome.is_page

    def note_failure(self, outcome: Outcome) -> None:
        url = outcome.task.candidate.url
        # A 500 that comes again after other pages have been served needs no probe.
        if outcome.status == 500 and outcome.task.attempt > 1 and url not in self.failures:
            self.broken.add(url)
        self.failures[url] = outcome

    def note_good_probe(self) -> None:
        self.broken.update(self.failures)
        self.failures.clear()
        self.missing.clear()
        self.harmless.update(answer.signature for answer in self.identical[:1])
        self.false_alarms += 1

    def is_suspicious(self, latest: Outcome, retries: int) -> bool:
        """Whether the failures up to the `latest` call for a probe."""
        if latest.task.candidate.url in self.broken:
            return False
        is_nearly_spent = latest.retryable and latest.task.attempt >= max(
            retries, 2 if latest.status == 500 else 1
        )
        # On a host that is known to have broken URLs, one more 500 is no news.
        is_routine = latest.status == 500 and bool(self.broken)
        if latest.task.candidate.is_named and (is_nearly_spent or latest.interstitial) and not is_routine:
            return True
        least = _FAILURES_FOR_PROBE if latest.retryable else _REFUSALS_FOR_PROBE
        return len(self.suspects) >= self._needed(least)

    def is_conclusive(self, latest: Outcome) -> bool:
        """Whether the failures prove trouble although there is nothing to probe."""
        is_plain = latest.interstitial or is_unavailable(latest.status)
        return len(self.failures) >= (_CONCLUSIVE if is_plain else _CONCLUSIVE_IF_VAGUE)

    def probe_for_identical(self) -> Answer | None:
        """The page to ask for again if several in a row got one answer, as under an unknown bot check."""
        if len(self.identical) != _IDENTICAL_FOR_PROBE or (earlier := self.before_identical) is None:
            return None
        signature = self.identical[0].signature
        is_telling = earlier.signature not in ("", signature) and signature not in self.harmless
        return earlier if is_telling else None

    def probe_for_missing(self) -> Answer | None:
        """The page to ask for again if many links in a row are dead, as when a proxy has lost its site."""
        return self.known_good if len(self.missing) >= self._needed(_MISSING_FOR_PROBE) else None

    def is_replaced(self, probe: Outcome) -> bool:
        """Whether a probe got the answer that the latest pages got, in place of its own."""
        earlier = self.before_identical if probe.signature else None
        if earlier is None or earlier.candidate.url != probe.task.candidate.url or not self.identical:
            return False
        return probe.signature == self.identical[0].signature and earlier.signature not in (
            "",
            probe.signature,
        )

    def _needed(self, least: int) -> int:
        return min(least << min(self.false_alarms, 8), _MOST_FOR_PROBE)

    def _extend_identical(self, answer: Answer) -> bool:
        """False for the page to which the identical answers redirect, which neither ends nor extends them."""
        candidate = answer.candidate
        if self.identical and answer.signature == self.identical[0].signature:
            if len(self.identical) < _MOST_FOR_PROBE:
                self.identical.append(answer)
        elif candidate.redirects and self.known_good and self._is_identical(candidate.via):
            return False
        else:
            self.before_identical, self.identical = self.known_good, [answer]
        return True

    def _is_identical(self, url: str) -> bool:
        return any(answer.candidate.url == url for answer in self.identical)
