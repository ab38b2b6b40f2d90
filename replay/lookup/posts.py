"""Which archived answer belongs to a POST, or to another request that has a body."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from urllib.parse import parse_qsl

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.nearness import Moment
from heritrix_py.archive.request_keys import body_query, request_body
from heritrix_py.warc.records import BrokenRecord

# A crawl may send thousands of different questions to one address, but most are found among the nearest.
_EACH_SIDE = (500, 10_000)
_LONGEST_REQUEST = 2 * 1024 * 1024
_MOST_FIELDS = 256
_VOLATILE_NAME = re.compile(
    r"nonce|csrf|xsrf|authenticity|verificationtoken|captcha|(?:request|trace|session|correlation)[_-]?id"
    r"|(?:^|/)(?:_+|_?token|ts|timestamp|rand|rnd|random|cb|__viewstate\w*|__eventvalidation)$",
    re.IGNORECASE,
)
# A clock in milliseconds, a random fraction, or a long run of mixed letters and digits.
_VOLATILE_VALUE = re.compile(r"[0-9]{13}|0\.[0-9]{12,}|(?=.*[0-9])(?=.*[a-zA-Z])[\w+/=-]{16,512}", re.ASCII)
_NAMES_A_THING = re.compile(
    r"(?:id|ids|key|slug|hash|cursor|after|before|name|q|query|pagetoken)(?:/\d+)?$", re.I
)


@dataclass(frozen=True, slots=True)
class _Summary:
    """A body, as hashes: of all of it, of its fields in any order, and of those that are not nonces."""

    exact: bytes
    fields: bytes
    lasting: bytes
    likely_lasting: bytes


def answer_to(
    captures: CaptureIndex, method: str, url: str, moment: Moment, body: bytes, content_type: str
) -> Capture | None:
    """The capture whose request is most like this one, and then the best for the moment.

    Bodies may differ in order and in nonces. If they differ in anything else, it was another question.
    """
    for limit in _EACH_SIDE:
        candidates = captures.answers_to(method, url, moment, limit)
        found = _most_alike(candidates, _summarise(content_type, body)) if candidates else None
        if found or len(candidates) < limit:
            break
    return found


def _most_alike(candidates: list[Capture], asked: _Summary) -> Capture | None:
    best, least = None, None
    for capture in candidates:
        try:
            difference = _difference(asked, _archived(capture))
        except (BrokenRecord, OSError):
            continue  # `verify` reports the damage, and the other answers are still good
        if difference == 0:
            return capture
        if difference is not None and (least is None or difference < least):
            best, least = capture, difference
    return best


def _difference(one: _Summary, other: _Summary) -> int | None:
    if one.exact == other.exact or one.fields == other.fields:
        return 0
    if one.lasting == other.lasting:
        return 1
    return 2 if one.likely_lasting == other.likely_lasting else None


@lru_cache(maxsize=2 * _EACH_SIDE[-1])
def _archived(capture: Capture) -> _Summary:
    return _summarise(*request_body(capture, _LONGEST_REQUEST))


def _summarise(content_type: str, body: bytes) -> _Summary:
    fields = sorted(_fields(content_type, body))
    lasting = [(name, value) for name, value in fields if not _VOLATILE_NAME.search(name)]
    likely = [(name, "" if _looks_random(name, value) else value) for name, value in lasting]
    return _Summary(sha256(body).digest(), _hash(fields), _hash(lasting), _hash(likely))


def _looks_random(name: str, value: str) -> bool:
    return bool(name and _VOLATILE_VALUE.fullmatch(value) and not _NAMES_A_THING.search(name))


def _hash(fields: list[tuple[str, str]]) -> bytes:
    return sha256(json.dumps(fields).encode()).digest()


def _fields(content_type: str, body: bytes) -> list[tuple[str, str]]:
    """The body's own look decides, since scripts often send JSON and forms under the wrong type."""
    text = body.decode("latin-1")
    try:
        if body.lstrip().startswith((b"{", b"[")):
            leaves = list(islice(_leaves("", json.loads(body)), _MOST_FIELDS + 1))
            return (
                leaves
                if len(leaves) <= _MOST_FIELDS
                else [("", json.dumps(json.loads(body), sort_keys=True))]
            )
        if content_type.startswith("multipart/") or text.startswith("--"):
            boundary = text[2:200].partition("\r")[0]
            if text.count(boundary) <= _MOST_FIELDS:
                text = body_query(f'multipart/form-data; boundary="{boundary}"', body)
        if re.match(r"[^\s=&<]{1,200}=", text):
            return parse_qsl(text, keep_blank_values=True, encoding="latin-1", max_num_fields=_MOST_FIELDS)
    except (ValueError, RecursionError):
        pass
    return [("", text)]


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    """Each plain value under its whole path, so that the order of keys is free and that of lists is not."""
    if value and isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}/{name}", inner)
    else:
        yield path, value if isinstance(value, str) else json.dumps(value)
