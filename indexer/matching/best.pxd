cimport cython
from libc.stdint cimport uint32_t

from indexer.postings.buffer cimport Buffer

cdef struct Hit:
    double score
    uint32_t version
    uint32_t group


@cython.final
cdef class BestHits:
    cdef Buffer memory
    cdef Hit* hits
    cdef Py_ssize_t count, limit
    cdef bint grouped
    cdef double threshold  # a lower score cannot enter

    cdef int offer(self, Hit hit) except -1
    cdef list ranked(self)
    cdef void _compact(self) noexcept
