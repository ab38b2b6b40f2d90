cimport cython

cdef enum Treatment:
    # Elements that hold others.
    BLOCK, PARAGRAPH, HEADING, PREFORMATTED, TABLE, CELL, LINK, TEMPLATE,
    # Tags that act at once.
    IMAGE, METADATA, ROOT, BLANK, BREAK, DIVIDER, FOREIGN,
    # Elements whose content is not markup.
    SCRIPT, UNSEEN, UNSEEN_IN_FOREIGN, TITLE, ESCAPED_TEXT, RAW_TEXT

cdef enum:
    ALT, CLASS, HREF  # Places in ATTRIBUTE_NAMES.

cdef enum:
    WANTED = 10

cdef struct Attributes:
    unsigned int present  # A bit for each of ATTRIBUTE_NAMES.
    const char* starts[WANTED]  # Of the values, in the page.
    const char* ends[WANTED]


@cython.final
cdef class Rule:
    cdef Treatment treatment
    cdef str tag, family
    cdef bytes name
    cdef int rank, reach
    cdef bint follows


cdef Rule rule_for(const char* name, Py_ssize_t length)
cdef int note_attribute(
    Attributes* attributes, const char* name, Py_ssize_t length, const char* start, const char* end
) except -1
cdef str value_of(const Attributes* attributes, int place)
cdef dict all_of(const Attributes* attributes)


cdef inline bint is_letter(unsigned char c) noexcept:
    return c'a' <= (c | 32) <= c'z'


cdef inline bint reads(const char* text, const char* lower) noexcept:
    """Whether a text starts with these characters, in either case. It must end with a NUL."""
    while lower[0]:
        if (text[0] | 32 if is_letter(text[0]) else text[0]) != lower[0]:
            return False
        text += 1
        lower += 1
    return True
