cimport cython
from libc.stdint cimport uint8_t, uint64_t


@cython.final
cdef class Buffer:
    cdef uint8_t* data
    cdef size_t size, capacity

    cdef uint8_t* reserve(self, size_t extra) except NULL
    cdef int append(self, const void* source, size_t count) except -1
    cdef int append_varint(self, uint64_t value) except -1
    cdef bytes take(self)


cdef inline uint8_t* room(Buffer buffer, size_t extra) except NULL:
    """`reserve`, without a call when there is room already."""
    return buffer.data + buffer.size if buffer.size + extra < buffer.capacity else buffer.reserve(extra)


cdef inline const uint8_t* read_varint(const uint8_t* at, const uint8_t* end, uint64_t* value) noexcept:
    """Read a number and return where it ends: NULL if that is past `end`, or if `at` is NULL."""
    cdef int shift = 0
    value[0] = 0
    while at != NULL and at < end and shift < 64:
        value[0] |= <uint64_t>(at[0] & 127) << shift
        if at[0] < 128:
            return at + 1
        at += 1
        shift += 7
    return NULL
