# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Gives the few numbers that a search meets new ones from 0 on, so that its tables go by its hits."""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

cdef enum:
    DENSE = 4  # with at least one number in this many, they may stay as they are


@cython.final
cdef class Renumbering:
    """For up to `most` different numbers below `limit`."""

    def __cinit__(self, size_t most, size_t limit):
        self.most, self.limit = most, limit
        if limit <= DENSE * most:
            self.most = self.count = limit
            return
        self.bits = 1
        while <size_t>1 << self.bits < 2 * most:
            self.bits += 1
        cdef size_t size = sizeof(Slot) << self.bits
        self.memory = Buffer()
        self.slots = <Slot*>memset(self.memory.reserve(size), 0, size)

    cdef long long add_slot(self, uint32_t old) except -1:
        if old >= self.limit:
            raise ValueError(f"the number {old} is out of range")
        cdef Slot* slot = self.slot_of(old)
        if not slot.new:
            if self.count == self.most:
                raise ValueError("there are more numbers than were announced")
            self.count += 1
            slot[0] = Slot(old, self.count)
        return slot.new - 1
