"""A document as UTF-8, which is all that the tokenizers read, and the way back to its own bytes."""

import codecs
from collections.abc import Iterable, Iterator

from heritrix_py.web.charsets import sniff_charset

_BACK_TO_ASCII = (b"\x1b(B", b"\x1b(J")


class Source:
    """In many encodings a byte that looks like a quote or a backslash may be half of a character."""

    def __init__(self, body: bytes, charset_label: str | None, media_type: str) -> None:
        self.body = body
        self.codec = sniff_charset(body, charset_label, media_type)
        self._is_stateful = self.codec.startswith("iso2022")
        self._unit = 2 if self.codec.startswith("utf-16") else 1
        if self.codec == "utf-8" or (self._unit == 1 and not self._is_stateful and body.isascii()):
            self.data = body
        else:
            self.data = body.decode(self.codec, "replace").encode()

    def encode(self, markup: bytes) -> bytes:
        """ASCII text in the document's encoding."""
        return markup if self._unit == 1 else markup.decode().encode(self.codec)

    def locate(self, offsets: Iterable[int]) -> Iterator[int]:
        """The offsets in `body` of ascending offsets in `data`, when the two differ."""
        decoder = codecs.getincrementaldecoder(self.codec)("replace")
        position = previous = missing = 0
        for offset in offsets:
            missing += len(self.data[previous:offset].decode())
            previous = offset
            # Every character takes at least one unit, so a step of this size cannot pass the goal.
            while missing > 0 and position < len(self.body):
                start, position = position, min(position + missing * self._unit, len(self.body))
                missing -= _count_decoded(decoder, self.body[start:position])
            # Except that a broken character shows only with the ASCII after it, which is given back.
            found = position + min(missing, 0) * self._unit
            if self._is_stateful and self.body.startswith(_BACK_TO_ASCII, found):
                found += 3
            yield found


def _count_decoded(decoder: codecs.IncrementalDecoder, piece: bytes) -> int:
    try:
        return len(decoder.decode(piece))
    except UnicodeError:
        # Python's ISO-2022 decoders can't hold a long, broken escape sequence between pieces.
        decoder.reset()
        return len(piece)
