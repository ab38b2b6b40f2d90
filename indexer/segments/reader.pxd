cimport cython

from indexer.segments.contents cimport Contents


@cython.final
cdef class Segment:
    cdef readonly object path
    cdef Contents _contents

    cdef Contents contents(self)
