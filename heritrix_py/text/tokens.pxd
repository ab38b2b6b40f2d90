cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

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


# Passes over most unwanted tokens without making a string of them. It starts as all zeros.
cdef struct Sieve:
    uint64_t lengths[256]  # for each sketch, a bit for each length wanted


cdef inline uint8_t sketch(const uint8_t* term, Py_ssize_t length) noexcept:
    return <uint8_t>(term[0] * 31 + term[length - 1] * 7 + term[length >> 1])


cdef inline void want(Sieve* sieve, const uint8_t* term, Py_ssize_t length) noexcept:
    if length:
        sieve.lengths[sketch(term, length)] |= <uint64_t>1 << (length & 63)


cdef inline bint may_want(const Sieve* sieve, const uint8_t* term, Py_ssize_t length) noexcept:
    return length and sieve.lengths[sketch(term, length)] >> (length & 63) & 1
