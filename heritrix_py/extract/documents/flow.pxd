cimport cython

cdef enum Gap:
    NONE, SPACE, LINE


@cython.final
cdef class Flow:
    cdef readonly str text, title
    cdef readonly Py_ssize_t unlinked
    cdef readonly list headings, links, regions, metadata

    cdef Py_UCS4* characters
    cdef Py_ssize_t length, capacity
    cdef Gap gap  # Owed before the next word.
    cdef int in_link, in_preformatted
    cdef dict meanings  # Of the character references met so far.

    cdef void separate(self, Gap gap) noexcept
    cdef int write(self, str text) except -1
    cdef int write_literal(self, const char* at, const char* end) except -1
    cdef int write_escaped(self, const char* at, const char* end) except -1
    cdef Py_ssize_t word_start(self, Py_ssize_t position) noexcept
    cdef str finish(self)
    cdef int _reserve(self, Py_ssize_t more) except -1
