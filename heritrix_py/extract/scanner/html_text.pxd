# cython: language_level=3
# Finding where HTML's attributes, raw text, scripts and CDATA end, for the URL scanner and the text reader alike.
# Nothing here reads past `end`.

from libc.string cimport memchr

ctypedef const unsigned char* Text
ctypedef Py_ssize_t Offset


cdef struct RawAttribute:
    Offset name_start, name_end, start, end
    int name


cdef inline unsigned char lower(unsigned char c) noexcept nogil:
    return c | 32 if c'A' <= c <= c'Z' else c


cdef inline bint is_space(unsigned char c) noexcept nogil:
    return c == 32 or c == 10 or c == 9 or c == 13 or c == 12


cdef inline bint ends_name(unsigned char c) noexcept nogil:
    return c <= c'>' and (c == c'>' or c == c'/' or is_space(c))


cdef inline Offset find(Text data, Offset at, Offset end, unsigned char c) noexcept nogil:
    """The next `c`, or `end`."""
    if at >= end:
        return end
    cdef Text found = <Text>memchr(data + at, c, end - at)
    return found - data if found else end


cdef inline bint has(Text data, Offset at, Offset end, const char* word, Offset size) noexcept nogil:
    """Whether the lower-case `word` is here, in either case."""
    cdef Offset i
    if end - at < size:
        return False
    for i in range(size):
        if lower(data[at + i]) != word[i]:
            return False
    return True


cdef inline bint has_name(Text data, Offset at, Offset end, const char* word, Offset size) noexcept nogil:
    return end - at > size and has(data, at, end, word, size) and ends_name(data[at + size])


cdef inline Offset read_attribute(Text data, Offset at, Offset end, RawAttribute* found) noexcept nogil:
    found.name_start = at
    at += 1  # Even "=" may begin a name.
    while at < end and data[at] != c'=' and not ends_name(data[at]):
        at += 1
    found.name_end = found.start = found.end = at
    while at < end and is_space(data[at]):
        at += 1
    if at == end or data[at] != c'=':
        return at
    at += 1
    while at < end and is_space(data[at]):
        at += 1
    if at < end and (data[at] == c'"' or data[at] == c"'"):
        found.start = at + 1
        found.end = find(data, at + 1, end, data[at])
        return min(found.end + 1, end)
    found.start = at
    while at < end and data[at] != c'>' and not is_space(data[at]):
        at += 1
    found.end = at
    return at


cdef inline Offset raw_text_end(
    Text data, Offset at, Offset end, const char* name, Offset size
) noexcept nogil:
    at = find(data, at, end, c'<')
    while at < end and not (has(data, at, end, b"</", 2) and has_name(data, at + 2, end, name, size)):
        at = find(data, at + 1, end, c'<')
    return at


cdef inline Offset script_end(Text data, Offset at, Offset end) noexcept nogil:
    """After "<!--" and "<script", an end tag closes only that inner, written script."""
    cdef int escapes = 0
    while at < end:
        if escapes == 0:
            at = find(data, at, end, c'<')
        if has_name(data, at, end, b"</script", 8):
            if escapes < 2:
                return at
            escapes = 1
        elif escapes == 0:
            escapes = has(data, at, end, b"<!--", 4)
        elif has(data, at, end, b"-->", 3):
            escapes = 0
        elif has_name(data, at, end, b"<script", 7):
            escapes = 2
        at += 1
    return end


cdef inline bint at_cdata(Text data, Offset at, Offset end) noexcept nogil:
    cdef Offset i
    if not has(data, at, end, b"<![cdata[", 9):
        return False
    for i in range(3, 8):
        if data[at + i] >= c'a':
            return False
    return True


cdef inline Offset skip_cdata(Text data, Offset at, Offset end) noexcept nogil:
    at += 9
    while at < end and not has(data, at, end, b"]]>", 3):
        at = find(data, at + 1, end, c']')
    return min(at + 3, end)


cdef inline Offset foreign_text_end(Text data, Offset at, Offset end) noexcept nogil:
    at = find(data, at, end, c'<')
    while at_cdata(data, at, end):
        at = find(data, skip_cdata(data, at, end), end, c'<')
    return at
