# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Every version's captures, in order of time, at about six bytes each.

A capture is three numbers in seven-bit groups: the steps from the one before in moment, in ID, and in the ID
of the capture that holds its payload (plus one; 0 if it holds its own). Signed steps are zigzagged.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from indexer.postings.buffer cimport Buffer

ctypedef fused Number:
    uint32_t
    uint64_t


@cython.final
cdef class CaptureLog:
    def __init__(self, const uint64_t[::1] starts, const uint8_t[::1] data):
        cdef Py_ssize_t i
        if starts.shape[0] == 0 or starts[starts.shape[0] - 1] != <uint64_t>data.shape[0]:
            raise ValueError("the log's length is wrong")
        for i in range(1, starts.shape[0]):
            if starts[i - 1] > starts[i]:
                raise ValueError("the log is out of order")
        self.starts, self.data, self.count = starts, data, starts.shape[0] - 1

    cdef Reading read(self, size_t version) noexcept:
        cdef Reading reading = Reading(NULL, NULL, 0, 0, 0)
        if self.is_excerpt:
            version = place_of(self.only, version)
        if version < self.count and self.starts[version] < self.starts[version + 1]:
            reading.at = &self.data[self.starts[version]]
            reading.end = reading.at + (self.starts[version + 1] - self.starts[version])
        return reading

    def of(self, size_t version):
        cdef Reading reading = self.read(version)
        found = []
        while advance(&reading):
            found.append((reading.moment, reading.capture))
        return found

    def captured(self):
        cdef bytearray mask = bytearray(self.count)
        cdef char* flags = mask
        cdef size_t version
        for version in range(self.count):
            flags[version] = self.starts[version] < self.starts[version + 1]
        return bytes(mask)

    def excerpt(self, const uint32_t[::1] versions, const uint64_t[::1] kept):
        cdef Buffer starts = Buffer(), data = Buffer()
        cdef uint64_t start = 0
        cdef Reading old, written
        cdef Py_ssize_t i
        starts.append(&start, 8)
        for i in range(versions.shape[0]):
            old, written = self.read(versions[i]), Reading(NULL, NULL, 0, 0, 0)
            while advance(&old):
                if holds(kept, old.capture):
                    write_capture(data, &written, old.moment, old.capture, old.holder)
            start = data.size
            starts.append(&start, 8)
        cdef CaptureLog log = CaptureLog(memoryview(starts.take()).cast("Q"), data.take())
        log.only, log.is_excerpt = versions, True
        return log

    def size(self):
        cdef size_t version, total = 0
        cdef Reading reading
        for version in range(self.count):
            reading = self.read(version)
            while advance(&reading):
                total += 1
        return total

    def depending_on(self, const uint64_t[::1] captures):
        cdef size_t version
        cdef Reading reading
        found = []
        for version in range(self.count):
            reading = self.read(version)
            while advance(&reading):
                if holds(captures, reading.capture) or holds(captures, reading.holder):
                    found.append((version, reading.moment, reading.capture))
        return found

    def rewritten(self, size_t count, const uint64_t[::1] added, const uint64_t[::1] dropped):
        cdef Buffer starts = Buffer(), data = Buffer()
        cdef Py_ssize_t new = 0
        cdef size_t version
        cdef uint64_t start = 0
        cdef Reading old, written
        cdef bint has_old, has_new
        starts.append(&start, 8)
        for version in range(count):
            old, written = self.read(version), Reading(NULL, NULL, 0, 0, 0)
            has_old = advance(&old)
            while True:
                has_new = new + 4 <= added.shape[0] and added[new] == version
                if has_old and not (has_new and added[new + 1] < old.moment):
                    if not holds(dropped, old.capture):
                        write_capture(data, &written, old.moment, old.capture, old.holder)
                    has_old = advance(&old)
                elif has_new:
                    write_capture(data, &written, added[new + 1], added[new + 2], added[new + 3])
                    new += 4
                else:
                    break
            start = data.size
            starts.append(&start, 8)
        if new != added.shape[0]:
            raise ValueError("the added captures are out of order")
        return starts.take(), data.take()


cdef inline bint holds(const uint64_t[::1] ascending, uint64_t value) noexcept:
    return place_of(ascending, value) < <size_t>ascending.shape[0]


cdef size_t place_of(const Number[::1] ascending, uint64_t value) noexcept:
    """Where the value is, or else the length."""
    cdef Py_ssize_t low = 0, high = ascending.shape[0], middle
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < ascending.shape[0] and ascending[low] == value else ascending.shape[0]


cdef int write_capture(
    Buffer data, Reading* before, uint64_t moment, uint64_t capture, uint64_t holder
) except -1:
    data.append_varint(moment - before.moment)
    data.append_varint(zigzag(capture - before.capture))
    data.append_varint(0 if holder == capture else zigzag(holder - before.holder) + 1)
    before.moment, before.capture, before.holder = moment, capture, holder
    return 0


cdef inline uint64_t zigzag(uint64_t step) noexcept:
    return (step << 1) ^ (0 - (step >> 63))
