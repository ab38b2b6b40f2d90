cimport cython
from libc.stdint cimport uint8_t, uint64_t

from indexer.postings.layout cimport Row
from indexer.postings.source cimport Source


@cython.final
cdef class Contents(Source):
    cdef object path
    cdef const uint8_t[::1] view
    cdef const uint8_t* base
    cdef bytearray checked  # a flag for each page
    cdef uint64_t dictionary_start, directory_start, term_blocks, zones_start, size
    cdef uint64_t main_tokens, title_tokens
    cdef const Row* rows

    cdef const uint8_t* zone_runs(self, int document, size_t* size) except NULL
    cdef int document_from(self, long long version) noexcept
    cdef int _check_page(self, uint64_t page) except -1
