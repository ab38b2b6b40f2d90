"""The pages to offer in place of one that is missing."""

from collections.abc import Iterator
from itertools import islice

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.web.surt import LAST_CHARACTER, surt_key, surt_prefix
from heritrix_py.web.timestamps import END_OF_TIME
from heritrix_py.web.urls import split
from replay.resolution import is_page

_MOST_PAGES = 8
_MOST_LOOKUPS = 12
_CAPTURES_A_LOOKUP = 24


def nearby(captures: CaptureIndex, url: str) -> list[Capture]:
    """Pages of the same site whose URLs start most like `url`. They lie on either side of it in the index."""
    key, site = surt_key(url), surt_prefix(f"{split(url).origin}/")
    end = site + LAST_CHARACTER
    pages = _first_pages(captures, KeyRange(key, end)) | _first_pages(captures, KeyRange(site, key), True)
    if len(pages) < _MOST_PAGES:
        pages = _first_pages(captures, KeyRange(site, end)) | pages
    ranked = sorted(pages.values(), key=lambda page: (-_in_common(page.key, key), len(page.url)))
    return [_latest(captures, page) for page in ranked[:_MOST_PAGES]]


def _latest(captures: CaptureIndex, page: Capture) -> Capture:
    """Unless the page has gone since."""
    latest = captures.nearest(page.url)
    return latest if latest and is_page(latest) else page


def _first_pages(captures: CaptureIndex, keys: KeyRange, reverse: bool = False) -> dict[str, Capture]:
    pages: dict[str, Capture] = {}
    for capture in filter(is_page, _skimmed(captures, keys, reverse)):
        pages.setdefault(capture.key, capture)
        if len(pages) == _MOST_PAGES:
            break
    return pages


def _skimmed(captures: CaptureIndex, keys: KeyRange, reverse: bool) -> Iterator[Capture]:
    """Each look-up skips the rest of the history in which the last one ended."""
    place = None
    for _ in range(_MOST_LOOKUPS):
        some = list(islice(captures.within(keys, reverse, place), _CAPTURES_A_LOOKUP))
        yield from some
        if len(some) < _CAPTURES_A_LOOKUP:
            return
        place = (some[-1].key, "" if reverse else END_OF_TIME, 0)


def _in_common(one: str, other: str) -> int:
    pairs = zip(one, other, strict=False)
    return next((index for index, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))
