"""What passes between the engine and its workers. Every value here is plain and can be pickled.

They are `Struct`s, which are made and pickled several times as fast as dataclasses or named tuples.
"""

from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.politeness import Pace
from heritrix_py.web.media import is_html

if TYPE_CHECKING:
    from heritrix_py.crawl.topic.pages import PageWords
    from heritrix_py.crawl.topic.reviewing import Reviewer

_DENIALS = frozenset({401, 402, 403, 405, 406, 409, 412, 418, 451, 999})
"""The statuses with which firewalls turn a crawler away."""


class RobotsOutcome(StrEnum):
    """The values of the WARC-Robots-Outcome field."""

    PARSED = "parsed"
    UNAVAILABLE = "unavailable"
    STALE = "stale"
    IGNORED = "ignored"
    EXEMPT = "exempt"


class Revisit(StrEnum):
    """Why a payload was not stored again, in the words of the WARC standard's profiles."""

    IDENTICAL = "identical-payload-digest"
    NOT_MODIFIED = "server-not-modified"


class Interstitial(StrEnum):
    """What a site sent in place of a page, as the values of the WARC-Interstitial field."""

    BOT_CHECK = "bot-check"
    LOGIN = "login"


class RobotsPointer(Struct, frozen=True):
    """Which robots.txt governed a request. `record_id` is empty when there is no record to cite."""

    outcome: str
    record_id: str = ""
    filename: str = ""
    offset: int = 0
    url: str = ""
    date: str = ""


class Task(Struct, frozen=True):
    """One request to make."""

    candidate: Candidate
    attempt: int = 1
    robots_for: str = ""
    """The origin whose robots.txt this request is after; empty for any other request."""
    ignores_robots: bool = False
    """The profile sets robots.txt aside for this URL."""
    aside: str = ""
    """The method of a page's request that has no place in the frontier, such as a POST."""
    is_probe: bool = False
    """The URL has been captured. The request only shows whether the host is well, and is not stored."""
    checks_login: bool = False
    """It is a probe that shows whether the login still works."""
    is_anonymous: bool = False
    """It is such a probe, sent without the login for comparison."""
    link: Candidate | None = None
    """For the target of a redirect, the link that led to the first redirect. That decides the referrer."""


class Lease(Struct, frozen=True):
    """The next few requests to one origin."""

    id: int
    origin: str
    tasks: tuple[Task, ...]
    robots: RobotsPointer
    pace: Pace
    delay: float
    """The pause that the host was given before this lease."""
    deadline: float
    """No request may start after this time, in seconds since 1970."""
    reviewer: "Reviewer | None" = None
    """In a focused crawl, what gives each page its relevance."""


Outlink = tuple[str, str, str]
"""A URL found in a response, its hop letter, and the place where it was found."""


class Stored(Struct, frozen=True):
    """Where the records of one exchange lie."""

    filename: str
    offset: int
    """Of the response or revisit record."""
    metadata_offset: int
    end: int
    record_id: str
    date: str


class Outcome(Struct, frozen=True):
    """What came of one task."""

    task: Task
    status: int
    """HTTP's, or Heritrix's negative code when there was no response. After a 304, the original's."""
    started: float
    duration: float
    stored: Stored | None = None
    media_type: str = ""
    size: int = 0
    """Of the response as it was sent, with its head."""
    body_size: int = 0
    digest: str = ""
    truncated: str = ""
    problem: str | None = None
    retryable: bool = False
    retry_after: float = 0.0
    send_again: bool = False
    """The response is a login challenge that the fetcher can now answer."""
    redirect: str | None = None
    sets_cookie: bool = False
    outlinks: tuple[Outlink, ...] = ()
    nofollow: bool = False
    """The page asks that its navigation links be left alone, and the profile obeys."""
    robots_body: bytes = b""
    modified: tuple[tuple[str, float], ...] = ()
    """The URLs for which a sitemap or feed gives a date, with that date in seconds since 1970."""
    revisit: str = ""
    """A `Revisit`, if the payload lies in an earlier record."""
    left_out: str = ""
    """The media-type filter or the block for which the response was not stored."""
    relevance: float | None = None
    """To the crawl's topic, from 0 to 1. None without a topic, and for whatever has no text."""
    words: "PageWords | None" = None
    interstitial: str = ""
    """An `Interstitial`, if the response is not what was asked for. `problem` then describes it."""
    signature: str = ""
    """The same for two pages or redirects that say the same. Empty for any other response."""
    login: str = ""
    """A `login.evidence.Sign`, if the site has a login."""
    ended: float | None = None
    """When the host's part was over, on the worker's monotonic clock."""

    @property
    def is_page(self) -> bool:
        """Whether this counts against a page budget. A frame is part of its page, and doesn't."""
        is_own = not (self.task.candidate.is_requisite or self.task.robots_for or self.interstitial)
        return is_own and 200 <= self.status < 300 and is_html(self.media_type)

    @property
    def asks_to_wait(self) -> bool:
        return (self.status == 429 or self.retry_after > 0) and not self.interstitial

    @property
    def is_refusal(self) -> bool:
        """Whether the site may be shutting us out. Many servers answer a wrong guess with 403."""
        is_about_login = self.status == 401 and (self.login or self.send_again)
        is_denial = self.status in _DENIALS and not is_about_login
        return bool(self.interstitial) or (is_denial and self.task.candidate.is_named)


class LeaseResult(Struct, frozen=True):
    """The outcomes of a lease's first tasks, in order. The tasks after them were not started."""

    lease_id: int
    worker: int
    outcomes: tuple[Outcome, ...]
    fault: str = ""
    """Why the crawl cannot go on, such as a disk that is full."""
