"""Stored text. A pack is an immutable file of documents, each found by its offset.

    u32 header size | header | block | block | ... | anchors

Every part is one zstd frame with a checksum; the header and the anchors are JSON. The text is cut into blocks
between words, so a snippet from the end of a long document costs as little as one from its start.
"""

import json
import os
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import zstandard

from heritrix_py.extract.document import Anchor, Document
from heritrix_py.text.tokens import count_tokens
from indexer.errors import IndexDamaged
from indexer.store.files import new_file_name

SUFFIX = ".text"
BLOCK_CHARACTERS = 16_384

_HEADER_SIZE = struct.Struct("<I")


class TextLocation(NamedTuple):
    pack: str
    offset: int


class PackWriter:
    """Writes one new pack in `folder`. No file is made until there is a document."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / new_file_name(SUFFIX)
        self._file: BinaryIO | None = None
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)

    def add(self, document: Document, media_type: str) -> TextLocation:
        blocks = list(_blocks_of(document.text))
        frames = [self._compress(block) for block in blocks]
        frames.append(self._compressor.compress(_as_json(document.anchors)))
        described = {
            "title": document.title,
            "media_type": media_type,
            "language": document.language,
            "headings": document.headings,
            "peripheral": document.peripheral,
            "pages": document.pages,
            "characters": [0, *accumulate(map(len, blocks))],
            "tokens": [0, *accumulate(map(count_tokens, blocks[:-1]))],
            "bytes": [0, *accumulate(map(len, frames))],
        }
        header = self._compressor.compress(_as_json(described))
        self._file = self._file or self._path.open("xb")
        location = TextLocation(self._path.name, self._file.tell())
        self._file.writelines([_HEADER_SIZE.pack(len(header)), header, *frames])
        return location

    def _compress(self, text: str) -> bytes:
        # A lone surrogate becomes one "?", which keeps every offset.
        return self._compressor.compress(text.encode(errors="replace"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            with self._file as file:
                file.flush()
                os.fsync(file.fileno())


def _as_json(value: object) -> bytes:
    """msgspec is several times faster than `json`. A search writes nothing, and is spared its import."""
    from msgspec.json import encode

    try:
        return encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _blocks_of(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > BLOCK_CHARACTERS:
        limit = start + BLOCK_CHARACTERS
        gap = max(text.rfind(space, limit - BLOCK_CHARACTERS // 4, limit) for space in " \n")
        end = gap + 1 if gap >= 0 else limit
        yield text[start:end]
        start = end
    yield text[start:]


def unpacked(frame: bytes, decompressor: zstandard.ZstdDecompressor, path: Path, offset: int) -> bytes:
    """What one whole frame holds. `path` and `offset` say where it was read, in case it is corrupt."""
    # Decompressed as a stream, so that a corrupt size in the frame's header is never allocated.
    stream = decompressor.decompressobj()
    with suppress(zstandard.ZstdError):
        data = stream.decompress(frame)
        if stream.eof and not stream.unused_data:
            return data
    raise IndexDamaged(f"{path} is corrupt at offset {offset}")


class PackReader:
    """Reads from the packs in `folder`, keeping the latest one open. For one thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: BinaryIO | None = None
        self._path, self._open_size = folder, 0
        self._decompressor = zstandard.ZstdDecompressor()

    def open(self, location: TextLocation) -> "StoredText":
        prefix = self._read(location.pack, location.offset, _HEADER_SIZE.size)
        start = location.offset + _HEADER_SIZE.size
        (size,) = _HEADER_SIZE.unpack(prefix)
        return StoredText(
            self, TextLocation(location.pack, start + size), self.frame(location.pack, start, size)
        )

    def frame(self, pack: str, offset: int, size: int) -> str:
        """The text of one compressed part."""
        frame = self._read(pack, offset, size)
        return unpacked(frame, self._decompressor, self._path, offset).decode()

    def _read(self, pack: str, offset: int, size: int) -> bytes:
        if self._file is None or pack != self._path.name:
            self.close()
            self._path = self._folder / pack
            try:
                self._file = self._path.open("rb")
            except FileNotFoundError:
                raise IndexDamaged(f"{self._path} is missing") from None
            self._open_size = os.fstat(self._file.fileno()).st_size
        if offset + size > self._open_size:
            raise IndexDamaged(f"{self._path} is cut short")
        self._file.seek(offset)
        return self._file.read(size)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


class StoredText:
    """One document in a pack. Its blocks are read when they are needed."""

    def __init__(self, reader: PackReader, frames: TextLocation, header: str) -> None:
        self._reader = reader
        self._frames = frames
        self._header = json.loads(header)
        self._blocks: dict[int, str] = {}
        self.title: str = self._header["title"]
        self.media_type: str = self._header["media_type"]
        self.language: str | None = self._header["language"]
        self.peripheral: list[list[int]] = self._header["peripheral"]
        self.pages: list[int] = self._header["pages"]
        self.block_starts: list[int] = self._header["characters"]
        """The offset of each block's first character, and then the length of the text."""
        self.block_tokens: list[int] = self._header["tokens"]
        """The number of each block's first token. After a block cut inside a word it is one too high."""

    def __len__(self) -> int:
        return self.block_starts[-1]

    def read(self, start: int, end: int) -> str:
        """The characters from `start` to `end`."""
        end = min(end, len(self))
        if start >= end:
            return ""
        first, last = bisect_right(self.block_starts, start) - 1, bisect_right(self.block_starts, end - 1) - 1
        for number in range(first, last + 1):
            if number not in self._blocks:
                self._blocks[number] = self._frame(number)
        text = "".join(self._blocks[number] for number in range(first, last + 1))
        return text[start - self.block_starts[first] : end - self.block_starts[first]]

    def anchors(self) -> list[list[str]]:
        """The outgoing links, each as its URL and its words."""
        from msgspec.json import decode

        anchors: list[list[str]] = decode(self._frame(len(self.block_tokens)))
        return anchors

    def document(self, with_anchors: bool = True) -> Document:
        """The document as it was extracted."""
        anchors = self.anchors() if with_anchors else ()
        return Document(
            title=self.title,
            text=self.read(0, len(self)),
            headings=tuple((start, end) for start, end in self._header["headings"]),
            peripheral=tuple((start, end) for start, end in self.peripheral),
            pages=tuple(self._header["pages"]),
            anchors=tuple(Anchor(*anchor) for anchor in anchors),
            language=self._header["language"],
        )

    def _frame(self, number: int) -> str:
        start, end = self._header["bytes"][number : number + 2]
        return self._reader.frame(self._frames.pack, self._frames.offset + start, end - start)
