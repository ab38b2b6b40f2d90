# cython: language_level=3, wraparound=False
"""How digests, record IDs and fields are written. Every capture needs several of each."""

import re

from cpython.unicode cimport PyUnicode_DecodeASCII

cdef const char* BASE32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
cdef const char* HEX = b"0123456789abcdef"

_LINE_BREAKS = re.compile(r"[\r\n\0]+")

cdef enum:
    LONGEST_DIGEST = 64


def base32(bytes raw not None):
    if len(raw) > LONGEST_DIGEST:
        raise ValueError("too long for a digest")
    cdef char text[2 * LONGEST_DIGEST]
    cdef unsigned int bits = 0
    cdef int bit_count = 0, size = 0
    cdef unsigned char byte
    for byte in raw:
        bits, bit_count = bits << 8 | byte, bit_count + 8
        while bit_count >= 5:
            bit_count -= 5
            text[size] = BASE32[bits >> bit_count & 31]
            size += 1
    if bit_count:
        text[size] = BASE32[bits << (5 - bit_count) & 31]
        size += 1
    return PyUnicode_DecodeASCII(text, size, NULL)


def record_ids(bytes random not None):
    cdef const unsigned char* data = random
    cdef char text[36]
    cdef Py_ssize_t start
    cdef int i, at
    cdef list ids = []
    for start in range(0, len(random) - 15, 16):
        at = 0
        for i in range(16):
            if i in (4, 6, 8, 10):
                text[at] = b"-"
                at += 1
            text[at], text[at + 1] = HEX[data[start + i] >> 4], HEX[data[start + i] & 15]
            at += 2
        # The version and the variant.
        text[14], text[19] = b"4", HEX[8 | data[start + 8] >> 4 & 3]
        ids.append(f"<urn:uuid:{PyUnicode_DecodeASCII(text, 36, NULL)}>")
    return ids


def warc_fields(pairs):
    cdef list pieces = []
    for name, value in pairs:
        pieces.extend((on_one_line(name), ": ", on_one_line(value), "\r\n"))
    return "".join(pieces).encode("utf-8", "replace")


cdef str on_one_line(text):
    # Not a cast: a value may be of a subclass, such as a StrEnum.
    cdef str line = str.__str__(text)
    cdef Py_UCS4 c
    for c in line:
        if c in "\r\n\0":
            return _LINE_BREAKS.sub(" ", line)
    return line
