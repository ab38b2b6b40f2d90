from libc.stdint cimport uint32_t

cdef enum:
    LISTING_COST = 8  # putting a version on a list costs about as much as testing this many


cdef class Selection:
    cdef readonly size_t size
    cdef readonly size_t refusals
    cdef size_t patience  # the refusals after which the candidates are listed
    cdef const uint32_t[::1] listed
    cdef bint is_listed
    cdef size_t finger  # where the last search of the list ended

    cdef bint holds(self, uint32_t version) noexcept
    cdef long long beyond(self, uint32_t refused) except -1
    cdef long long listed_from(self, long long version) noexcept
