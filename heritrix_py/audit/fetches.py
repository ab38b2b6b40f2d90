"""What the records around a capture say about the request that made it."""

import re
from dataclasses import dataclass

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.companions import Warcinfos, companions_of
from heritrix_py.archive.pointers import Pointer
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.warc.reader import read_start
from heritrix_py.warc.records import Record
from heritrix_py.web.messages import field_number
from heritrix_py.web.urls import resolve

_FIELD = re.compile(r"^([\w-]+): *([^\r\n]*)", re.MULTILINE)
# Heritrix 1 describes an ARC file in XML.
_ARC_FIELD = re.compile(r"<(?:\w+:)?([\w-]+)>([^<]+)<")
_ROBOT_NAME = re.compile(r"compatible; *(?!MSIE)([A-Za-z][\w.-]*)")
_PRODUCT = re.compile(r"(?!Mozilla)[A-Za-z][\w.-]*")
_POLICIES = ("standard", "classic", "ignore")
_ANY_AGENT = "*"


@dataclass(frozen=True, slots=True)
class Fetch:
    """One request. Times are in seconds. `inferred` says that the crawler left no account of its own."""

    capture: Capture
    pointer: Pointer | None
    inferred: bool
    agent: str
    policy: str
    robots_for: str
    """The origin whose robots.txt was being looked for, if that was the request's purpose."""
    run: str
    """Tells apart crawls that knew nothing of each other."""
    delay: float | None
    duration: float | None
    precision: float
    """How much later than the capture's date the request may have begun."""
    is_page_resource: bool
    """A browser loads these together with their page, without a pause."""


def is_fetch(capture: Capture) -> bool:
    """Whether a capture is a web server's answer. A `dns:` record, a screenshot or extracted text is not."""
    return capture.kind in ("response", "revisit") and resolve(capture.url) is not None


def read_fetch(captures: CaptureIndex, capture: Capture, warcinfos: Warcinfos) -> Fetch:
    """Raises `BrokenRecord` or `OSError` if the capture's own record can't be read."""
    headers = read_start(capture.path, capture.offset)[0].headers
    companions = companions_of(captures, capture, headers)
    request = _fields(next((record for record in companions if record.type == "request"), None))
    about = _fields(next((record for record in companions if record.type == "metadata"), None))
    warcinfo = warcinfos.of(capture, headers)
    info = _fields(warcinfo)
    pointer = Pointer.of(headers)
    delay = _seconds(about.get("politenessdelayms", ""))
    user_agent = request.get("user-agent") or info.get("http-header-user-agent", "")
    agent = about.get("robotsagent") or agent_token(user_agent)
    if pointer:
        is_resource = (
            delay == 0 and Candidate(capture.url, "", about.get("hopsfromseed", ""), "").is_requisite
        )
    else:
        is_embedded = "referer" in request or agent == _ANY_AGENT
        is_resource = is_embedded and not (capture.status == 200 and "html" in capture.media_type)
    job = info.get("job") or info.get("ispartof")
    fraction = headers.get("warc-date", "").partition(".")[2].rstrip("Z")
    return Fetch(
        capture,
        pointer,
        inferred=pointer is None or "robotsagent" not in about,
        agent=agent,
        policy=_policy(about.get("robotspolicy", ""), pointer, info.get("robots", "").lower()),
        robots_for=about.get("robotsfor", ""),
        run=f"{job} {info.get('run', '')}" if job else (warcinfo and warcinfo.id) or str(capture.source),
        delay=delay,
        duration=_seconds(about.get("fetchtimems", "")),
        precision=10.0 ** -len(fraction) if fraction.strip("0") else 1.0,
        is_page_resource=is_resource,
    )


def agent_token(user_agent: str) -> str:
    """The name by which robots.txt would address a client. A browser has none, and gets `*`."""
    if robot := _ROBOT_NAME.search(user_agent):
        return robot[1]
    product = _PRODUCT.match(user_agent)
    return product[0] if product else _ANY_AGENT


def _policy(recorded: str, pointer: Pointer | None, of_crawl: str) -> str:
    if recorded in _POLICIES:
        return recorded
    if pointer:
        return (
            "ignore" if pointer.outcome == "ignored" else "classic" if of_crawl == "classic" else "standard"
        )
    # Other tools say "classic" for any kind of obedience, and wget says "off".
    return "ignore" if of_crawl in ("ignore", "off") else "standard"


def _fields(record: Record | None) -> dict[str, str]:
    """The first value of each field, by its lower-case name."""
    if record is None:
        return {}
    text = record.head.decode(errors="replace")
    if record.type == "request":
        text = text.partition("\r\n\r\n")[0]
    pairs = (_ARC_FIELD if record.type == "warcinfo" and "<arcmetadata" in text else _FIELD).findall(
        text.partition("\noutlink: ")[0]
    )
    return {name.lower(): value.strip() for name, value in reversed(pairs)}


def _seconds(milliseconds: str) -> float | None:
    number = field_number(milliseconds)
    return None if number is None else number / 1000
