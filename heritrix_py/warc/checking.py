"""Checking one record against the WARC standard and its own digests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from heritrix_py.warc.digests import digest_of_pieces, has_digest, normalise_digest
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.reader import block_chunks, read_record
from heritrix_py.warc.records import RECORD_END, BrokenRecord, Record, stored_head_end
from heritrix_py.web.codings import ContentDecoder
from heritrix_py.web.framing import declared_length, is_chunked
from heritrix_py.web.messages import ResponseHead

_NEED_TARGET = frozenset({"response", "resource", "request", "revisit", "conversion", "continuation"})
_STANDARD_DATE = re.compile(
    r"\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d))?)?)?Z?"
)
_DOUBLED_RETURN = re.compile(rb"[^\r\n]*\r\r\n")


@dataclass(frozen=True, slots=True)
class Remark:
    """Something wrong with a record, or with `is_fault` off a harmless habit of the tool that wrote it."""

    kind: str
    message: str
    is_fault: bool = True


def check_record(path: Path, record: Record) -> list[Remark]:
    remarks = [*_check_fields(record), *flaws_of(record, _http_head(record)[0])]
    # The digests of a block that is cut short can't match, and would only repeat its flaw.
    return (
        remarks if record.is_cut else [*remarks, *_check_block(path, record), *_check_payload(path, record)]
    )


def flaws_of(record: Record, head: ResponseHead | None) -> Iterator[Remark]:
    """What is malformed in a record that is read all the same."""
    if record.flaw:
        yield Remark("framing", record.flaw)
    if has_irregular_date(record) and record.date:
        yield Remark("date", "its WARC-Date is not in the standard form")
    if head and head.status == 0:
        yield Remark("status", "its HTTP status is 0", is_fault=False)
    if record.ending.startswith(b"\r\r") or (head and _DOUBLED_RETURN.match(record.head)):
        yield Remark("line-ends", "its lines end in CR CR LF", is_fault=False)


def has_irregular_date(record: Record) -> bool:
    return record.version != "ARC" and not _STANDARD_DATE.fullmatch(record.headers.get("warc-date", ""))


def payload_digest(path: Path, record: Record) -> str:
    """The digest of the body after de-chunking and before content decoding."""
    return digest_of_pieces(_payload(path, record))


def digest_covers_original(revisit: Record, path: Path, offset: int) -> bool:
    """Whether a revisit's block digest was taken before its body, the same as the original's, was dropped."""
    declared = normalise_digest(revisit.headers.get("warc-block-digest", "")) or "sha1:"
    try:
        original = read_record(path, offset)
    except (BrokenRecord, OSError):
        return False
    body = PayloadReader(None, _http_head(original)[1]).read(block_chunks(path, original))
    return has_digest(chain([revisit.head], body), declared)


def _check_fields(record: Record) -> Iterator[Remark]:
    required = {
        "WARC-Type": True,
        "WARC-Date": True,
        "WARC-Record-ID": record.version != "ARC",
        "WARC-Target-URI": record.type in _NEED_TARGET,
        "WARC-Profile": record.type == "revisit",
    }
    for name, is_required in required.items():
        if is_required and not record.headers.get(name):
            yield Remark("field", f"it lacks the required field {name}")
    if record.headers.get("warc-date") and record.date is None:
        yield Remark("field", "its WARC-Date is not a date")
    if record.version != "ARC" and record.ending != RECORD_END and not record.flaw:
        yield Remark("line-ends", "the record does not end in exactly two CRLFs", is_fault=False)


def _check_block(path: Path, record: Record) -> Iterator[Remark]:
    for name in ("WARC-Block-Digest", "WARC-Payload-Digest"):
        if name in record.headers and normalise_digest(record.headers.get(name, "")) is None:
            yield Remark(
                "digest-unknown", f"its {name} is in no known form, so it was not checked", is_fault=False
            )
    declared = normalise_digest(record.headers.get("warc-block-digest", ""))
    if declared and not has_digest(block_chunks(path, record), declared):
        if record.type == "revisit" and has_digest([], declared):
            yield Remark(
                "revisit-digest", "a revisit has the block digest of nothing, as wget writes it", False
            )
        else:
            yield Remark("block-digest", "its block does not match WARC-Block-Digest")


def _check_payload(path: Path, record: Record) -> Iterator[Remark]:
    # A revisit's payload digest is its original's, and a segment's is that of all the segments together.
    if record.type == "revisit" or "warc-segment-number" in record.headers:
        return
    head, body_start = _http_head(record)
    if head and "warc-truncated" not in record.headers and _is_short(head, record.size - body_start):
        yield Remark("short-body", "the body is shorter than its HTTP Content-Length says", is_fault=False)
    declared = normalise_digest(record.headers.get("warc-payload-digest", ""))
    if declared is None or has_digest(_payload(path, record), declared):
        return
    if head and has_digest(PayloadReader(None, body_start).read(block_chunks(path, record)), declared):
        yield Remark(
            "chunked-digest", "the payload digest covers the chunk markers, as in wget and warcio", False
        )
    elif head and has_digest(ContentDecoder(head.headers).decode(_payload(path, record)), declared):
        yield Remark("decoded-digest", "the payload digest covers the body after content decoding", False)
    else:
        yield Remark("payload-digest", "its payload does not match WARC-Payload-Digest")


def _is_short(head: ResponseHead, body_size: int) -> bool:
    has_body = head.status not in (204, 304) and not is_chunked(head.headers)
    return has_body and 0 < body_size < (declared_length(head.headers) or 0)


def _http_head(record: Record) -> tuple[ResponseHead | None, int]:
    if record.type == "request":
        end = stored_head_end(record.head)
        return None, record.size if end < 0 else end
    return response_head(record.headers, record.head)


def _payload(path: Path, record: Record) -> Iterator[bytes]:
    return PayloadReader(*_http_head(record)).read(block_chunks(path, record))
