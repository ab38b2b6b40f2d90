cimport cython

from indexer.matching.finders cimport Finder
from indexer.matching.nodes cimport Node
from indexer.matching.scoring cimport Ranking


@cython.final
cdef class Planner:
    cdef Ranking ranking
    cdef list sources
    cdef Py_ssize_t segment_count
    cdef dict entries
    cdef bint reads_positions  # whether a plan so far needs positions to tell what matches
    cdef bint excluding  # whether the part being planned is under a NOT, where anchors do not count

    cdef Node plan(self, query, Py_ssize_t source, int depth)
    cdef Node _plan_group(self, query, Py_ssize_t source, int depth)
    cdef Node _plan_terms(self, query, Py_ssize_t source)
    cdef Finder _finder(self, query, list terms, Py_ssize_t source)
    cdef object _entry(self, str term)
