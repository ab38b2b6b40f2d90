cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from heritrix_py.text.tokens cimport MAX_TERM
from indexer.postings.buffer cimport Buffer
from indexer.postings.layout cimport TermInfo
from indexer.segments.contents cimport Contents


@cython.final
cdef class DictionaryWriter:
    cdef Buffer entries, block_starts
    cdef uint8_t previous[MAX_TERM]
    cdef int previous_length
    cdef uint64_t count

    cdef int add(self, const uint8_t* term, int length, const TermInfo* info) except -1


@cython.final
cdef class DictionaryReader:
    cdef Contents contents
    cdef uint64_t next_block
    cdef const uint8_t* at
    cdef const uint8_t* end

    # The current entry.
    cdef uint8_t term[MAX_TERM]
    cdef int length
    cdef TermInfo info

    cdef int advance(self) except -1
    cdef int seek(self, bytes term) except -1
    cdef int find(self, bytes term) except -1
    cdef int _enter(self, uint64_t block) except -1


cdef inline int compare_terms(
    const uint8_t* a, size_t a_length, const uint8_t* b, size_t b_length
) noexcept nogil:
    """Byte order, which for UTF-8 is also the order of Python's strings."""
    cdef int order = memcmp(a, b, min(a_length, b_length))
    return order if order else (a_length > b_length) - (a_length < b_length)
