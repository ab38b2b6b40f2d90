cimport cython
from libc.stdint cimport uint8_t, uint64_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.encoder cimport Encoder
from indexer.postings.layout cimport Row
from indexer.segments.dictionary cimport DictionaryWriter


@cython.final
cdef class SegmentWriter:
    cdef object output
    cdef Buffer rows, zones
    cdef DictionaryWriter dictionary
    cdef Encoder encoder
    cdef uint64_t main_tokens, title_tokens, term_start

    cdef int add_row(self, Row row, const uint8_t* zone_runs, size_t size) except -1
    cdef Encoder start_terms(self)
    cdef int drain(self) except -1
    cdef int finish_term(self, const uint8_t* term, int length) except -1
    cdef int finish(self) except -1
