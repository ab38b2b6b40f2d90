# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Bit-packing of up to 128 numbers, with the few that are too wide patched in afterwards.

    width                      | low bits
    width + 128, n, high width | low bits | n indexes | n numbers' high bits

The reader knows the count. It loads eight bytes at a time, so eight readable bytes must follow `end`.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from indexer.postings.buffer cimport Buffer

cdef enum:
    PATCHED = 128
    MAX_PACK = 3 + BLOCK * 5 + 16

cdef uint8_t byte_widths[256]
for number in range(256):
    byte_widths[number] = number.bit_length()

# Narrow numbers are looked up a byte at a time: by their width, then by the bits that hold two or four.
cdef uint32_t spread[5][256][4]
for bits in range(1, 5):
    for number in range(256):
        for place in range(4):
            spread[bits][number][place] = number >> bits * place & (1 << bits) - 1


cdef inline int width_of(uint32_t value) noexcept:
    cdef int high = 16 * (value > 0xFFFF)
    high += 8 * (value >> high > 0xFF)
    return high + byte_widths[value >> high]


cdef inline int bytes_for(int count, int width) noexcept:
    return (count * width + 7) >> 3


cdef uint8_t* put_bits(uint8_t* at, const uint32_t* values, int count, int width) noexcept:
    cdef uint64_t pending = 0, mask = (<uint64_t>1 << width) - 1
    cdef int held = 0, i
    for i in range(count):
        pending |= (values[i] & mask) << held
        held += width
        memcpy(at, &pending, 8)
        at += held >> 3
        pending >>= held & ~7
        held &= 7
    return at + (held > 0)


cdef inline void get_four(const uint8_t* at, int shift, uint32_t* values, int width) noexcept:
    cdef uint64_t word, mask = (<uint64_t>1 << width) - 1
    memcpy(&word, at, 8)
    if width <= 2:
        memcpy(values, spread[width][word >> shift & (1 << 4 * width) - 1], 16)
        return
    if width <= 4:
        memcpy(values, spread[width][word >> shift & (1 << 2 * width) - 1], 8)
        memcpy(values + 2, spread[width][word >> (shift + 2 * width) & (1 << 2 * width) - 1], 8)
        return
    values[0] = <uint32_t>(word >> shift & mask)
    values[1] = <uint32_t>(word >> (shift + width) & mask)
    values[2] = <uint32_t>(word >> (shift + 2 * width) & mask)
    values[3] = <uint32_t>(word >> (shift + 3 * width) & mask)


cdef inline void get_eights(const uint8_t* at, uint32_t* values, int eights, int width) noexcept:
    """Eight values fill `width` whole bytes. The width is at most 16."""
    for _ in range(eights):
        get_four(at, 0, values, width)
        get_four(at + (width >> 1), 4 * (width & 1), values + 4, width)
        at += width
        values += 8


cdef void get_bits(const uint8_t* at, uint32_t* values, int count, int width) noexcept:
    cdef uint64_t word, mask = (<uint64_t>1 << width) - 1
    cdef int eights = count >> 3, i
    if width == 0:
        memset(values, 0, count * 4)
        return
    # The common widths are spelled out so that the compiler makes a loop with constant shifts for each.
    if width == 1:
        get_eights(at, values, eights, 1)
    elif width == 2:
        get_eights(at, values, eights, 2)
    elif width == 3:
        get_eights(at, values, eights, 3)
    elif width == 4:
        get_eights(at, values, eights, 4)
    elif width == 5:
        get_eights(at, values, eights, 5)
    elif width == 6:
        get_eights(at, values, eights, 6)
    elif width == 7:
        get_eights(at, values, eights, 7)
    elif width == 8:
        get_eights(at, values, eights, 8)
    elif width == 9:
        get_eights(at, values, eights, 9)
    elif width == 10:
        get_eights(at, values, eights, 10)
    elif width == 11:
        get_eights(at, values, eights, 11)
    elif width == 12:
        get_eights(at, values, eights, 12)
    else:
        eights = 0
    for i in range(8 * eights, count):
        memcpy(&word, at + (i * width >> 3), 8)
        values[i] = <uint32_t>(word >> (i * width & 7) & mask)


cdef int best_width(const uint32_t* values, int count, int widest) noexcept:
    """The width that makes the pack smallest."""
    cdef uint8_t of_width[33]
    cdef int best = widest, best_size = bytes_for(count, widest), patches = 0, size, width, i
    if best_size <= 4:
        return best
    memset(of_width, 0, 33)
    for i in range(count):
        of_width[width_of(values[i])] += 1
    for width in range(widest - 1, -1, -1):
        patches += of_width[width + 1]
        size = 2 + bytes_for(count, width) + patches + bytes_for(patches, widest - width)
        if size < best_size:
            best, best_size = width, size
    return best


cdef int pack(const uint32_t* values, int count, Buffer out) except -1:
    """Append a pack of `count` values."""
    cdef uint8_t* start = out.reserve(MAX_PACK)
    cdef uint8_t* at
    cdef uint32_t highs[BLOCK]
    cdef uint32_t all_bits = 0
    cdef int patches = 0, i
    for i in range(count):
        all_bits |= values[i]
    cdef int widest = width_of(all_bits)
    cdef int width = best_width(values, count, widest)
    if width == widest:
        start[0] = width
        at = put_bits(start + 1, values, count, width)
    else:
        at = put_bits(start + 3, values, count, width)
        for i in range(count):
            at[patches] = i
            highs[patches] = values[i] >> width
            patches += highs[patches] != 0
        at = put_bits(at + patches, highs, patches, widest - width)
        start[0], start[1], start[2] = width | PATCHED, patches, widest - width
    out.size += at - start
    return 0


cdef inline const uint8_t* pack_end(const uint8_t* at, const uint8_t* end, int count) noexcept:
    """Where the pack ends: NULL if it is malformed or ends past `end`, or if `at` is NULL."""
    if at == NULL or at >= end:
        return NULL
    cdef int width = at[0] & ~PATCHED
    cdef int size = 1 + bytes_for(count, width)
    if at[0] & PATCHED:
        if at[1] > count or at[2] == 0 or width + at[2] > 32:
            return NULL
        size += 2 + at[1] + bytes_for(at[1], at[2])
    return at + size if width <= 32 and size <= end - at else NULL


cdef const uint8_t* skip_packs(const uint8_t* at, const uint8_t* end, size_t packs) noexcept:
    """What `pack_end` gives for the last of several full packs."""
    for _ in range(packs):
        at = pack_end(at, end, BLOCK)
    return at


cdef const uint8_t* unpack(const uint8_t* at, const uint8_t* end, int count, uint32_t* values) noexcept:
    """Decode a pack, and return what `pack_end` does."""
    cdef const uint8_t* after = pack_end(at, end, count)
    if after == NULL:
        return NULL
    cdef int width = at[0] & ~PATCHED, i
    if not at[0] & PATCHED:
        get_bits(at + 1, values, count, width)
        return after
    cdef const uint8_t* indexes = at + 3 + bytes_for(count, width)
    cdef uint32_t highs[BLOCK]
    get_bits(at + 3, values, count, width)
    get_bits(indexes + at[1], highs, at[1], at[2])
    for i in range(at[1]):
        if indexes[i] >= count:
            return NULL
        values[indexes[i]] |= highs[i] << width
    return after


def encode_block(values):
    """Pack up to 128 numbers below 2**32."""
    cdef uint32_t numbers[BLOCK]
    cdef Buffer out = Buffer()
    if len(values) > BLOCK:
        raise ValueError("a block holds at most 128 numbers")
    for i in range(len(values)):
        numbers[i] = values[i]
    pack(numbers, len(values), out)
    return out.take()


def decode_block(bytes data not None, int count):
    """The `count` numbers of a pack."""
    cdef uint32_t numbers[BLOCK]
    cdef bytes padded = data + bytes(8)
    cdef const uint8_t* start = padded
    if not 0 <= count <= BLOCK or unpack(start, start + len(data), count, numbers) == NULL:
        raise ValueError("malformed block")
    return [numbers[i] for i in range(count)]
