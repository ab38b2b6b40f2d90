cimport cython
from cpython.ref cimport PyObject

from heritrix_py.extract.documents.flow cimport Flow
from heritrix_py.extract.documents.tags cimport Attributes, Rule

cdef enum:
    DEPTH = 200  # Deeper blocks become line breaks.
    WITH_SPARE = 208  # Links, headings and templates still fit below them.

cdef struct Element:
    PyObject* rule
    bint ended  # By a block that it can't hold. It stays until its end tag, which must close nothing else.
    Py_ssize_t start, unlinked  # The flow's counts when it began.
    Attributes attributes


@cython.final
cdef class Elements:
    cdef Flow flow
    cdef list outer_flows  # Each open template has a flow of its own, which is thrown away.
    cdef object role_of
    cdef dict roles
    cdef Element stack[WITH_SPARE]
    cdef int depth
    cdef bint too_deep

    cdef int open(self, Rule rule, const Attributes* attributes) except -1
    cdef int close(self, Rule rule) except -1
    cdef int divide(self) except -1
    cdef int add_image(self, const Attributes* attributes) except -1
    cdef Flow finish(self)
    cdef bint _close_family(self, Rule rule) except -1
    cdef int _end_paragraph(self) except -1
    cdef int _end_heading(self) except -1
    cdef int _end(self, Element* element) except -1
    cdef _role(self, Rule rule, const Attributes* attributes)
