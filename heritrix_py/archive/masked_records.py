"""A record's block without its cookies and credentials, for a copy that leaves the collection."""

import re
from collections.abc import Iterator
from pathlib import Path

from heritrix_py.warc.reader import block_chunks
from heritrix_py.warc.records import Record
from heritrix_py.web.codings import peek
from heritrix_py.web.credentials import masked_head
from heritrix_py.web.messages import MAX_HEAD, find_head_end

# The heads that this crawler keeps in a metadata record, each escaped onto one line.
_KEPT_HEAD = re.compile(rb"^((?:notModified|interim)Response: )([^\r\n]*)", re.MULTILINE)
_INTERIM = re.compile(rb"\s*HTTP/\S+ +1(?!01)\d\d\b")


class MaskedBlock:
    """Only HTTP heads change, so the payload and its digest stay as they were."""

    def __init__(self, path: Path, record: Record) -> None:
        self._path, self._record = path, record
        self._original = self._masked = b""
        chunks = block_chunks(path, record)
        if record.type == "metadata" and record.headers.get("content-type") == "application/warc-fields":
            self._original = b"".join(chunks)
            self._masked = _KEPT_HEAD.sub(_masked_line, self._original)
        elif record.type in ("request", "response", "revisit"):
            start = peek(chunks, MAX_HEAD)[0]
            self._original = start[: _end_of_heads(start)]
            self._masked = masked_head(self._original)

    @property
    def differs(self) -> bool:
        return self._masked != self._original

    @property
    def size(self) -> int:
        return self._record.size + len(self._masked) - len(self._original)

    def chunks(self) -> Iterator[bytes]:
        yield self._masked
        skip = len(self._original)
        for chunk in block_chunks(self._path, self._record):
            yield chunk[skip:]
            skip = max(skip - len(chunk), 0)


def _end_of_heads(block: bytes) -> int:
    """Other tools keep a `100 Continue` in the block, before the real head."""
    start = 0
    while (end := find_head_end(block, start)) > 0 and _INTERIM.match(block, start):
        start = end
    return end if end > 0 else len(block)


def _masked_line(line: re.Match[bytes]) -> bytes:
    head = line[2].decode("unicode_escape", "replace").encode("latin-1", "replace")
    return line[1] + masked_head(head).decode("latin-1").encode("unicode_escape")
