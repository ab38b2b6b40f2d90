"""Which robots.txt governed a fetch, and which of its lines decided."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.companions import Warcinfos
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.pointers import OUTCOMES, Pointer
from heritrix_py.archive.robots_trails import RobotsTrails, robots_url
from heritrix_py.audit.fetches import Fetch, is_fetch, read_fetch
from heritrix_py.crawl.robots import MAX_ROBOTS_SIZE, RobotsRules, parse_robots
from heritrix_py.crawl.robots.parsing import robots_text
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.web.urls import resolve

_CLOCK_SKEW = timedelta(seconds=5)
"""Between two machines of one crawl."""


class Verdict(StrEnum):
    ALLOWED = "allowed"
    FORBIDDEN = "forbidden"
    IGNORED = "ignored"
    """Fetched under the `ignore` policy."""
    EXEMPT = "exempt"
    """robots.txt itself, or a redirect on the way to it."""
    UNPROVEN = "unproven"
    """What the record says about its robots.txt does not hold."""
    UNKNOWN = "unknown"
    """Another tool's capture, with no robots.txt to go by."""


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one capture. `reason` quotes the deciding line, or says why there is none."""

    capture: Capture
    verdict: Verdict
    reason: str
    inferred: bool = False
    agent: str = ""
    policy: str = ""
    robots: Capture | None = None
    robots_text: str = ""
    """Its lines are separated by `\\n`."""
    line: int = 0
    """Of `robots_text`, counted from 1; 0 when no line applies."""
    crawl_delay: float | None = None

    @property
    def is_violation(self) -> bool:
        return self.verdict in (Verdict.FORBIDDEN, Verdict.UNPROVEN)


def audit_capture(captures: CaptureIndex, capture: Capture) -> Finding:
    """The robots.txt that governed one capture, with its text and the line that decided."""
    if not is_fetch(capture):
        return Finding(capture, Verdict.EXEMPT, "it is not the answer of a web server")
    return Judge(captures, Warcinfos()).examine(capture)[1]


class _NoRules(Exception):
    """Why there is no robots.txt to judge by."""


class Judge:
    """Rules on many captures, and parses each robots.txt once."""

    def __init__(self, captures: CaptureIndex, warcinfos: Warcinfos) -> None:
        self._captures = captures
        self._warcinfos = warcinfos
        self._trails = RobotsTrails(captures)
        self._cited = lru_cache(maxsize=1024)(self._follow)
        self._rules = lru_cache(maxsize=256)(self._read_rules)

    def examine(self, capture: Capture) -> tuple[Fetch | None, Finding]:
        """There is no `Fetch` if the capture's record can't be read."""
        try:
            fetch = read_fetch(self._captures, capture, self._warcinfos)
        except (BrokenRecord, OSError) as error:
            return None, Finding(capture, Verdict.UNPROVEN, f"its record can't be read ({error})")
        blank = Finding(capture, Verdict.UNKNOWN, "", fetch.inferred, fetch.agent, fetch.policy)
        try:
            return fetch, self._rule(fetch, blank)
        except _NoRules as error:
            if fetch.pointer is None and fetch.policy == "ignore":
                return fetch, replace(blank, verdict=Verdict.IGNORED, reason=str(error))
            verdict = Verdict.UNPROVEN if fetch.pointer else Verdict.UNKNOWN
            return fetch, replace(blank, verdict=verdict, reason=str(error))

    def _rule(self, fetch: Fetch, blank: Finding) -> Finding:
        if self._is_exempt(fetch):
            return replace(blank, verdict=Verdict.EXEMPT, reason="a request for robots.txt")
        is_ignored = fetch.policy == "ignore"
        if fetch.pointer and is_ignored and not fetch.pointer.record_id:
            return replace(blank, verdict=Verdict.IGNORED, reason="robots.txt could not be fetched")
        robots = self._recorded(fetch.capture, fetch.pointer) if fetch.pointer else self._infer(fetch.capture)
        if not 200 <= robots.status < 300:
            is_absent = 400 <= robots.status < 500 and robots.status != 429
            answer = f"robots.txt answered with status {robots.status}"
            if not (is_absent or is_ignored):
                raise _NoRules(f"{answer}, so its rules are unknown")
            verdict = Verdict.IGNORED if is_ignored else Verdict.ALLOWED
            return replace(blank, verdict=verdict, reason=answer, robots=robots)
        text, rules = self._rules(robots, fetch.agent, "standard" if is_ignored else fetch.policy)
        ruling = rules.check(resolve(fetch.capture.url) or "")
        obeyed = Verdict.ALLOWED if ruling.allowed else Verdict.FORBIDDEN
        return replace(
            blank,
            verdict=Verdict.IGNORED if is_ignored else obeyed,
            reason=ruling.citation if ruling.text or not ruling.allowed else "no line of robots.txt applies",
            robots=robots,
            robots_text=text,
            line=ruling.line,
            crawl_delay=None if is_ignored else rules.crawl_delay,
        )

    def _is_exempt(self, fetch: Fetch) -> bool:
        capture = fetch.capture
        if fetch.pointer and fetch.pointer.outcome != "exempt":
            return False
        if any(self._trails.leading_to(url, capture) for url in (capture.url, fetch.robots_for)):
            return True
        if fetch.pointer:
            raise _NoRules("it is marked exempt, but no request for robots.txt leads to it")
        return False

    def _recorded(self, capture: Capture, pointer: Pointer) -> Capture:
        robots = self._cited(pointer, robots_url(capture.url) or "")
        if datetime.fromisoformat(robots.date) - datetime.fromisoformat(capture.date) > _CLOCK_SKEW:
            raise _NoRules("the robots.txt that it cites was fetched after it")
        return robots

    def _follow(self, pointer: Pointer, expected: str) -> Capture:
        if pointer.outcome not in OUTCOMES:
            raise _NoRules(f'its WARC-Robots-Outcome "{pointer.outcome}" is unknown')
        if not pointer.record_id:
            raise _NoRules("it does not cite the robots.txt that governed it")
        robots = pointer.follow(self._captures)
        if robots is None:
            raise _NoRules(f"the robots.txt that it cites in {pointer.filename} is not in these files")
        if not self._trails.leading_to(expected, robots):
            raise _NoRules(f"it cites {robots.url}, but no redirects lead there from {expected}")
        return robots

    def _infer(self, capture: Capture) -> Capture:
        trail = self._trails.latest(capture.url, capture.date)
        if not trail:
            raise _NoRules("no earlier capture of robots.txt")
        if trail[-1].redirect:
            raise _NoRules(f"robots.txt redirects to {trail[-1].redirect}, and the trail ends there")
        if not trail[-1].status:
            raise _NoRules("robots.txt is a revisit whose original is not in these files")
        return trail[-1]

    def _read_rules(self, robots: Capture, agent: str, policy: str) -> tuple[str, RobotsRules]:
        try:
            # One byte more shows whether the limit cuts a line.
            body = load_content(self._captures, robots).read(MAX_ROBOTS_SIZE + 1)
        except UnreadableCapture:
            raise _NoRules("the content of its robots.txt is damaged or not in these files") from None
        text = robots_text(body).encode(errors="surrogateescape").decode(errors="replace")
        return text, parse_robots(body, agent, policy)
