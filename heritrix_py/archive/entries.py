"""From a file's records to the entries of the capture index."""

from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from heritrix_py.archive.database import variant_of
from heritrix_py.archive.interstitials import BOT_CHECK, Mark
from heritrix_py.archive.runs import Warcinfo, WarcinfoReference
from heritrix_py.warc.checking import flaws_of, payload_digest
from heritrix_py.warc.digests import has_digest, normalise_digest
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.records import BrokenRecord, Damage, Record, unbracketed
from heritrix_py.web.bot_checks import bot_check, challenge_vendor
from heritrix_py.web.codings import ContentDecoder, peek
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import SNIFF_BYTES, is_html, parse_content_type, sniff_media_type
from heritrix_py.web.messages import ResponseHead, field_number
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_http_date, parse_warc_date, to_timestamp, warc_date
from heritrix_py.web.urls import resolve, resolve_header, split

CAPTURE_TYPES = frozenset({"response", "revisit", "resource", "conversion"})

_REDIRECTS = frozenset({300, 301, 302, 303, 307, 308})
_NO_HEADERS = Headers()
_MOST_UNPAIRED = 1000
_SNIFF_STEP = 8 * 1024
_LARGEST_JUDGED = 32 * 1024
_TINY = 2 * 1024
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Referral:
    """What a revisit says about its original."""

    not_modified: bool
    record_id: str | None
    key: str | None
    timestamp: str | None
    digest: str
    """Empty if it states none, or only that of a 304's own empty body, as Heritrix once did."""


@dataclass(slots=True)
class Entry:
    """A capture on its way into the index. `method` stays None until its request is seen."""

    key: str
    variant: int
    site: str
    url: str
    timestamp: str
    kind: str
    status: int
    media_type: str
    digest: str
    offset: int
    length: int
    record_id: str
    date: str
    truncated: str | None
    redirect: str | None
    etag: str | None
    last_modified: str | None
    referral: Referral | None
    interstitial: str | None
    warcinfo_id: str | None
    flaws: list[str]
    method: str | None = None
    request_offset: int | None = None
    has_login: bool = False

    def take_date(self, date: str) -> None:
        self.date, self.timestamp = date, _timestamp_of(date)


class Request(NamedTuple):
    """What the index keeps of a request record. It shares one of its `names` with its response."""

    method: str
    offset: int
    names: list[str]
    has_login: bool

    def describe(self, entry: Entry) -> None:
        entry.method = self.method
        entry.has_login = self.has_login
        entry.request_offset = None if self.method == "GET" else self.offset


class Segment(NamedTuple):
    """A continuation record: a further part of the block of the record `origin`."""

    origin: str
    number: int
    is_last: bool
    offset: int


@dataclass(slots=True)
class Haul:
    """What a stretch of a file holds. `attendants` counts its requests and the like, but not its marks."""

    entries: list[Entry] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)
    span_starts: list[Warcinfo | WarcinfoReference] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    attendants: int = 0


def segment_for(record: Record) -> Segment:
    """Raises `BrokenRecord` if a continuation record doesn't say what it continues."""
    origin = record.headers.get("warc-segment-origin-id")
    number = field_number(record.headers.get("warc-segment-number", ""))
    if not origin or number is None:
        raise BrokenRecord("it is a continuation that doesn't say what it continues")
    return Segment(origin, number, "warc-segment-total-length" in record.headers, record.offset)


def entry_for(path: Path, record: Record) -> Entry:
    """Raises `BrokenRecord` if the record can be no capture. One that gives no date is left undated."""
    url, date, kind = record.url, record.date, record.type
    if not url:
        raise BrokenRecord("it has no valid WARC-Target-URI")
    head, body_start = response_head(record.headers, record.head)
    headers = head.headers if head else _NO_HEADERS
    flaws = [remark.message for remark in flaws_of(record, head)]
    if date is None:
        date = parse_http_date(headers.get("date", ""))
        stand_in = "its HTTP Date" if date else "the date of the record before it, or else of its file,"
        flaws.append(f"it has no valid WARC-Date, so {stand_in} stands in")
    status = head.status if head else 200
    digest = normalise_digest(record.headers.get("warc-payload-digest", ""))
    referral = _referral(record, status, digest or "") if kind == "revisit" else None
    if referral is None:
        media_type = _media_type(record, head, body_start)
        digest = digest if digest and not record.is_cut else payload_digest(path, record)
    else:
        media_type = parse_content_type(headers.get("content-type"))[0]
        status = status if head and not referral.not_modified else 0
    web_url = resolve(url)
    location = headers.get("location") if status in _REDIRECTS else None
    written = warc_date(date) if date else ""
    return Entry(
        key=surt_key(url),
        variant=variant_of(url),
        site=split(web_url).authority if web_url else "",
        url=url,
        timestamp=_timestamp_of(written),
        kind=kind,
        status=status,
        media_type=media_type,
        digest=digest or "",
        offset=record.offset,
        length=record.length,
        record_id=record.id,
        date=written,
        truncated=record.headers.get("warc-truncated") or ("unspecified" if record.is_cut else None),
        redirect=resolve_header(location, web_url) if location else None,
        etag=headers.get("etag") or record.headers.get("warc-etag"),
        last_modified=headers.get("last-modified"),
        referral=referral,
        interstitial=BOT_CHECK if head and _is_bot_check(record, head, body_start, media_type) else None,
        warcinfo_id=record.headers.get("warc-warcinfo-id"),
        flaws=flaws,
    )


class RequestPairing:
    """Gives entries the method and login of their request, which may come before or after them."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, Entry] = OrderedDict()
        self._requests: OrderedDict[str, Request] = OrderedDict()

    @property
    def is_waiting(self) -> bool:
        """Whether a request with a login, or other than a GET, still lacks its response."""
        return any(request.method != "GET" or request.has_login for request in self._requests.values())

    def add_entry(self, entry: Entry, names: list[str]) -> None:
        request = next(filter(None, map(self._requests.get, names)), None)
        if request is None:
            _remember(self._entries, names, entry)
            return
        request.describe(entry)
        for name in request.names:
            self._requests.pop(name, None)

    def add_request(self, request: Request) -> None:
        entries = (self._entries.get(name) for name in request.names)
        if entry := next((entry for entry in entries if entry and entry.method is None), None):
            request.describe(entry)
        else:
            _remember(self._requests, request.names, request)


def request_for(record: Record) -> Request:
    method = record.head[:16].partition(b" ")[0].decode("latin-1").upper()
    return Request(method if method.isalpha() else "GET", record.offset, names_of(record), _has_login(record))


def _has_login(request: Record) -> bool:
    """Cookies alone say nothing, since most sites set them. Nor does the password of a proxy."""
    head = request.head.partition(b"\r\n\r\n")[0].lower()
    if b"\nauthorization:" in head:
        return True
    is_proxy_only = b"\nproxy-authorization:" in head and b"\ncookie:" not in head
    return "warc-credentials-masked" in request.headers and not is_proxy_only


def names_of(record: Record) -> list[str]:
    """A request and its response share one of these. The URL serves tools that link them by nothing else."""
    if concurrent := record.headers.get_all("warc-concurrent-to"):
        return [*concurrent, record.id or record.url]
    url = record.url
    return [record.id or url, url]


def _timestamp_of(date: str) -> str:
    return date[:19].replace("-", "").replace("T", "").replace(":", "")


def _remember(table: OrderedDict[str, _T], names: list[str], value: _T) -> None:
    for name in names:
        table.pop(name, None)
        table[name] = value
    while len(table) > _MOST_UNPAIRED:
        table.popitem(last=False)


def _referral(record: Record, status: int, digest: str) -> Referral:
    url = unbracketed(record.headers.get("warc-refers-to-target-uri", ""))
    date = parse_warc_date(record.headers.get("warc-refers-to-date", ""))
    not_modified = status == 304 or "server-not-modified" in record.headers.get("warc-profile", "")
    return Referral(
        not_modified=not_modified,
        record_id=record.headers.get("warc-refers-to"),
        key=surt_key(url) if url else None,
        timestamp=to_timestamp(date) if date else None,
        digest="" if not_modified and digest and has_digest([], digest) else digest,
    )


def _media_type(record: Record, head: ResponseHead | None, body_start: int) -> str:
    headers = head.headers if head else record.headers
    declared = parse_content_type(headers.get("content-type"))[0]
    start = _body(record, head, body_start, SNIFF_BYTES)
    return sniff_media_type(start, "" if declared == "application/http" else declared)


def _is_bot_check(record: Record, head: ResponseHead, body_start: int, media_type: str) -> bool:
    """Indexing can't afford to read every page. A bot check is small, and tiny or led by a script."""
    if record.size <= _LARGEST_JUDGED and is_html(media_type):
        body = _body(record, head, body_start, _LARGEST_JUDGED)
        may_be_one = len(body) < _TINY or head.status != 200 or b"<script" in body[: 2 * _TINY]
        if may_be_one and len(body) < _LARGEST_JUDGED:
            return bool(bot_check(head.status, head.headers, body))
    return challenge_vendor(head.headers) is not None


def _body(record: Record, head: ResponseHead | None, body_start: int, limit: int) -> bytes:
    """The start of the decoded body."""
    if head is None or not ("transfer-encoding" in head.headers or "content-encoding" in head.headers):
        return record.head[body_start : body_start + limit]
    # One piece is mostly enough, but zstd gives nothing until it has a whole block of up to 128 KB.
    pieces = (record.head[at : at + _SNIFF_STEP] for at in range(0, len(record.head), _SNIFF_STEP))
    payload = PayloadReader(head, body_start).read(pieces)
    return peek(ContentDecoder(head.headers, limit).decode(payload), limit)[0]
