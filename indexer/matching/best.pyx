# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Keeps the best hits seen so far, one for each group."""

cimport cython
from libc.math cimport INFINITY
from libc.stdlib cimport qsort

from indexer.postings.buffer cimport Buffer

cdef enum:
    # Up to this limit the hits are kept in order. Beyond it, they are sorted in batches.
    SHORT_LIST = 256


cdef inline bint beats(const Hit* a, const Hit* b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.version > b.version)


cdef int by_rank(const void* a, const void* b) noexcept nogil:
    return <int>beats(<const Hit*>b, <const Hit*>a) - <int>beats(<const Hit*>a, <const Hit*>b)


cdef int by_group(const void* a, const void* b) noexcept nogil:
    if (<const Hit*>a).group != (<const Hit*>b).group:
        return -1 if (<const Hit*>a).group < (<const Hit*>b).group else 1
    return by_rank(a, b)


@cython.final
cdef class BestHits:
    """Of equal scores the higher version ID wins, so the order of offers makes no difference."""

    def __init__(self, Py_ssize_t limit, bint grouped):
        self.limit, self.grouped = limit, grouped
        self.memory = Buffer()
        self.hits = <Hit*>self.memory.reserve((2 * limit + 1) * sizeof(Hit))
        self.threshold = -INFINITY if limit else INFINITY

    cdef int offer(self, Hit hit) except -1:
        cdef Py_ssize_t free = self.count, i
        if hit.score < self.threshold:
            return 0
        if self.limit > SHORT_LIST:
            self.hits[self.count] = hit
            self.count += 1
            if self.count == 2 * self.limit:
                self._compact()
            return 0
        for i in range(self.count):
            if self.hits[i].group == hit.group:
                if beats(&self.hits[i], &hit):
                    return 0
                free = i
        if free == self.count and self.count < self.limit:
            self.count += 1
        while free > 0 and beats(&hit, &self.hits[free - 1]):
            self.hits[free] = self.hits[free - 1]
            free -= 1
        self.hits[free] = hit
        if 0 < self.count == self.limit:
            self.threshold = self.hits[self.count - 1].score
        return 0

    cdef list ranked(self):
        """(version ID, score), best first."""
        if self.limit > SHORT_LIST:
            self._compact()
        return [(self.hits[i].version, self.hits[i].score) for i in range(self.count)]

    cdef void _compact(self) noexcept:
        cdef Py_ssize_t kept = 0, i
        if self.grouped:
            qsort(self.hits, self.count, sizeof(Hit), by_group)
            for i in range(self.count):
                if kept == 0 or self.hits[i].group != self.hits[kept - 1].group:
                    self.hits[kept] = self.hits[i]
                    kept += 1
            self.count = kept
        qsort(self.hits, self.count, sizeof(Hit), by_rank)
        if self.count >= self.limit:
            self.count = self.limit
            self.threshold = self.hits[self.count - 1].score
