"""Each page's captures on the two sides of a comparison, reading no more of the capture index than needed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.database import variant_of
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.crawl.statuses import is_redirect
from heritrix_py.watch.changes.pages import MOST_VERSIONS_TRIED, as_last_told, is_good, says_gone
from heritrix_py.watch.changes.rounds import Round, Writers
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_timestamp

Sides = tuple[list[Capture], list[Capture]]
"""One page's earlier and later captures, each oldest first."""

Progress = Callable[[int, int], None]
"""Told how many addresses have been compared, and how many there are."""

_Placed = tuple[int, Capture]
"""A capture, after the place of its round."""


def across_rounds(
    captures: CaptureIndex,
    earlier: list[Round],
    later: list[Round],
    told: Mapping[str, float],
    progress: Progress,
) -> Iterator[Sides]:
    """The pages of the last earlier round and the later ones. One in `told` stands as it did at that time."""
    writers, answered = Writers([*earlier, *later]), {url for each in later for url in each.urls()}
    urls_of = defaultdict(list)
    for url in answered.union(earlier[-1].urls()):
        urls_of[surt_key(url)].append(url)
    for done, (key, urls) in enumerate(sorted(urls_of.items())):
        progress(done, len(urls_of))
        newest_first = captures.within(KeyRange(key, key), reverse=True)
        placed = ((place, each) for each in newest_first if (place := writers.place_of(each)) is not None)
        since = min((told[url] for url in urls if url in told), default=None)
        found = _far_enough(placed, len(earlier), {url: url in answered for url in urls}, since)
        for history in found.values():
            history.sort(key=lambda pair: (pair[0], pair[1].date))
            before = [capture for place, capture in history if place < len(earlier)]
            after = [capture for _, capture in history[len(before) :]]
            url = history[-1][1].url
            yield as_last_told(before, told[url]) if url in told else before, after


def _far_enough(
    newest_first: Iterable[_Placed], first_later: int, urls: Mapping[str, bool], since: float | None
) -> dict[int, list[_Placed]]:
    """The captures of one key by page, back to `since` and to where no older one could be compared.

    `urls` says of each whether the later rounds have a capture of it.
    """
    found: dict[int, list[_Placed]] = defaultdict(list)
    lacking = {variant_of(url): MOST_VERSIONS_TRIED + 1 for url in urls}
    awaited = {variant_of(url) for url, is_answered in urls.items() if is_answered}
    are_there = set()
    for place, capture in newest_first:
        page = variant_of(capture.url)
        found[page].append((place, capture))
        if is_good(capture):
            are_there.add(page)
        # A redirect from "/a" to "/a/" never settles anything, and must not be read back to the first run.
        only_redirects = is_redirect(capture.status) and page not in are_there
        if place >= first_later:
            awaited.discard(page)
        elif page in lacking and (is_good(capture) or says_gone(capture) or only_redirects):
            lacking[page] -= 1
        if not awaited and max(lacking.values()) <= 0 and _is_before(capture, since):
            break
    return found


def across_dates(
    captures: CaptureIndex, first: str, last: str, rounds: list[Round], progress: Progress
) -> Iterator[Sides]:
    """The pages as they stood at two timestamps: those of some rounds, or else all captured between."""
    writers = Writers(rounds)
    keys = (
        {surt_key(url) for each in rounds for url in each.urls()}
        if rounds
        else captures.keys_since(first, last)
    )
    found = (capture for key in sorted(keys) for capture in captures.within(KeyRange(key, key, "", last)))
    own = (capture for capture in found if not rounds or writers.place_of(capture) is not None)
    for done, (_, sharing) in enumerate(groupby(own, lambda capture: capture.key)):
        progress(done, len(keys))
        for history in _by_page(sharing):
            history.sort(key=lambda capture: (capture.timestamp, capture.date))
            cut = sum(capture.timestamp <= first for capture in history)
            yield history[:cut], history[cut:]


def _by_page(sharing_a_key: Iterable[Capture]) -> Iterable[list[Capture]]:
    pages = defaultdict(list)
    for capture in sharing_a_key:
        pages[variant_of(capture.url)].append(capture)
    return pages.values()


def _is_before(capture: Capture, moment: float | None) -> bool:
    return moment is None or parse_timestamp(capture.timestamp).timestamp() + 1 < moment
