cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.codec cimport BLOCK
from indexer.postings.layout cimport ZONES, Row, Skip, TermInfo, Weighting
from indexer.postings.source cimport Source


@cython.final
cdef class Cursor:
    cdef Source source
    cdef TermInfo info
    cdef const Skip* skips  # NULL for a list of one block
    cdef int block_count

    cdef int document  # -1 before the first, END after the last
    cdef uint32_t frequency  # set by positions()

    # The current block. Its counts and positions are decoded only when they are asked for.
    cdef int block, held, index
    cdef uint32_t documents[BLOCK]
    cdef const uint8_t* counts_at  # NULL once decoded
    cdef const uint8_t* block_end
    cdef uint32_t counts[ZONES][BLOCK]
    cdef uint64_t block_positions

    cdef const uint8_t* pack_at  # NULL until the block's positions are first asked for
    cdef const uint8_t* positions_end
    cdef uint64_t pack_first, summed  # numbers of positions: before pack_at, and before summed_index
    cdef int summed_index, positions_document
    cdef bint unpacked
    cdef uint32_t position_gaps[BLOCK]
    cdef Buffer found

    cdef int open(self, Source source, const TermInfo* info) except -1
    cdef int seek(self, int target) except -1
    cdef int seek_back(self, int target) except -2
    cdef int skim(
        self, int target, int until, const Weighting* weighting, const Row* rows, double least
    ) except -1
    cdef int block_of(self, int target) noexcept
    cdef uint32_t read_frequency(self) except? 0
    cdef int add_counts(self, uint32_t* counts) except -1
    cdef const uint32_t* positions(self) except NULL
    cdef int _load(self, int block) except -1
    cdef int _load_counts(self) except -1
    cdef int _rewind_positions(self) except -1
    cdef int _reach_pack(self, uint64_t number) except -1
