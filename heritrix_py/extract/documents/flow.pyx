# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Lay out text with one space or line break between words, and none at either end."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.string cimport memchr

import html

from heritrix_py.extract.scanner.entities import unescape


cdef struct Pen:
    Py_UCS4* characters
    Py_ssize_t length
    Gap gap
    bint keep_lines


cdef inline void put(Pen* pen, Py_UCS4 c) noexcept:
    if c <= 32 or (c >= 127 and (c <= 160 or Py_UNICODE_ISSPACE(c))):
        pen.gap = LINE if pen.gap == LINE or (pen.keep_lines and c in "\n\r\f") else SPACE
    elif c != 0xAD and c != 0xFEFF:  # A soft hyphen or byte order mark shows nothing.
        if pen.gap != NONE and pen.length:
            pen.characters[pen.length] = 10 if pen.gap == LINE else 32
            pen.length += 1
        pen.gap = NONE
        pen.characters[pen.length] = c
        pen.length += 1


cdef inline const char* reference_end(const char* at, const char* end) noexcept:
    """The end of all that may belong to the character reference at an "&"."""
    at += 2 if end - at > 1 and at[1] == c'#' else 1
    while at < end and (c'a' <= (at[0] | 32) <= c'z' or c'0' <= at[0] <= c'9'):
        at += 1
    return at + (at < end and at[0] == c';')


@cython.final
cdef class Flow:
    """A text in the making, with the places of its elements."""

    def __cinit__(self):
        self.headings, self.links, self.regions, self.metadata, self.meanings = [], [], [], [], {}

    def __dealloc__(self):
        PyMem_Free(self.characters)

    cdef void separate(self, Gap gap) noexcept:
        if gap > self.gap:
            self.gap = gap

    cdef int write(self, str text) except -1:
        cdef Py_UCS4 c
        self._reserve(len(text))
        cdef Pen pen = Pen(self.characters, self.length, self.gap, self.in_preformatted > 0)
        for c in text:
            put(&pen, c)
        return lift(self, &pen)

    cdef int write_literal(self, const char* at, const char* end) except -1:
        """Write a page's UTF-8. As in a browser, a NUL leaves no trace."""
        cdef unsigned int c
        cdef int more
        self._reserve(end - at)
        cdef Pen pen = Pen(self.characters, self.length, self.gap, self.in_preformatted > 0)
        while at < end:
            c = <unsigned char>at[0]
            at += 1
            if c >= 0x80:
                more = 1 + (c >= 0xE0) + (c >= 0xF0)
                c &= 0x3F >> more
                while more and at < end:
                    c = c << 6 | at[0] & 0x3F
                    at += 1
                    more -= 1
            if c:
                put(&pen, <Py_UCS4>c)
        return lift(self, &pen)

    cdef int write_escaped(self, const char* at, const char* end) except -1:
        """Write UTF-8 that may hold character references."""
        cdef const char* found
        while True:
            found = <const char*>memchr(at, c'&', end - at)
            self.write_literal(at, end if found == NULL else found)
            if found == NULL:
                return 0
            at = reference_end(found, end)
            written = found[: at - found]
            meaning = self.meanings.get(written)
            if meaning is None:
                # The standard library drops some characters that are given by number, and browsers don't.
                decode = unescape if written.startswith(b"&#") else html.unescape
                meaning = self.meanings[written] = decode(written.decode("ascii"))
            self.write(meaning)

    cdef Py_ssize_t word_start(self, Py_ssize_t position) noexcept:
        """Step over the gap that was written at this position, if any."""
        return position + (position < self.length and self.characters[position] <= 32)

    cdef str finish(self):
        self.text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, self.characters, self.length)
        return self.text

    cdef int _reserve(self, Py_ssize_t more) except -1:
        # Only a gap owed from before takes more room than the text.
        cdef Py_ssize_t needed = self.length + more + 1
        cdef void* grown
        if needed > self.capacity:
            grown = PyMem_Realloc(self.characters, 2 * needed * sizeof(Py_UCS4))
            if grown == NULL:
                raise MemoryError
            self.characters, self.capacity = <Py_UCS4*>grown, 2 * needed
        return 0


cdef inline int lift(Flow flow, const Pen* pen) noexcept:
    """Keep what a pen wrote. A loop is quicker on a local copy of the state."""
    if not flow.in_link:
        flow.unlinked += pen.length - flow.length
    flow.length, flow.gap = pen.length, pen.gap
    return 0


def tidy(str text not None, bint keep_lines=False):
    """Text with each run of white space and control characters made one space, or one line break."""
    cdef Flow flow = Flow()
    flow.in_preformatted = keep_lines
    flow.write(text)
    return flow.finish()
