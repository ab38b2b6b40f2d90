# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""A hash table that numbers terms in the order in which they are first seen."""

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memset

from indexer.postings.buffer cimport Buffer
from indexer.segments.dictionary cimport compare_terms

import os

cdef enum:
    MAX_TERMS = 1 << 28

# Pages are untrusted: with an unknown seed, none can be written to make its terms collide.
cdef uint64_t seed = int.from_bytes(os.urandom(8), "little")


cdef inline uint64_t word_at(const uint8_t* text, int length) noexcept:
    """Up to eight bytes as a number. Eight must be readable."""
    cdef uint64_t word
    memcpy(&word, text, 8)
    return word if length >= 8 else word & ((<uint64_t>1 << 8 * length) - 1)


cdef inline uint64_t hash_of(const uint8_t* term, int length) noexcept:
    cdef uint64_t mixed = seed
    cdef int at = 0
    while at < length:
        mixed = (mixed ^ word_at(term + at, length - at)) * 0x9E3779B97F4A7C15ULL
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL
        mixed ^= mixed >> 32
        at += 8
    return mixed


cdef int compare_sorted(const void* left, const void* right) noexcept nogil:
    cdef const SortedTerm* a = <const SortedTerm*>left
    cdef const SortedTerm* b = <const SortedTerm*>right
    if a.key != b.key:
        return -1 if a.key < b.key else 1
    return compare_terms(a.text + 1, a.text[0], b.text + 1, b.text[0])


@cython.final
cdef class TermTable:
    """Terms hold no zero byte, so one shorter than eight bytes is wholly known by its slot's head."""

    def __cinit__(self):
        self.slots, self.texts = Buffer(), Buffer()
        self._resize(1024)

    cdef int intern(self, const uint8_t* term, int length) except -1:
        """The term's number. Its buffer must be readable up to a multiple of eight bytes."""
        cdef Slot* slots = <Slot*>self.slots.data
        cdef uint64_t head = word_at(term, length)
        cdef size_t index = hash_of(term, length) & self.mask
        cdef const uint8_t* known
        while slots[index].head:
            if slots[index].head == head:
                known = self.texts.data + slots[index].start
                if length < 8 or (known[0] == length and memcmp(known + 1, term, length) == 0):
                    return slots[index].number
            index = (index + 1) & self.mask
        if self.count >= MAX_TERMS or self.texts.size > UINT32_MAX:
            raise OverflowError("too many terms for one batch")
        cdef uint8_t* text = self.texts.reserve(1 + length + 8)
        text[0] = length
        memcpy(text + 1, term, length)
        slots[index] = Slot(head, self.count, self.texts.size)
        self.texts.size += 1 + length
        self.count += 1
        if self.count > self.mask // 2:
            self._resize(2 * (self.mask + 1))
        return self.count - 1

    cdef Buffer in_order(self):
        """An array of `count` SortedTerm, valid until the next new term."""
        cdef Buffer result = Buffer()
        cdef SortedTerm* terms = <SortedTerm*>result.reserve(self.count * sizeof(SortedTerm))
        cdef const Slot* slots = <Slot*>self.slots.data
        cdef size_t index, filled = 0
        cdef uint64_t key
        cdef int byte
        for index in range(self.mask + 1):
            if slots[index].head:
                key = 0
                for byte in range(8):
                    key = key << 8 | slots[index].head >> 8 * byte & 255
                terms[filled].key = key
                terms[filled].text = self.texts.data + slots[index].start
                terms[filled].number = slots[index].number
                filled += 1
        qsort(terms, filled, sizeof(SortedTerm), compare_sorted)
        return result

    cdef int _resize(self, size_t size) except -1:
        cdef Buffer larger = Buffer()
        cdef Slot* slots = <Slot*>memset(larger.reserve(size * sizeof(Slot)), 0, size * sizeof(Slot))
        cdef const Slot* old = <Slot*>self.slots.data
        cdef const uint8_t* text
        cdef size_t old_index, index
        for old_index in range(self.slots.size // sizeof(Slot)):
            if old[old_index].head:
                text = self.texts.data + old[old_index].start
                index = hash_of(text + 1, text[0]) & (size - 1)
                while slots[index].head:
                    index = (index + 1) & (size - 1)
                slots[index] = old[old_index]
        larger.size = size * sizeof(Slot)
        self.slots, self.mask = larger, size - 1
        return 0
