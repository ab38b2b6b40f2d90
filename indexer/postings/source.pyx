# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""What a cursor needs from the file that holds its postings."""

from libc.stdint cimport uint8_t, uint64_t


cdef class Source:
    """Checked bytes. Documents are numbered below `document_count`."""

    cdef const uint8_t* read(self, uint64_t start, uint64_t size) except NULL:
        """The address of bytes that are known to be sound. At least eight readable bytes follow them."""
        raise NotImplementedError

    cdef int fail(self, str cause) except -1:
        """Raise the error for a damaged file."""
        raise NotImplementedError
