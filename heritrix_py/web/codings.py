"""Undoing content codings (gzip, deflate, brotli, zstd) in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from zlib_ng import zlib_ng

from heritrix_py.web.headers import Headers
from heritrix_py.web.media import looks_like_text

MAX_DECODED = 256 * 1024 * 1024
"""The most bytes that a compressed payload may inflate to. A payload that was sent plain has no limit."""

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_MOST_CODINGS = 4
_STEP = 256 * 1024
_SAMPLE = 1024
# The end of each gzip member copies the input that is left over, and a body may have any number of members.
_GZIP_STEP = 64 * 1024
# zstd has no output limit, but inflates at most 32,768-fold: this much input stays under 17 MB.
_ZSTD_STEP = 512


class _Broken(Exception):
    """The compressed stream is damaged or cut short."""


@dataclass(frozen=True, slots=True)
class Decoded:
    """A payload after decoding. With a `problem`, `data` is as much as could be had."""

    data: bytes
    problem: str | None = None


class ContentDecoder:
    """Decodes one payload. A body that is plain in spite of its headers passes as it is."""

    def __init__(self, headers: Headers, limit: int = MAX_DECODED) -> None:
        named = headers.tokens("content-encoding") + headers.tokens("transfer-encoding")
        self.codings = [coding for coding in named if coding in _DECODERS]
        self.problem: str | None = None
        self._limit = limit
        if len(self.codings) > _MOST_CODINGS:
            self.codings, self.problem = [], f"it is compressed more than {_MOST_CODINGS} times over"

    def decode(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        stream = iter(chunks)
        for coding in reversed(self.codings):
            stream = self._undo(coding, stream)
        return stream

    def _undo(self, coding: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        sample, chunks = peek(chunks, _SAMPLE)
        if not _is_encoded(coding, sample):
            yield from chunks
            return
        room = self._limit
        try:
            for piece in _DECODERS[coding](chunks):
                if len(piece) > room:
                    self.problem = f"decoding stopped at the limit of {self._limit:,} bytes"
                    yield piece[:room]
                    return
                room -= len(piece)
                yield piece
        except _Broken as error:
            self.problem = self.problem or f"its {coding} coding is {error}"


def decode_content(payload: bytes, headers: Headers, limit: int = MAX_DECODED) -> Decoded:
    """Decode a de-chunked payload that is already in memory."""
    decoder = ContentDecoder(headers, limit)
    data = b"".join(decoder.decode([payload]))
    return Decoded(data, decoder.problem)


def peek(chunks: Iterator[bytes], count: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `count` bytes of a stream, if it has them, and the whole stream again."""
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) >= count:
            break
    return start, chain([start], chunks)


def _is_encoded(coding: str, start: bytes) -> bool:
    if coding.endswith("gzip"):
        return start.startswith(GZIP_MAGIC)
    if coding == "zstd":
        return start.startswith(ZSTD_MAGIC) or start[1:4] == b"\x2a\x4d\x18"
    # The other two have no magic number, so try them. Text can pass for the start of either by chance.
    produced = False
    try:
        for piece in _DECODERS[coding](iter([start[:_SAMPLE]])):
            if len(piece) >= _STEP:
                return True
            produced = produced or bool(piece)
    except _Broken as error:
        return (produced or str(error) == "cut short") and not looks_like_text(start)
    return bool(start)


def _gzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Members follow one another. Junk after the last is ignored, as browsers do."""
    pieces = (chunk[at : at + _GZIP_STEP] for chunk in chunks for at in range(0, len(chunk), _GZIP_STEP))
    rest = b""
    while True:
        start, member = peek(chain([rest], pieces), len(GZIP_MAGIC))
        if not start.startswith(GZIP_MAGIC):
            return
        inflater = zlib_ng.decompressobj(31)
        yield from _inflate(inflater, member)
        rest = inflater.unused_data


def _deflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The standard means the zlib format, but many servers send the bare stream."""
    start, chunks = peek(chunks, 2)
    wrapped = len(start) > 1 and start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return _inflate(zlib_ng.decompressobj(15 if wrapped else -15), chunks)


def _inflate(inflater: "zlib_ng._Decompress", chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        for chunk in chunks:
            piece = inflater.decompress(chunk, _STEP)
            yield piece
            while not inflater.eof and (inflater.unconsumed_tail or len(piece) == _STEP):
                piece = inflater.decompress(inflater.unconsumed_tail, _STEP)
                yield piece
            if inflater.eof:
                return
    except zlib_ng.error:  # type: ignore[misc]
        raise _Broken("damaged") from None
    raise _Broken("cut short")


def _brotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    import brotli

    decoder = brotli.Decompressor()
    try:
        for chunk in chunks:
            piece = decoder.process(chunk, output_buffer_limit=_STEP)
            yield piece
            while not decoder.is_finished() and (piece or not decoder.can_accept_more_data()):
                piece = decoder.process(b"", output_buffer_limit=_STEP)
                yield piece
            if decoder.is_finished():
                return
    except brotli.error:
        raise _Broken("damaged") from None
    raise _Broken("cut short")


def _zstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    import zstandard

    decoder = zstandard.ZstdDecompressor()
    frame = decoder.decompressobj()
    try:
        for chunk in chunks:
            for at in range(0, len(chunk), _ZSTD_STEP):
                data = chunk[at : at + _ZSTD_STEP]
                while data:
                    frame = decoder.decompressobj() if frame.eof else frame
                    yield frame.decompress(data)
                    data = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError:
        raise _Broken("damaged") from None
    if not frame.eof:
        raise _Broken("cut short")


_DECODERS: dict[str, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
