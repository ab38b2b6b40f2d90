cimport cython
from libc.stdint cimport uint32_t

from indexer.postings.buffer cimport Buffer

cdef struct Triple:
    uint32_t first, second, third

cdef struct Run:
    Triple head
    Triple* block
    size_t at, loaded  # in `block`
    unsigned long long next, end  # in the file, counted in triples


@cython.final
cdef class Sorter:
    cdef object file
    cdef Buffer held, spare, heap
    cdef size_t capacity, count, block_size, live
    cdef list ends
    cdef bint is_reading, has_head
    cdef Triple head

    cdef int put(self, uint32_t first, uint32_t second, uint32_t third) except -1
    cdef bint advance(self) except -1
    cdef int _sort(self) except -1
    cdef int _spill(self) except -1
    cdef int _start_reading(self) except -1
    cdef bint _step(self, Run* run) except -1
