"""Labelled digests, as WARC fields hold them: `sha1:` and base32."""

import hashlib
from base64 import b32decode, b64decode
from collections.abc import Iterable

from heritrix_py.warc.spelling import base32


class Digest:
    """A digest computed piece by piece."""

    def __init__(self, data: bytes = b"", algorithm: str = "sha1") -> None:
        self._hash = hashlib.new(algorithm, data, usedforsecurity=False)

    def update(self, data: bytes | bytearray | memoryview) -> None:
        self._hash.update(data)

    def label(self) -> str:
        return _label(self._hash.name, self._hash.digest())


def digest_of(data: bytes) -> str:
    return _label("sha1", hashlib.sha1(data, usedforsecurity=False).digest())


def digest_of_pieces(pieces: Iterable[bytes], algorithm: str = "sha1") -> str:
    digest = Digest(algorithm=algorithm)
    for piece in pieces:
        digest.update(piece)
    return digest.label()


def has_digest(pieces: Iterable[bytes], label: str) -> bool:
    """Whether some bytes have a digest that `normalise_digest` returned, in whatever algorithm."""
    return digest_of_pieces(pieces, label.partition(":")[0]) == label


def normalise_digest(label: str) -> str | None:
    """Another tool's digest in our spelling, from base32, hex or base64. None if it can't be read."""
    name, _, value = label.strip().rpartition(":")
    name = name.lower().replace("-", "") or "sha1"
    if name == "sha1" and len(value) == 32:
        return f"sha1:{value.upper()}"
    if name not in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
        return None
    size = hashlib.new(name, usedforsecurity=False).digest_size
    value = value.rstrip("=")
    try:
        if len(value) == size * 2:
            raw = bytes.fromhex(value)
        elif len(value) == -(-size * 8 // 5):
            raw = b32decode(value + "=" * (-len(value) % 8), casefold=True)
        else:
            raw = b64decode(value.replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return None
    return _label(name, raw) if len(raw) == size else None


def _label(algorithm: str, raw: bytes) -> str:
    return f"{algorithm}:{base32(raw)}"
