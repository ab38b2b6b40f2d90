"""A record's block as an HTTP head and a payload."""

import re
from collections.abc import Iterator

from heritrix_py.warc.records import stored_head_end
from heritrix_py.web.codings import peek
from heritrix_py.web.framing import BodyFramer, is_chunked, starts_with_chunk
from heritrix_py.web.headers import Headers
from heritrix_py.web.messages import MalformedMessage, ResponseHead, parse_response_head

_CHUNK_SAMPLE = 1024
# Tools that record through a browser write 0 for a status that they were not told.
_NO_STATUS = re.compile(rb"(HTTP/[\d.]+) +(?:00?|-1)(?=\s)")


def response_head(warc_headers: Headers, block_start: bytes) -> tuple[ResponseHead | None, int]:
    """The final HTTP head in a block, and where its body starts. Without one, the block is all body."""
    if warc_headers.get("warc-type", "").lower() not in ("response", "revisit"):
        return None, 0
    head, start = None, 0
    # Other tools store "100 Continue" in front of the response.
    while head is None or head.is_interim:
        end = stored_head_end(block_start, start)
        end = len(block_start) if end < 0 else end
        try:
            head = parse_response_head(_with_status(block_start[start:end]))
        except MalformedMessage:
            break
        start = end
    return head, start


def _with_status(head: bytes) -> bytes:
    found = _NO_STATUS.match(head)
    return found[1] + b" 000" + head[found.end() :] if found else head


class PayloadReader:
    """Takes a stored body out of its chunks. `problem` says afterwards whether they were broken.

    Content-Length is not applied: tools that store a body decoded leave the old length in its head.
    """

    def __init__(self, head: ResponseHead | None, body_start: int) -> None:
        self._head = head
        self._body_start = body_start
        self.problem: str | None = None

    def read(self, block: Iterator[bytes]) -> Iterator[bytes]:
        chunked = self._head is not None and is_chunked(self._head.headers)
        start, block = peek(block, self._body_start + (_CHUNK_SAMPLE if chunked else 0))
        next(block)
        start = start[self._body_start :]
        if self._head is None or not chunked or not starts_with_chunk(start):
            yield start
            yield from block
            return
        framer = BodyFramer(self._head)
        yield framer.feed(start)
        yield from map(framer.feed, block)
        if framer.malformed:
            self.problem = "one of its chunks is malformed"
