cimport cython

from indexer.matching.finders cimport Finder
from indexer.segments.contents cimport Contents


@cython.final
cdef class Anchors:
    cdef Finder finder
    cdef Contents pages
    cdef int document  # of `pages`: -1 before the first, END after the last

    cdef int seek(self, int target) except -1
    cdef double strength(self, int document) except -1
