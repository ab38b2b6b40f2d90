from libc.stdint cimport uint8_t

from indexer.matching.marks cimport list_marked, no_marks
from indexer.postings.buffer cimport Buffer
from indexer.segments.contents cimport Contents

cdef enum:
    SPAN = 256  # the most documents that add_bounds() is asked about


cdef class Node:
    cdef int document  # the current candidate: -1 before the first, END after the last
    cdef long long cost  # about how many candidates there are
    cdef double window  # set by look(): no document up to `until` scores more
    cdef int until

    cdef int seek(self, int target) except -1
    cdef int matches(self) except -1
    cdef int collect(self, Buffer listed, int documents) except -1
    cdef int mark(self, uint8_t* marks, const int* wanted) except -1
    cdef int best_start(self) except -1
    cdef double score(self) except -1
    cdef double ceiling(self) except -1
    cdef int measure(self, int target, int reach) except -1
    cdef int contender(self, int target, int until, double needed) except -1
    cdef int add_bounds(self, int target, int until, double share, double* bounds) except -1


cdef class Everything(Node):
    cdef Contents contents


cdef inline int holds(Node node, int document) except -1:
    """Whether the node matches a document. The documents asked about must not go down."""
    return node.seek(document) == document and node.matches()


cdef inline int collect_by_marking(Node node, Buffer listed, int documents) except -1:
    cdef Buffer memory = Buffer()
    cdef uint8_t* marks = no_marks(memory, documents)
    node.mark(marks, NULL)
    return list_marked(marks, documents, listed)


cdef inline int look(Node node, int target, int reach) except -1:
    """Set the node's `window` and `until` for the documents from `target` on, without decoding any.

    The window goes at least as far as `reach`, where that is cheap.
    """
    if node.document > reach:
        node.window, node.until = 0, node.document - 1
        return 0
    return node.measure(target, reach)
