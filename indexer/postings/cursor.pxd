cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.codec cimport BLOCK
from indexer.postings.layout cimport ZONES, Row, Skip, TermInfo, Weighting
from indexer.postings.source cimport Source

cdef enum:
    STRIDE = 8  # how many documents of a block are compared at once


@cython.final
cdef class Cursor:
    cdef Source source
    cdef TermInfo info
    cdef const Skip* skips  # NULL for a list of one block
    cdef int block_count
    cdef int sighted  # the block that block_of() last gave

    cdef int document  # -1 before the first, END after the last
    cdef uint32_t frequency  # set by positions()

    # The current block. Its counts and positions are decoded only when they are asked for.
    cdef int block, held, index
    cdef int documents[BLOCK + STRIDE]  # END follows those held
    cdef int last  # of the documents held: -1 if there are none
    cdef const uint8_t* counts_at  # the first pack of counts that is not decoded
    cdef const uint8_t* block_end
    cdef uint32_t counts[ZONES][BLOCK]
    cdef int counted  # how many of `counts` are decoded
    cdef uint8_t present, used  # a bit for each of `counts`: the block has a pack; it holds more than zeros
    cdef bint weighed
    cdef float weights[BLOCK]  # about what `weigh` gives: see ROUNDING
    cdef uint64_t block_positions

    cdef const uint8_t* pack_at  # NULL until the block's positions are first asked for
    cdef const uint8_t* positions_end
    cdef uint64_t pack_first  # how many of the block's positions come before pack_at
    cdef uint64_t positions_before[BLOCK]  # and before each document
    cdef int positions_document
    cdef bint unpacked
    cdef uint32_t position_gaps[BLOCK]
    cdef Buffer found

    cdef int open(self, Source source, const TermInfo* info) except -1
    cdef int seek(self, int target) except -1
    cdef int seek_back(self, int target) except -2
    cdef int skim(
        self, int target, int until, const Weighting* weighting, const Row* rows, double least
    ) except -1
    cdef int add_weights(
        self, int target, int until, const Weighting* weighting, const Row* rows, double* totals
    ) except -1
    cdef int block_of(self, int target) noexcept
    cdef uint32_t read_frequency(self) except? 0
    cdef int add_counts(self, uint32_t* counts) except -1
    cdef double weight(self, const Weighting* weighting, const Row* rows) except -1
    cdef const uint32_t* positions(self) except NULL
    cdef Py_ssize_t keep_followed(self, uint32_t* starts, Py_ssize_t count, uint32_t distance) except -1
    cdef inline uint64_t _first_position(self) except? 0
    cdef int _weigh(self, const Weighting* weighting, const Row* rows) except -1
    cdef int _load(self, int block) except -1
    cdef int _load_counts(self, int packs) except -1
    cdef int _rewind_positions(self) except -1
    cdef inline int _reach_pack(self, uint64_t number) except -1
