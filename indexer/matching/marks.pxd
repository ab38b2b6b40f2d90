# Sets of documents: as marks, a byte of 0 or 1 for each, or as an ascending list of ints in a buffer.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from indexer.postings.buffer cimport Buffer, room

cdef enum:
    # Clearing and sweeping marks pays only if at least one document in this many is concerned.
    SPARSE = 256


cdef inline uint8_t* no_marks(Buffer memory, size_t documents) except NULL:
    """An empty set, in a buffer that holds nothing else."""
    return <uint8_t*>memset(memory.reserve(documents + 8), 0, documents + 8)


cdef inline int list_marked(const uint8_t* marks, size_t documents, Buffer listed) except -1:
    cdef int* found = <int*>room(listed, 4 * (documents + 8))
    cdef size_t count = 0, first, i
    cdef uint64_t eight
    for first in range(0, documents, 8):
        memcpy(&eight, marks + first, 8)
        if eight == 0x0101010101010101ULL:
            for i in range(8):
                found[count + i] = first + i
            count += 8
        elif eight:
            for i in range(8):
                found[count] = first + i
                count += marks[first + i]
    listed.size += 4 * count
    return 0
