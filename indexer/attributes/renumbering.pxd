cimport cython
from libc.stdint cimport uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer


cdef struct Slot:
    uint32_t old
    uint32_t new  # plus one, so that 0 is an empty slot


@cython.final
cdef class Renumbering:
    cdef Buffer memory
    cdef Slot* slots  # NULL if the numbers stay as they are
    cdef size_t limit, most
    cdef size_t count  # the new numbers so far are below this
    cdef int bits

    cdef inline Slot* slot_of(self, uint32_t old) noexcept:
        cdef size_t at = <uint64_t>(old * 0x9E3779B97F4A7C15ULL) >> (64 - self.bits)
        while self.slots[at].new and self.slots[at].old != old:
            at = (at + 1) & ((<size_t>1 << self.bits) - 1)
        return &self.slots[at]

    cdef inline long long find(self, uint32_t old) noexcept:
        """The new number, or -1 if it is known not to have been added."""
        if self.slots == NULL:
            return <long long>old if old < self.limit else -1
        return <long long>self.slot_of(old).new - 1

    cdef inline long long add(self, uint32_t old) except -1:
        """The new number, which is the next one if it has none yet."""
        return <long long>old if self.slots == NULL and old < self.limit else self.add_slot(old)

    cdef long long add_slot(self, uint32_t old) except -1
