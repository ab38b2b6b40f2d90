# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Masks from the columns of values, and back."""

from libc.stdint cimport uint8_t, uint32_t

from indexer.postings.buffer cimport Buffer

from array import array


def mask_of(const uint32_t[::1] column, const uint8_t[::1] chosen, const uint8_t[::1] among):
    cdef bytearray mask = bytearray(among.shape[0])
    cdef char* flags = mask
    cdef Py_ssize_t version
    for version in range(min(column.shape[0], among.shape[0])):
        flags[version] = among[version] and column[version] < <size_t>chosen.shape[0] and chosen[column[version]]
    return bytes(mask)


def mask_from(const uint32_t[::1] versions, const uint8_t[::1] among):
    cdef bytearray mask = bytearray(among.shape[0])
    cdef char* flags = mask
    cdef Py_ssize_t i
    for i in range(versions.shape[0]):
        if versions[i] < <size_t>among.shape[0]:
            flags[versions[i]] = among[versions[i]] != 0
    return bytes(mask)


def versions_in(const uint8_t[::1] mask):
    cdef Buffer versions = Buffer()
    cdef uint32_t version
    for version in range(<uint32_t>mask.shape[0]):
        if mask[version]:
            versions.append(&version, 4)
    return array("I", versions.take())


def count_values(const uint32_t[::1] column, size_t values, const uint8_t[::1] among):
    counts = array("I", bytes(4 * values))
    cdef uint32_t[::1] view = counts
    cdef Py_ssize_t version
    for version in range(min(column.shape[0], among.shape[0])):
        if among[version] and column[version] < values:
            view[column[version]] += 1
    return counts
