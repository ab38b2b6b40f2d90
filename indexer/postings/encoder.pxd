cimport cython
from libc.stdint cimport uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.codec cimport BLOCK
from indexer.postings.layout cimport ZONES, Row, TermInfo, Weighting


@cython.final
cdef class Encoder:
    cdef Buffer out, blocks, skips
    cdef const Row* rows
    cdef Weighting reference

    cdef uint64_t documents, positions_size
    cdef int previous, held, held_positions
    cdef double impact
    cdef uint32_t gaps[BLOCK]
    cdef uint32_t counts[ZONES][BLOCK]
    cdef uint32_t position_gaps[BLOCK]

    cdef int add(self, int document, const uint32_t* counts, const uint32_t* positions) except -1
    cdef int finish_term(self, TermInfo* info) except -1
    cdef int _flush_positions(self) except -1
    cdef int _flush_block(self) except -1
