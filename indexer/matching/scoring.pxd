cimport cython
from libc.stdint cimport uint32_t

from indexer.matching.anchors cimport Anchors
from indexer.matching.finders cimport Finder
from indexer.matching.nodes cimport Node
from indexer.postings.layout cimport TermInfo, Weighting
from indexer.segments.contents cimport Contents


@cython.final
cdef class Ranking:
    cdef Weighting weighting
    cdef double k1, anchors, versions
    cdef list hidden  # for each segment, the documents that no statistic counts, ascending

    cdef double idf(self, double holders) noexcept
    cdef double stretch(self, Contents contents) noexcept
    cdef double holders(self, Py_ssize_t segment, Contents contents, const TermInfo* info) except -1


@cython.final
cdef class Scored(Node):
    cdef Ranking ranking
    cdef Finder finder
    cdef Anchors anchors
    cdef bint anchors_match
    cdef int zone
    cdef double scale, stretch
    cdef double last_score  # of `scored_document`
    cdef int scored_document

    cdef double _weigh(self, const uint32_t* counts) noexcept
    cdef double _saturate(self, double frequency) noexcept
