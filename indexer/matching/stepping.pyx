# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Moves a cursor by (version, offset), for `first`, `last`, `next` and `prev`."""

cimport cython
from libc.stdint cimport uint32_t

from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport END
from indexer.segments.contents cimport Contents
from indexer.segments.dictionary cimport DictionaryReader
from indexer.segments.reader cimport Segment


cdef long long clamped(number) except? -1:
    """Any integer, brought to just outside the range of version IDs and offsets."""
    return max(-1, min(number, 1 << 32))


@cython.final
cdef class Stepper:
    """One term's cursor in one segment, moved by (version, offset) in either direction."""

    cdef Contents contents
    cdef Cursor cursor  # None if the segment does not hold the term

    def __cinit__(self, Segment segment not None, str term not None):
        self.contents = segment.contents()
        cdef DictionaryReader reader = DictionaryReader(self.contents)
        if reader.find(term.encode("utf-8", "surrogatepass")):
            self.cursor = Cursor()
            self.cursor.open(self.contents, &reader.info)

    def next(self, version, offset):
        """The first occurrence after a position, or None."""
        if self.cursor is None:
            return None
        cdef int target = self.contents.document_from(clamped(version))
        if self.cursor.document > target:
            self.cursor.seek_back(target)
        if self.cursor.seek(target) == END:
            return None
        cdef uint32_t index = 0
        if self.version() == version:
            index = self.positions_before(clamped(offset) + 1)
            if index == self.cursor.frequency:
                if self.cursor.seek(target + 1) == END:
                    return None
                index = 0
        return self.version(), self.cursor.positions()[index]

    def prev(self, version, offset):
        """The last occurrence before a position, or None."""
        if self.cursor is None:
            return None
        cdef int target = self.contents.document_from(clamped(version) + 1) - 1
        if self.cursor.seek_back(target) < 0:
            return None
        cdef uint32_t count = self.positions_before(clamped(offset) if self.version() == version else END)
        if count == 0:
            if self.cursor.seek_back(self.cursor.document - 1) < 0:
                return None
            count = self.positions_before(END)
        return self.version(), self.cursor.positions()[max(count, 1) - 1]

    cdef object version(self):
        return self.contents.rows[self.cursor.document].version

    cdef Py_ssize_t positions_before(self, long long offset) except -1:
        """How many of the term's positions in the current document are below `offset`."""
        cdef const uint32_t* positions = self.cursor.positions()
        cdef uint32_t low = 0, high = self.cursor.frequency, middle
        while low < high:
            middle = (low + high) // 2
            if positions[middle] < offset:
                low = middle + 1
            else:
                high = middle
        return low
