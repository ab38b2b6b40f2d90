# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""A growing block of memory that is freed with its owner. It also holds arrays of C values."""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


@cython.final
cdef class Buffer:
    """`size` bytes at `data`. Growing may move them. tracemalloc counts them."""

    def __dealloc__(self):
        PyMem_RawFree(self.data)

    cdef uint8_t* reserve(self, size_t extra) except NULL:
        """Make room for `extra` bytes after the end, and return their address. The size stays."""
        cdef size_t wanted = self.size + extra
        cdef void* moved
        if wanted > self.capacity or self.data == NULL:
            wanted = max(wanted, self.capacity + self.capacity // 2, <size_t>256)
            moved = PyMem_RawRealloc(self.data, wanted)
            if moved == NULL:
                raise MemoryError
            self.data, self.capacity = <uint8_t*>moved, wanted
        return self.data + self.size

    cdef int append(self, const void* source, size_t count) except -1:
        if count:
            memcpy(self.reserve(count), source, count)
            self.size += count
        return 0

    cdef int append_varint(self, uint64_t value) except -1:
        self.reserve(10)
        while value >= 128:
            self.data[self.size] = <uint8_t>(value | 128)
            self.size += 1
            value >>= 7
        self.data[self.size] = <uint8_t>value
        self.size += 1
        return 0

    cdef bytes take(self):
        """Return the content, and become empty."""
        cdef size_t size = self.size
        self.size = 0
        return (<char*>self.data)[:size] if size else b""
