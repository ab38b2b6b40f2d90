"""Rules against sites that make up URLs without end. Their limits lie well beyond what real sites need."""

import re
from collections import Counter
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.scope.rules import ABSTAIN, REJECT, Verdict

LONGEST_URL = 8000
MOST_SEGMENTS = 30
MOST_REPEATED_SEGMENTS = 4
MOST_REPEATED_PARAMETERS = 8
DEEPEST_EMBED = 50
FIRST_YEAR = 1600
FIRST_CALENDAR_YEAR = 1990
YEARS_AHEAD = 2
FREE_CALENDAR_STEPS = 12
MOST_CALENDAR_STEPS = 120

_ESCAPED_AGAIN = re.compile(r"%252525|amp;amp;amp;|amp%3Bamp%3Bamp%3B")
_MONTH = r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_VARYING = re.compile(rf"-?\d+|-?{_MONTH}")
_CALENDAR_NAME = re.compile(r"[ck]alend|agenda|(?<![a-z])(?:cal|events)(?![a-z])")
_CALENDAR_WORD = re.compile(r"[ck]alend|(?<![a-z])(?:(?:cal|agenda)(?![a-z])|(?:month|week)[=/])")
# Stepping through a list's pages or its entries is not stepping through time.
_ITEM_NUMBER = re.compile(r"(?<![a-z])(?:paged?|p|start|id|item|event)[-=/](\d+)")
_DAY_OR_MONTH = r"(?:0?[1-9]|[12]\d|3[01])(?!\d)"
_YEAR = re.compile(
    rf"(?<![\d.])(\d{{4}})[-/](?:{_DAY_OR_MONTH}|{_MONTH})"  # 2031/05, 2031-05-17, 2031/may
    rf"|(?:(?<!\d){_DAY_OR_MONTH}[-/.]{_DAY_OR_MONTH}|{_MONTH})[-/.](\d{{4}})(?!\d)"  # 17.05.2031, may-2031
    r"|(?:year|[?&]yr?)[=/](\d{4})(?!\d)"
    r"|(?:date|day|month)=(\d{4})(?:0[1-9]|1[0-2])(?:\d\d)?(?!\d)"
)


class LongUrl:
    """Reject URLs longer than servers commonly accept."""

    name = "trap-long-url"

    def decide(self, candidate: Candidate) -> Verdict:
        return REJECT if len(candidate.url) > LONGEST_URL else ABSTAIN


class LoopingPath:
    """Reject `/a/a/a/a/a/a`, `/a/b/a/b/a/b/a/b` and `/a///////`: relative links that resolve ever deeper."""

    name = "trap-looping-path"

    def decide(self, candidate: Candidate) -> Verdict:
        if candidate.url.count("/") < 4 + MOST_REPEATED_SEGMENTS:
            return ABSTAIN
        segments = candidate.url.partition("?")[0].split("/")[3:]
        # Numbers repeat innocently, in dates, map tiles and sharded stores.
        names = [segment for segment in segments if not segment.isdigit()]
        repeats = len(names) - len(set(names))
        return REJECT if repeats > MOST_REPEATED_SEGMENTS or len(segments) > MOST_SEGMENTS else ABSTAIN


class GrowingQuery:
    """Reject links that add to the page's own query, or escape it once more, at every step."""

    name = "trap-growing-query"

    def decide(self, candidate: Candidate) -> Verdict:
        url = candidate.url
        if "?" not in url or candidate.is_requisite:
            return ABSTAIN
        page, _, query = url.partition("?")
        if len(url) <= len(candidate.via):
            return ABSTAIN
        if _ESCAPED_AGAIN.search(query) and "?" in candidate.via:
            return REJECT
        if query.count("&") < MOST_REPEATED_PARAMETERS or not candidate.via.startswith(page + "?"):
            return ABSTAIN
        names = Counter(parameter.partition("=")[0] for parameter in query.split("&"))
        return REJECT if max(names.values()) > MOST_REPEATED_PARAMETERS else ABSTAIN


class EndlessEmbeds:
    """Reject frames in frames, or sitemaps of sitemaps, without end. No hop limit counts those."""

    name = "trap-endless-embeds"

    def decide(self, candidate: Candidate) -> Verdict:
        hops = candidate.hops
        return REJECT if len(hops) > DEEPEST_EMBED < len(hops) - len(hops.rstrip("EXIR")) else ABSTAIN


@dataclass(frozen=True, slots=True)
class EndlessCalendar:
    """Reject a "next month" link that has been followed too far.

    Only a link between two pages whose URLs differ in nothing but numbers and months is ever cut, and only
    far from the seed. So a dated page that an index lists is safe, whatever its year.
    """

    this_year: int
    name: str = "trap-calendar"

    def decide(self, candidate: Candidate) -> Verdict:
        hops = candidate.hops
        if len(hops) <= FREE_CALENDAR_STEPS or not hops.endswith(Hop.LINK):
            return ABSTAIN
        target, via_target = (url.lower().split("/", 3)[-1] for url in (candidate.url, candidate.via))
        if candidate.link_hops <= FREE_CALENDAR_STEPS or _shape(target) != _shape(via_target):
            return ABSTAIN
        if _ITEM_NUMBER.findall(target) != _ITEM_NUMBER.findall(via_target):
            return ABSTAIN
        year, via_year = _year(target), _year(via_target)
        is_calendar = _CALENDAR_WORD.search(target) or (year and _CALENDAR_NAME.search(target))
        if is_calendar and candidate.link_hops > MOST_CALENDAR_STEPS:
            return REJECT
        if year is None or via_year is None or abs(year - via_year) > 1:
            return ABSTAIN
        # A newspaper's back issues go back for centuries; a calendar's events don't.
        first_year = FIRST_CALENDAR_YEAR if _CALENDAR_NAME.search(target) else FIRST_YEAR
        return ABSTAIN if first_year <= year <= self.this_year + YEARS_AHEAD else REJECT


def _shape(target: str) -> str:
    return _VARYING.sub("0", target)


def _year(target: str) -> int | None:
    found = _YEAR.search(target)
    return int(found[found.lastindex or 0]) if found else None
