cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer

cdef struct Slot:
    uint64_t head  # the term's first eight bytes, padded with zeros; 0 in a free slot
    uint32_t number
    uint32_t start  # of the term's length byte in `texts`

cdef struct SortedTerm:
    uint64_t key
    const uint8_t* text  # a length byte, then the term
    uint32_t number


@cython.final
cdef class TermTable:
    cdef Buffer slots, texts
    cdef size_t mask
    cdef uint32_t count

    cdef int intern(self, const uint8_t* term, int length) except -1
    cdef Buffer in_order(self)
    cdef int _resize(self, size_t size) except -1
