import gzip
import random
import zlib

import brotli
import pytest
import zstandard

from heritrix_py.web.codings import ContentDecoder, decode_content
from heritrix_py.web.headers import Headers

TEXT = " ".join(str(n) for n in random.Random(1).choices(range(10**6), k=100_000)).encode()
ENCODERS = [
    ("GZip", lambda data: gzip.compress(data, 1)),
    ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:], 1)),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstandard.ZstdCompressor(write_content_size=False).compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data, 1), quality=1)),
]


def coded(name):
    return Headers([("Content-Encoding", name)])


@pytest.mark.parametrize(("name", "encode"), ENCODERS)
@pytest.mark.parametrize("text", [TEXT, b"hi", b""], ids=len)
def test_decoding_in_pieces(name, encode, text):
    data = encode(text)
    decoder = ContentDecoder(coded(name))
    assert b"".join(decoder.decode(data[at : at + 777] for at in range(0, len(data), 777))) == text
    assert decoder.problem is None


def test_a_body_of_very_many_gzip_members_is_decoded():
    decoded = decode_content(gzip.compress(b"a") * 100_000, coded("gzip"))
    assert (decoded.data, decoded.problem) == (b"a" * 100_000, None)


@pytest.mark.parametrize(("name", "encode"), ENCODERS)
def test_a_cut_stream_gives_its_start_and_says_so(name, encode):
    data = encode(TEXT)
    decoded = decode_content(data[: len(data) // 2], coded(name))
    assert decoded.data and TEXT.startswith(decoded.data)
    assert "cut short" in decoded.problem


@pytest.mark.parametrize(("name", "encode"), ENCODERS)
def test_a_bomb_stops_at_the_limit(name, encode):
    decoded = decode_content(encode(bytes(20_000_000)), coded(name), limit=1_000_000)
    assert len(decoded.data) == 1_000_000
    assert "limit" in decoded.problem


@pytest.mark.parametrize("name", ["gzip", "deflate", "br", "zstd", "utf-8"])
@pytest.mark.parametrize(
    "body", [b"<!doctype html><p>Hello there", b'{"a": 1}', b"body{color:red}", TEXT], ids=len
)
def test_a_plain_body_passes_in_spite_of_its_header(name, body):
    decoded = decode_content(body, coded(name))
    assert (decoded.data, decoded.problem) == (body, None)


def test_junk_after_gzip_is_ignored():
    decoded = decode_content(gzip.compress(b"text") + b"<!-- cached -->", coded("gzip"))
    assert (decoded.data, decoded.problem) == (b"text", None)
