# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Sets of versions, for filters. One costs as much as it is asked, or as it holds, whichever is less.

A selection tests versions one by one, so a broad filter adds little to a rare word. Once it has refused so
many that a list of its own would have been cheaper, it makes one, and tells the matcher how far to jump.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t, uint64_t

from indexer.attributes.capture_log cimport CaptureLog, Reading, advance
from indexer.postings.buffer cimport Buffer

from array import array
from itertools import chain, compress, count

cdef long long NO_MORE = <long long>UINT32_MAX + 1


cdef class Selection:
    """This base class holds nothing."""

    def __contains__(self, uint32_t version):
        return self.holds(version)

    def sift(self, const uint32_t[::1] versions, bint held=True):
        cdef Buffer kept = Buffer()
        cdef Py_ssize_t i
        for i in range(versions.shape[0]):
            if self.holds(versions[i]) == held:
                kept.append(&versions[i], 4)
        return array("I", kept.take())

    def candidates(self):
        return array("I")

    cdef bint holds(self, uint32_t version) noexcept:
        return False

    cdef long long beyond(self, uint32_t refused) except -1:
        """A later version ID, such that none in between is held."""
        self.refusals += 1
        if not self.is_listed:
            if self.refusals <= self.patience:
                return <long long>refused + 1
            self.listed, self.is_listed = self.candidates(), True
        return self.listed_from(<long long>refused + 1)

    cdef long long listed_from(self, long long version) noexcept:
        """The first listed ID that is at least `version`. It gallops on from where it last stood."""
        cdef size_t length = self.listed.shape[0], low = self.finger, step = 1, middle
        if low and self.listed[low - 1] >= version:
            low = 0
        cdef size_t high = low
        while high < length and self.listed[high] < version:
            low, high, step = high + 1, min(high + step, length), 2 * step
        while low < high:
            middle = low + (high - low) // 2
            if self.listed[middle] < version:
                low = middle + 1
            else:
                high = middle
        self.finger = low
        return self.listed[low] if low < length else NO_MORE


@cython.final
cdef class Listed(Selection):
    def __init__(self, const uint32_t[::1] versions not None):
        cdef Py_ssize_t i
        for i in range(1, versions.shape[0]):
            if versions[i - 1] >= versions[i]:
                raise ValueError("the versions must ascend")
        self.listed, self.is_listed, self.size = versions, True, versions.shape[0]

    def candidates(self):
        return self.listed.base

    cdef bint holds(self, uint32_t version) noexcept:
        return self.listed_from(version) == version


@cython.final
cdef class Marked(Selection):
    cdef const uint8_t[::1] mask

    def __init__(self, const uint8_t[::1] mask not None):
        self.mask, self.size = mask, mask.shape[0]
        self.patience = LISTING_COST * self.size

    def candidates(self):
        return array("I", compress(count(), self.mask.base))

    cdef bint holds(self, uint32_t version) noexcept:
        return version < self.size and self.mask[version] != 0


@cython.final
cdef class WithValue(Selection):
    cdef const uint32_t[::1] column
    cdef Listed values
    cdef object lists

    def __init__(self, const uint32_t[::1] column not None, values, lists):
        self.column, self.values, self.lists = column, Listed(values), lists
        self.size = lists.count(values)
        self.patience = LISTING_COST * self.size if len(values) > 1 else 0

    def candidates(self):
        runs = [self.lists.between(value, value) for value in self.values.candidates()]
        return runs[0] if len(runs) == 1 else array("I", sorted(chain.from_iterable(runs)))

    cdef bint holds(self, uint32_t version) noexcept:
        return version < <size_t>self.column.shape[0] and self.values.holds(self.column[version])


@cython.final
cdef class During(Selection):
    cdef CaptureLog log
    cdef uint64_t first, last
    cdef object nearby

    def __init__(self, CaptureLog log not None, uint64_t first, uint64_t last, nearby):
        self.log, self.first, self.last, self.nearby = log, first, last, nearby
        self.size = len(nearby)
        self.patience = LISTING_COST * self.size

    def candidates(self):
        return array("I", sorted(set(self.nearby)))

    cdef bint holds(self, uint32_t version) noexcept:
        cdef Reading reading = self.log.read(version)
        while advance(&reading):
            if reading.moment >= self.first:
                return reading.moment <= self.last
        return False
