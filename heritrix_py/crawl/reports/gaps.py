"""Finds the pages that lack a requisite or hold uncaptured video.

The frontier knows only the first referrer of a URL. So when something is missing, the embeds in every
metadata record become a graph, and each gap is traced back through it to the pages.
"""

import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.reports.causes import cause_of, cause_of_truncation, explain
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.needs import Needs
from heritrix_py.crawl.reports.truncations import truncated_urls
from heritrix_py.crawl.reports.video import is_stream, is_video

MOST_PAGES = 100
_MOST_FOR_A_PAGE = 3
_REMEMBERED = 50_000
_EMBED = re.compile(r"\noutlink: (\S+) ([EX]) ([^\r]*)")
_REQUISITE_FILE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|woff2?|[ot]tf|mp[34]|webm|og[agv])(?:\?|$)", re.I
)


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for which pages are incomplete."""

    cause: str
    pages: int
    reason: str
    remedy: str
    example: str
    """A URL that is missing, or was cut short, for this reason."""


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The pages that lack one kind of thing. A page may be counted under several causes."""

    pages: int = 0
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True, slots=True)
class IncompletePage:
    url: str
    lacks: int
    examples: tuple[tuple[str, str], ...]
    """The first missing URLs, each with the reason."""


@dataclass(frozen=True, slots=True)
class Gaps:
    """What the pages of a finished run lack."""

    requisites: Shortfall = Shortfall()
    video: Shortfall = Shortfall()
    pages: int = 0
    examples: tuple[IncompletePage, ...] = ()
    unreadable: int = 0
    """Metadata records that could not be read, so that the counts may be too low."""
    truncated: Shortfall = Shortfall()
    """Captures of any type that were cut short."""
    truncated_examples: tuple[tuple[str, str], ...] = ()
    """The first of those URLs, each with the reason."""


class _Target(NamedTuple):
    """Where an embedded URL ends, after its redirects."""

    id: int
    url: str
    cause: str | None
    is_open: bool = False
    """It was captured, and refers to more: a style sheet, a frame, a script or a manifest."""


def find_gaps(evidence: Evidence) -> Gaps | None:
    """None for an unfinished run: its requisites may yet come, and stopping it has to be quick."""
    if not evidence.fact("finished"):
        return None
    return _gaps_at(evidence.run, evidence.fact("log_length"), evidence.fact("seconds"))


@lru_cache(maxsize=1)
def _gaps_at(run: Run, *commit: object) -> Gaps:
    """`commit` tells the run's states apart, so that its summary and its report share one search."""
    cut = truncated_urls(run)
    with Evidence(run) as evidence:
        gaps = _truncations(evidence, cut)
        if not _may_have_gaps(evidence, cut):
            return gaps
        with closing(Needs()) as needs:
            _fill(needs, evidence, cut)
            needs.trace()
            return replace(
                gaps,
                requisites=_shortfall(needs, run, video=False),
                video=_shortfall(needs, run, video=True),
                pages=needs.count_incomplete(),
                examples=_examples(needs, run),
                unreadable=evidence.unreadable,
            )


def _may_have_gaps(evidence: Evidence, cut: dict[str, str]) -> bool:
    """A URL keeps the hop by which it was first found, so a linked image may be an embedded one too."""
    for url, hop, media_type, is_good in evidence.outcomes.every_url():
        is_whole = is_good and url not in cut
        if not is_whole and (hop == "E" or (hop not in ("I", "P") and _REQUISITE_FILE.search(url))):
            return True
        if (hop in ("E", "X") or not is_whole) and is_stream(url, media_type):
            return True
    return False


def _fill(needs: Needs, evidence: Evidence, cut: dict[str, str]) -> None:
    target_of = lru_cache(_REMEMBERED)(lambda url: _follow(evidence, cut, url))
    for source, block in evidence.metadata():
        if source.is_page:
            needs.add_page(source.id, source.url)
        for url, hop, context in _EMBED.findall(block):
            if (target := target_of(url)) is None:
                continue
            if target.cause is None:
                if target.is_open:
                    needs.add_need(source.id, target.id)
            # Of a script's guesses, only a stream that proved to exist is known to be needed.
            elif hop == "E" or (target.cause == "stream" and target.is_open):
                video = target.cause == "stream" or is_video(url, context) or is_video(target.url, "")
                needs.add_lack(source.id, target.url, video, target.cause)


def _follow(evidence: Evidence, cut: dict[str, str], url: str) -> _Target | None:
    """None if the frontier never took the URL in."""
    seen = set()
    while found := evidence.outcomes.of(url):
        if url in seen:
            return _Target(found.id, url, "failed")
        seen.add(url)
        if found.state == State.CAPTURED and found.redirect:
            url = found.redirect
        elif found.state == State.REJECTED and found.rule.startswith("same-as:"):
            url = found.rule.removeprefix("same-as:")
        else:
            cause = cause_of(found.state, found.status, found.rule, cut.get(url))
            # Fetching a player would not capture its video, so no other remedy is offered for one.
            if cause != "not_found" and is_stream(url, found.media_type):
                return _Target(found.id, url, "stream", cause is None)
            return _Target(found.id, url, cause, bool(found.may_link))
    return None


def _shortfall(needs: Needs, run: Run, video: bool) -> Shortfall:
    causes = (Cause(cause, pages, *explain(cause, run), url) for cause, pages, url in needs.causes(video))
    return Shortfall(needs.count_incomplete(video), tuple(causes))


def _truncations(evidence: Evidence, cut: dict[str, str]) -> Gaps:
    stored = [
        (url, cause_of_truncation(note))
        for url, note in sorted(cut.items())
        if (found := evidence.outcomes.of(url)) and found.state == State.CAPTURED
    ]
    counts = Counter(cause for _, cause in stored).most_common()
    first = {cause: url for url, cause in reversed(stored)}
    causes = {cause: Cause(cause, n, *explain(cause, evidence.run), first[cause]) for cause, n in counts}
    return Gaps(
        truncated=Shortfall(len(stored), tuple(causes.values())),
        truncated_examples=tuple((url, causes[cause].reason) for url, cause in stored[:MOST_PAGES]),
    )


def _examples(needs: Needs, run: Run) -> tuple[IncompletePage, ...]:
    examples = []
    for number, url in needs.incomplete_pages(MOST_PAGES):
        rows = needs.missing_from(number, _MOST_FOR_A_PAGE)
        missing = tuple((lacked, explain(cause, run)[0]) for lacked, cause, _ in rows)
        examples.append(IncompletePage(url, rows[0][2], missing))
    return tuple(examples)
