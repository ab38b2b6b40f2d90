from libc.stdint cimport uint8_t, uint64_t


cdef class Source:
    cdef int document_count

    cdef const uint8_t* read(self, uint64_t start, uint64_t size) except NULL
    cdef int fail(self, str cause) except -1
