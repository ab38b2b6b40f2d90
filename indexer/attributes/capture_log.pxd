from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef struct Reading:
    const uint8_t* at
    const uint8_t* end
    uint64_t moment
    uint64_t capture
    uint64_t holder


cdef class CaptureLog:
    cdef const uint64_t[::1] starts
    cdef const uint8_t[::1] data
    cdef size_t count
    cdef const uint32_t[::1] only  # in an excerpt, the version of each start
    cdef bint is_excerpt

    cdef Reading read(self, size_t version) noexcept


cdef inline uint64_t read_number(Reading* reading) noexcept nogil:
    cdef uint64_t value = 0
    cdef int shift = 0
    cdef uint8_t byte = 128
    while byte & 128 and reading.at < reading.end and shift < 64:
        byte = reading.at[0]
        reading.at += 1
        value |= <uint64_t>(byte & 127) << shift
        shift += 7
    return value


cdef inline uint64_t signed_step(uint64_t code) noexcept nogil:
    return (code >> 1) ^ (0 - (code & 1))


cdef inline bint advance(Reading* reading) noexcept nogil:
    """Move to the version's next capture, if it has one."""
    if reading.at >= reading.end:
        return False
    reading.moment += read_number(reading)
    reading.capture += signed_step(read_number(reading))
    cdef uint64_t code = read_number(reading)
    reading.holder = reading.holder + signed_step(code - 1) if code else reading.capture
    return True
