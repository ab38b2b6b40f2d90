cimport cython
from libc.stdint cimport uint8_t, uint32_t

cdef enum:
    MAX_TERM = 128  # bytes of UTF-8; a longer token is known by its beginning


@cython.final
cdef class Scanner:
    cdef str text
    cdef const void* data
    cdef int kind
    cdef Py_ssize_t size

    # The current token: text[start:end], and its term as UTF-8.
    cdef Py_ssize_t start, end
    cdef uint8_t term[MAX_TERM]
    cdef int length

    cdef int advance(self) except -1
    cdef Py_ssize_t _take(self, Py_ssize_t at, uint32_t role) except -1
    cdef Py_ssize_t _take_signs(self, Py_ssize_t at) except -1
    cdef Py_UCS4 _peek(self, Py_ssize_t at) noexcept
