# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Three ways to count what two ascending lists share. They differ only in how they advance in the longer."""


cdef Py_ssize_t bisect(const unsigned* values, Py_ssize_t low, Py_ssize_t high, unsigned wanted) noexcept:
    cdef Py_ssize_t middle
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def linear(const unsigned[::1] few, const unsigned[::1] many):
    cdef Py_ssize_t size = many.shape[0], at = 0, shared = 0, i
    for i in range(few.shape[0]):
        while at < size and many[at] < few[i]:
            at += 1
        shared += at < size and many[at] == few[i]
    return shared


def binary(const unsigned[::1] few, const unsigned[::1] many):
    cdef Py_ssize_t size = many.shape[0], at = 0, shared = 0, i
    for i in range(few.shape[0]):
        at = bisect(&many[0], at, size, few[i])
        shared += at < size and many[at] == few[i]
    return shared


def galloping(const unsigned[::1] few, const unsigned[::1] many):
    cdef Py_ssize_t size = many.shape[0], at = 0, shared = 0, high, step, i
    for i in range(few.shape[0]):
        high, step = at, 1
        while high < size and many[high] < few[i]:
            at = high + 1
            high += step
            step *= 2
        at = bisect(&many[0], at, min(high, size), few[i])
        shared += at < size and many[at] == few[i]
    return shared
