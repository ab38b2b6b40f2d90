"""Make a revisit into a whole record, for when its original is blocked and may not be exported."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import MISSING_SEGMENT
from heritrix_py.warc.payloads import response_head
from heritrix_py.warc.reader import read_block, read_record, read_start
from heritrix_py.warc.records import RECORD_END, BrokenRecord, Record, is_continued
from heritrix_py.warc.writer import record_header
from heritrix_py.web.messages import ResponseHead

_CODING = ("content-length", "transfer-encoding", "content-encoding")
_OF_PAYLOAD = ("warc-payload-digest", "warc-truncated")
_OF_REVISIT = ("warc-type", "warc-profile", "warc-refers-to", "warc-block-digest", "content-", *_OF_PAYLOAD)
_PIECE = 1 << 20


@contextmanager
def standing_alone(
    index: CaptureIndex, revisit: Capture, record: Record, original: Capture
) -> Iterator[tuple[Path, Record]]:
    """A temporary file and its record, which has the revisit's identity and the original's payload."""
    header, start = read_start(original.path, original.offset)
    stored_head, body_start = response_head(header.headers, start)
    own_head, _ = response_head(record.headers, read_start(revisit.path, revisit.offset)[1])
    head = own_head if own_head and own_head.status != 304 else stored_head
    places, is_whole = index.continuations(original.record_id) if is_continued(header.headers) else ([], True)
    if not is_whole:
        raise BrokenRecord(MISSING_SEGMENT)
    fields = [("WARC-Type", "response" if head else original.kind)]
    fields += [field for field in record.headers if not field[0].lower().startswith(_OF_REVISIT)]
    fields += [field for field in header.headers if field[0].lower() in _OF_PAYLOAD]
    content_type = "application/http; msgtype=response" if head else header.headers.get("content-type", "")
    opening = _head_bytes(head, stored_head) if head else b""
    with TemporaryFile() as block, TemporaryDirectory() as folder:
        block.writelines(
            chain(*(read_block(*place) for place in [(original.path, original.offset), *places]))
        )
        size = len(opening) + block.tell() - body_start
        block.seek(body_start)
        path = Path(folder) / "record.warc"
        with path.open("wb") as file:
            file.write(
                record_header([*fields, ("Content-Type", content_type), ("Content-Length", str(size))])
            )
            file.write(opening)
            file.writelines(iter(lambda: block.read(_PIECE), b""))
            file.write(RECORD_END)
        yield path, read_record(path, 0)


def _head_bytes(head: ResponseHead, stored: ResponseHead | None) -> bytes:
    """The payload is the original's, so it is the original's headers that say how it is coded."""
    fields = [field for field in head.headers if field[0].lower() not in _CODING]
    fields += [field for field in (stored.headers if stored else ()) if field[0].lower() in _CODING]
    lines = [f"HTTP/1.1 {head.status} {head.reason}", *(f"{name}: {value}" for name, value in fields), "", ""]
    return "\r\n".join(lines).encode("latin-1", errors="replace")
