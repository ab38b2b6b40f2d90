# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""A column turned round: the versions that have each value. It takes one pass, and then serves a whole commit."""

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t, uint64_t

from indexer.attributes.capture_log cimport CaptureLog, Reading, advance
from indexer.postings.buffer cimport Buffer

from array import array


cdef struct Pair:
    uint32_t value
    uint32_t version


@cython.final
cdef class VersionLists:
    cdef uint64_t[::1] starts  # of the lists of the values from `least` on
    cdef uint32_t least
    cdef object versions

    def count(self, const uint32_t[::1] values):
        cdef uint64_t total = 0
        cdef Py_ssize_t i
        for i in range(values.shape[0]):
            total += self._start(<uint64_t>values[i] + 1) - self._start(values[i])
        return total

    def between(self, uint64_t first, uint64_t last):
        return self.versions[self._start(first) : self._start(last + 1)]

    def value_count(self):
        cdef Py_ssize_t i, count = 0
        for i in range(self.starts.shape[0] - 1):
            count += self.starts[i] < self.starts[i + 1]
        return count

    cdef uint64_t _start(self, uint64_t value) noexcept:
        return self.starts[min(value - self.least, <uint64_t>self.starts.shape[0] - 1)] if value > self.least else 0


def lists_by_value(const uint32_t[::1] column, size_t values, const uint8_t[::1] among):
    cdef size_t size = min(column.shape[0], among.shape[0]), count = 0, version
    cdef Buffer memory = Buffer()
    cdef Pair* pairs = <Pair*>memory.reserve(size * sizeof(Pair))
    for version in range(size):
        pairs[count] = Pair(column[version], version)
        count += among[version] and column[version] < values
    return _sorted(pairs, count)


def lists_by_period(CaptureLog log, uint64_t span):
    if span == 0:
        raise ValueError("a period must have a length")
    cdef Buffer pairs = Buffer()
    cdef Reading reading
    cdef Pair pair
    cdef size_t version
    for version in range(log.count):
        reading, pair = log.read(version), Pair(UINT32_MAX, version)
        while advance(&reading):
            if reading.moment // span != pair.value:
                pair.value = reading.moment // span
                pairs.append(&pair, sizeof(Pair))
    return _sorted(<Pair*>pairs.data, pairs.size // sizeof(Pair))


cdef VersionLists _sorted(const Pair* pairs, size_t count):
    cdef uint32_t least = pairs[0].value if count else 0, greatest = least
    cdef size_t i
    for i in range(count):
        least, greatest = min(least, pairs[i].value), max(greatest, pairs[i].value)
    cdef size_t values = <size_t>(greatest - least) + 1
    cdef uint64_t[::1] starts = array("Q", [0]) * (values + 1)
    listed = array("I", [0]) * count
    cdef uint32_t[::1] versions = listed
    for i in range(count):
        starts[pairs[i].value - least] += 1
    for i in range(values):
        starts[i + 1] += starts[i]
    # Each list is filled from its end, which leaves `starts` true to its name.
    for i in reversed(range(count)):
        starts[pairs[i].value - least] -= 1
        versions[starts[pairs[i].value - least]] = pairs[i].version
    cdef VersionLists lists = VersionLists.__new__(VersionLists)
    lists.starts, lists.least, lists.versions = starts, least, memoryview(listed)
    return lists
