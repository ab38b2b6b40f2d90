"""Query parameters that don't choose content: cache-busters and tracking tags.

The rules are narrow on purpose. "Not captured" is a better answer than another page's content.
"""

import re
import time
from collections.abc import Iterator

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.normaliser import TRACKING_TAGS
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_timestamp

_TRACKING = re.compile("|".join(TRACKING_TAGS).replace("*", r"\w+"))
_BUSTER = re.compile(r"_*(?:cache[_-]?(?:bust(?:er)?|breaker)|no[_-]?cache|prevent_?cache|bust)|_(?:dc|cb)")
_BUSTER_IF_NUMBER = re.compile(r"_+(?:t|ts|r)?|cb|rnd|rand")
_BUSTER_IF_CLOCK = re.compile(r"|t|ts|time|timestamp|now|v|r|random|cache")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_RANDOM = re.compile(r"0\.[0-9]{12,}")
_EPOCH = re.compile(r"[0-9]{10}(?:[0-9]{3})?")
_VERSION = re.compile(r"v|ver|version|rev")
_STATIC_FILE = re.compile(r"\.(?:css|m?js|woff2?|[ot]tf|eot)$", re.IGNORECASE)
_CLOCK_SLACK_SECONDS = 6 * 3600
_MOST_PARTS = 8
_MOST_TRIES = 4


def equivalent_urls(captures: CaptureIndex, url: str, timestamp: str | None, method: str) -> Iterator[str]:
    """URLs that differ from `url` only by noise, on either side: the clean one, then the nearest in time."""
    moment, clean = _seconds(timestamp), without_noise(url, timestamp)
    if captures.withholds(url) or captures.withholds(clean):
        return  # a block on a page also keeps its tagged copies from standing in for it
    if clean != url:
        yield clean
    key = surt_key(clean)
    parts = sorted(filter(None, key.partition("?")[2].split("&")), key=len)[-_MOST_PARTS:]
    others = captures.with_other_query(clean, method, parts)
    same = [(abs(_seconds(when) - moment), other) for other, when in others if _same(other, when, clean)]
    yield from (other for _, other in sorted(same)[:_MOST_TRIES])


def without_noise(url: str, timestamp: str | None) -> str:
    """`timestamp` is when the URL was made, or what the clock of the replayed page was set to."""
    moment = _seconds(timestamp)
    base, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and not _is_noise(base, pair, moment)]
    return f"{base}?{'&'.join(kept)}" if kept else base


def _is_noise(base: str, pair: str, moment: float) -> bool:
    name, has_value, value = pair.lower().partition("=")
    if _TRACKING.fullmatch(name) or _BUSTER.fullmatch(name):
        return True
    if not has_value:
        name, value = "", name
    if _BUSTER_IF_NUMBER.fullmatch(name) and _NUMBER.fullmatch(value):
        return True
    if _STATIC_FILE.search(base) and (_VERSION.fullmatch(name) or (not name and _NUMBER.fullmatch(value))):
        return True
    return bool(_BUSTER_IF_CLOCK.fullmatch(name) and (_RANDOM.fullmatch(value) or _is_clock(value, moment)))


def _is_clock(value: str, moment: float) -> bool:
    """`t=1700000000` may name a moment in a series. It is taken for a cache-buster only if it says "now"."""
    if not _EPOCH.fullmatch(value):
        return False
    return any(abs(int(value[:10]) - now) < _CLOCK_SLACK_SECONDS for now in (moment, time.time()))


def _same(url: str, timestamp: str, clean: str) -> bool:
    """Keys ignore case, but a parameter's value may depend on it."""
    one, other = (
        sorted(each.partition("?")[2].split("&")) for each in (without_noise(url, timestamp), clean)
    )
    return one == other


def _seconds(timestamp: str | None) -> float:
    return parse_timestamp(timestamp).timestamp() if timestamp else time.time()
