"""Where a capture came from: its record, its headers, the way to it, and the robots.txt that governed it."""

import re
from typing import NamedTuple

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.companions import companions_of
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.audit.rulings import Finding, audit_capture
from heritrix_py.crawl.redaction import redactor
from heritrix_py.warc.reader import read_start
from heritrix_py.warc.records import BrokenRecord, Record
from heritrix_py.web.messages import MalformedMessage, find_head_end, parse_request_head
from heritrix_py.web.surt import surt_key
from heritrix_py.web.urls import resolve
from replay.server.privacy import ShownHeader, shown_headers, without_local_paths
from replay.views.choosing import asked_moment, asked_url
from replay.views.context import Context
from replay.views.missing import not_captured

_MOST_STEPS = 30
_ROBOTS_LINES = 40
"""Shown around the deciding line of a longer file."""
_VIA = re.compile(rb"^via: *(\S+)", re.MULTILINE)
_HOPS = re.compile(rb"^hopsFromSeed: *\S*([A-Z])\s", re.MULTILINE)


class Hop(NamedTuple):
    """A capture on the way from a seed. `letter` is Heritrix's for how it was reached, or "" for a seed."""

    capture: Capture
    letter: str | None
    """None if the records don't say."""


def provenance(context: Context) -> Response:
    """Redirects are not followed: each is a capture with a provenance of its own."""
    url, captures = asked_url(context), context.library.captures
    capture = _chosen(context, url)
    if capture is None:
        return not_captured(context, url)
    original = captures.original_of(capture) if capture.kind == "revisit" else None
    original = captures.get(original.id) if original else None  # It may be blocked.
    shown = redactor(captures)
    about = {"capture": capture, "original": original, "filename": shown.file(capture.source.name)}
    try:
        content = load_content(captures, capture)
    except UnreadableCapture:
        return context.html("provenance.html", 200, **about, content=None)

    def redacted(text: str) -> str:
        return shown.text(text, capture.url, at=capture.timestamp)

    def each_redacted(headers: list[ShownHeader]) -> list[ShownHeader]:
        return [(name, value and redacted(value)) for name, value in headers]

    finding = audit_capture(captures, capture)
    fields = [pair for pair in content.warc_headers if original or "refers-to" not in pair[0].lower()]
    return context.html(
        "provenance.html",
        200,
        **about,
        content=content,
        response=each_redacted(shown_headers(content.headers)),
        request=each_redacted(_request_headers(_companion(captures, capture, "request"))),
        fields=each_redacted(shown_headers(fields)),
        path=_path(captures, capture),
        finding=finding,
        reason=redacted(without_local_paths(finding.reason, context.library.path)),
        robots_lines=[(number, redacted(line)) for number, line in _robots_lines(finding)],
    )


def _chosen(context: Context, url: str) -> Capture | None:
    """`record` tells apart the captures of one second. Some tools reuse IDs, so those come first."""
    captures, record = context.library.captures, context.parameters.get("record", "")
    key, moment = surt_key(url), asked_moment(context)
    of_that_second = captures.within(KeyRange(key, key, moment, moment)) if record and moment else ()
    named = next((capture for capture in of_that_second if capture.record_id == record), None)
    return named or captures.with_record_id(record) or captures.nearest(url, moment)


def _companion(captures: CaptureIndex, capture: Capture, kind: str) -> Record | None:
    try:
        headers = read_start(capture.path, capture.offset)[0].headers
        return next(
            (record for record in companions_of(captures, capture, headers) if record.type == kind), None
        )
    except (BrokenRecord, OSError):
        return None


def _request_headers(record: Record | None) -> list[ShownHeader]:
    if record is None:
        return []
    end = find_head_end(record.head)
    try:
        return shown_headers(parse_request_head(record.head[:end] if end > 0 else record.head).headers, True)
    except MalformedMessage:
        return []


def _path(captures: CaptureIndex, last: Capture) -> list[Hop]:
    """From the seed, or from as far back as the metadata records lead through captures that may be shown."""
    hops: dict[int, Hop] = {}
    capture: Capture | None = last
    while capture and capture.id not in hops and len(hops) < _MOST_STEPS:
        metadata = _companion(captures, capture, "metadata")
        fields = metadata.head if metadata else b""
        via, hop = _VIA.search(fields), _HOPS.search(fields)
        is_seed = not via and (b"sourceTag:" in fields or b"seed:" in fields)
        hops[capture.id] = Hop(capture, hop[1].decode() if hop else "" if is_seed else None)
        referrer = resolve(via[1].decode(errors="replace")) if via else None
        capture = _latest_until(captures, referrer, capture) if referrer else None
    return list(hops.values())[::-1]


def _latest_until(captures: CaptureIndex, url: str, child: Capture) -> Capture | None:
    """The capture in which the crawler found a link: of that very URL, and no later than the link's own."""
    key = surt_key(url)
    earlier = captures.within(KeyRange(key, key, latest=child.timestamp), reverse=True)
    return next((capture for capture in earlier if resolve(capture.url) == url), None)


def _robots_lines(finding: Finding) -> list[tuple[int, str]]:
    lines = finding.robots_text.rstrip("\n").split("\n") if finding.robots_text else []
    start = max(0, min(finding.line - _ROBOTS_LINES // 2, len(lines) - _ROBOTS_LINES))
    return list(enumerate(lines[start : start + _ROBOTS_LINES], start + 1))
