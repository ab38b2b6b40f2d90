from libc.stdint cimport uint8_t, uint32_t

from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport ZONES, Weighting
from indexer.segments.contents cimport Contents


cdef class Finder:
    cdef Contents contents
    cdef list cursors
    cdef Cursor only  # the cursor, if what is sought is just one term
    cdef int document
    cdef long long cost
    cdef bint positional  # whether a candidate may turn out to have no occurrence
    cdef uint32_t counts[ZONES]  # set by count()
    cdef int counted_document

    cdef int seek(self, int target) except -1
    cdef int mark(self, uint8_t* marks, const int* wanted) except -1
    cdef int best_start(self) except -1
    cdef int occurs(self) except -1
    cdef int count(self) except -1
    cdef int estimate(self, uint32_t* counts) except -1
    cdef double impact(self, int target, int reach, int* until) except -1
    cdef int add_weights(self, int target, int until, const Weighting* weighting, double* totals) except -1
    cdef int skim(
        self, int target, int until, const Weighting* weighting, double stretch, double least
    ) except -1


cdef double block_impact(Cursor cursor, int target, int reach, int* until) except -1
