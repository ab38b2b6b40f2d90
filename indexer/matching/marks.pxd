# Sets of documents, as one bit for each in an array of 64-bit words.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from indexer.postings.buffer cimport Buffer


cdef inline size_t words_for(int documents) noexcept:
    return <size_t>documents // 64 + 1


cdef inline uint64_t* no_marks(Buffer memory, size_t words) except NULL:
    """An empty set, in a buffer that holds nothing else."""
    return <uint64_t*>memset(memory.reserve(8 * words), 0, 8 * words)


cdef inline void mark(uint64_t* marks, uint32_t document) noexcept:
    marks[document >> 6] |= <uint64_t>1 << (document & 63)
