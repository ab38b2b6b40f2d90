# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Sorts more triples of numbers than fit in memory: a radix sort makes runs in a file, and a heap merges them."""

cimport cython
from cpython.buffer cimport PyBUF_READ, PyBUF_WRITE
from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint32_t
from libc.string cimport memset

from indexer.postings.buffer cimport Buffer

cdef enum:
    DIGIT_BITS = 11
    DIGITS = 1 << DIGIT_BITS


cdef inline bint precedes(const Triple* a, const Triple* b) noexcept:
    if a.first != b.first:
        return a.first < b.first
    return a.second < b.second if a.second != b.second else a.third < b.third


cdef void sift_down(Run* heap, size_t count, size_t at) noexcept:
    cdef size_t child = 2 * at + 1
    while child < count:
        child += child + 1 < count and precedes(&heap[child + 1].head, &heap[child].head)
        if not precedes(&heap[child].head, &heap[at].head):
            return
        heap[at], heap[child] = heap[child], heap[at]
        at, child = child, 2 * child + 1


cdef void distribute(const Triple* source, Triple* target, size_t count, int column, int shift) noexcept:
    """A stable sort by one digit."""
    cdef size_t places[DIGITS]
    cdef size_t at, total = 0
    cdef uint32_t digit
    memset(places, 0, sizeof(places))
    for at in range(count):
        places[(<const uint32_t*>&source[at])[column] >> shift & DIGITS - 1] += 1
    for at in range(<size_t>DIGITS):
        places[at], total = total, total + places[at]
    for at in range(count):
        digit = (<const uint32_t*>&source[at])[column] >> shift & DIGITS - 1
        target[places[digit]] = source[at]
        places[digit] += 1


@cython.final
cdef class Sorter:
    def __cinit__(self, file, size_t capacity):
        self.file, self.capacity, self.ends = file, capacity or 1, []
        self.held, self.spare, self.heap = Buffer(), Buffer(), Buffer()
        self.held.reserve(self.capacity * sizeof(Triple))
        self.spare.reserve(self.capacity * sizeof(Triple))

    def add(self, uint32_t first, uint32_t second, uint32_t third):
        self.put(first, second, third)

    def __iter__(self):
        while self.advance():
            yield self.head.first, self.head.second, self.head.third

    cdef int put(self, uint32_t first, uint32_t second, uint32_t third) except -1:
        if self.is_reading:
            raise ValueError("the sorter is being read")
        if self.count == self.capacity:
            self._spill()
        (<Triple*>self.held.data)[self.count] = Triple(first, second, third)
        self.count += 1
        return 0

    cdef bint advance(self) except -1:
        """Move `head` to the next different triple, if there is one."""
        if not self.is_reading:
            self._start_reading()
        cdef Run* heap = <Run*>self.heap.data
        cdef bint is_new
        while self.live:
            is_new = not self.has_head or precedes(&self.head, &heap.head)
            self.head, self.has_head = heap.head, True
            if not self._step(heap):
                self.live -= 1
                heap[0] = heap[self.live]
            sift_down(heap, self.live, 0)
            if is_new:
                return True
        self.held = Buffer()
        return False

    cdef int _sort(self) except -1:
        cdef int column, shift
        cdef size_t at
        cdef uint32_t used
        for column in range(2, -1, -1):
            used = 0
            for at in range(self.count):
                used |= (<uint32_t*>self.held.data)[3 * at + column]
            for shift in range(0, 32, DIGIT_BITS):
                if used >> shift:
                    distribute(<Triple*>self.held.data, <Triple*>self.spare.data, self.count, column, shift)
                    self.held, self.spare = self.spare, self.held
        return 0

    cdef int _spill(self) except -1:
        PyErr_CheckSignals()
        self._sort()
        self.file.write(PyMemoryView_FromMemory(<char*>self.held.data, self.count * sizeof(Triple), PyBUF_READ))
        self.ends.append(self.file.tell() // sizeof(Triple))
        self.count = 0
        return 0

    cdef int _start_reading(self) except -1:
        """Share out the memory among the runs. A run is never empty."""
        self.is_reading = True
        if not self.count:
            return 0
        self._spill()
        self.spare = Buffer()
        cdef size_t at, runs = len(self.ends)
        self.block_size = self.capacity // runs or 1
        cdef Triple* blocks = <Triple*>self.held.reserve(runs * self.block_size * sizeof(Triple))
        cdef Run* heap = <Run*>self.heap.reserve(runs * sizeof(Run))
        for at in range(runs):
            heap[at].block, heap[at].at, heap[at].loaded = blocks + at * self.block_size, 0, 0
            heap[at].next, heap[at].end = self.ends[at - 1] if at else 0, self.ends[at]
            self._step(&heap[at])
        for at in range(runs):
            sift_down(heap, runs, runs - 1 - at)
        self.live = runs
        return 0

    cdef bint _step(self, Run* run) except -1:
        """Move a run's head on, if it has more."""
        cdef size_t count, size
        if run.at == run.loaded:
            if run.next == run.end:
                return False
            PyErr_CheckSignals()
            count = min(self.block_size, run.end - run.next)
            size = count * sizeof(Triple)
            self.file.seek(run.next * sizeof(Triple))
            if self.file.readinto(PyMemoryView_FromMemory(<char*>run.block, size, PyBUF_WRITE)) != size:
                raise OSError("a temporary file was cut short")
            run.at, run.loaded, run.next = 0, count, run.next + count
        run.head = run.block[run.at]
        run.at += 1
        return True
