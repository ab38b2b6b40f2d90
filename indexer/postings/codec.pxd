from libc.stdint cimport uint8_t, uint32_t

from indexer.postings.buffer cimport Buffer

cdef enum:
    BLOCK = 128

cdef int pack(const uint32_t* values, int count, Buffer out) except -1
cdef const uint8_t* unpack(const uint8_t* at, const uint8_t* end, int count, uint32_t* values) noexcept
cdef const uint8_t* skip_packs(const uint8_t* at, const uint8_t* end, size_t packs) noexcept
