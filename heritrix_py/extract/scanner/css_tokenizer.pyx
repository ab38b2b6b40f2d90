# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""As much of the CSS syntax standard's tokenizer as tells which bytes of a UTF-8 sheet are URLs."""

from libc.string cimport strcmp, strncmp

ctypedef const unsigned char* Text
ctypedef Py_ssize_t Offset

cdef enum:
    MAX_NAME = 23
    MAX_DEPTH = 64

cdef enum Prelude:
    ORDINARY
    IMPORT  # The next string or URL names a style sheet.
    NO_FETCH  # Its URLs are names or conditions.


cdef inline bint is_newline(unsigned char c) noexcept nogil:
    return c == 10 or c == 13 or c == 12


cdef inline bint is_space(unsigned char c) noexcept nogil:
    return c == 32 or c == 9 or is_newline(c)


cdef inline bint is_name(unsigned char c) noexcept nogil:
    return c'a' <= (c | 32) <= c'z' or c == c'-' or c'0' <= c <= c'9' or c == c'_' or c >= 128 or c == 0


cdef inline int hex_value(unsigned char c) noexcept nogil:
    if c'0' <= c <= c'9':
        return c - c'0'
    return (c | 32) - c'a' + 10 if c'a' <= (c | 32) <= c'f' else -1


cdef inline bint at_escape(Text data, Offset at, Offset end) noexcept nogil:
    return data[at] == c'\\' and not (at + 1 < end and is_newline(data[at + 1]))


cdef inline Offset skip_one(Text data, Offset at, Offset end) noexcept nogil:
    """Pass one byte, or CR LF, which is one newline."""
    return at + 2 if at + 1 < end and data[at] == 13 and data[at + 1] == 10 else at + 1


cdef inline Offset skip_spaces(Text data, Offset at, Offset end) noexcept nogil:
    while at < end and is_space(data[at]):
        at += 1
    return at


cdef Offset read_escape(Text data, Offset at, Offset end, int* code) noexcept nogil:
    at += 1
    code[0] = 0
    if at == end:
        return end
    if hex_value(data[at]) < 0:
        code[0] = data[at]
        return skip_one(data, at, end)
    cdef Offset last = min(at + 6, end)
    while at < last and hex_value(data[at]) >= 0:
        code[0] = code[0] * 16 + hex_value(data[at])
        at += 1
    return skip_one(data, at, end) if at < end and is_space(data[at]) else at


cdef Offset read_name(Text data, Offset at, Offset end, char* name) noexcept nogil:
    """Pass a name, and put its start in `name`, unescaped and in lower case."""
    cdef int size = 0, code
    while at < end:
        if is_name(data[at]):
            code = data[at]
            at += 1
        elif at_escape(data, at, end):
            at = read_escape(data, at, end, &code)
        else:
            break
        if size < MAX_NAME:
            name[size] = <char>(code | 32 if c'A' <= code <= c'Z' else code if 0 < code < 128 else c'?')
            size += 1
    name[size] = 0
    return at


cdef Offset string_end(Text data, Offset at, Offset end) noexcept nogil:
    """Where the string opened at `at` stops: its quote, the end, or a newline that spoils it."""
    cdef unsigned char quote = data[at]
    cdef int code
    at += 1
    while at < end and data[at] != quote and not is_newline(data[at]):
        at = read_escape(data, at, end, &code) if data[at] == c'\\' else at + 1
    return at


cdef Offset read_bare_url(Text data, Offset at, Offset end, Offset* url_end) noexcept nogil:
    """Pass an unquoted URL and its bracket. `url_end` is -1 when the standard calls it a bad one."""
    cdef int code
    cdef unsigned char c
    while at < end:
        c = data[at]
        if at_escape(data, at, end):
            at = read_escape(data, at, end, &code)
        elif 0 < c <= 32 or c == 127 or c == c')' or c == c'(' or c == c'"' or c == c"'" or c == c'\\':
            break
        else:
            at += 1
    url_end[0] = at
    at = skip_spaces(data, at, end)
    while at < end and data[at] != c')':
        url_end[0] = -1
        at = read_escape(data, at, end, &code) if at_escape(data, at, end) else at + 1
    return at + 1


cdef bint takes_url_strings(const char* name) noexcept nogil:
    return not (
        strcmp(name, b"url") and strcmp(name, b"src") and strcmp(name, b"image")
        and strcmp(name, b"image-set") and strcmp(name, b"-webkit-image-set")
    )


cdef Prelude prelude_of(const char* name) noexcept nogil:
    if strcmp(name, b"import") == 0:
        return IMPORT
    if (
        strcmp(name, b"namespace") and strcmp(name, b"supports")
        and strcmp(name, b"document") and strcmp(name, b"-moz-document")
    ):
        return ORDINARY
    return NO_FETCH


def url_spans(bytes sheet not None):
    cdef Text data = sheet
    cdef Offset at = 0, end = len(sheet), start, stop, depth = 0
    cdef char name[MAX_NAME + 1]
    cdef bint holds_urls[MAX_DEPTH]  # For each open bracket: are its strings URLs?
    cdef Prelude prelude = ORDINARY
    cdef unsigned char c
    cdef list spans = []
    while at < end:
        c = data[at]
        start = stop = -1
        if is_name(c) or at_escape(data, at, end):
            at = read_name(data, at, end, name)
            if at == end or data[at] != c'(':
                continue
            at = skip_spaces(data, at + 1, end)
            if strcmp(name, b"url") == 0 and at < end and data[at] != c'"' and data[at] != c"'":
                start = at
                at = read_bare_url(data, at, end, &stop)
            else:
                if depth < MAX_DEPTH:
                    holds_urls[depth] = takes_url_strings(name)
                depth += 1
        elif c == c'"' or c == c"'":
            start = at + 1
            at = string_end(data, at, end)
            if at == end or data[at] == c:
                if prelude == IMPORT or (0 < depth <= MAX_DEPTH and holds_urls[depth - 1]):
                    stop = at
            at += 1
        elif c == c'/' and at + 1 < end and data[at + 1] == c'*':
            at += 2
            while at + 1 < end and not (data[at] == c'*' and data[at + 1] == c'/'):
                at += 1
            at += 2
        elif c == c'<' and strncmp(<const char*>data + at, b"<!--", 4) == 0:
            at += 4
        elif c == c'@' or c == c'#':
            at = read_name(data, at + 1, end, name)
            if c == c'@':
                prelude = prelude_of(name)
        else:
            at += 1
            if c == c'(':
                if depth < MAX_DEPTH:
                    holds_urls[depth] = False
                depth += 1
            elif c == c')':
                depth -= depth > 0
            elif c == c';' or c == c'{' or c == c'}':
                prelude = ORDINARY
        if stop >= 0 and prelude != NO_FETCH:
            if stop > start:
                spans.append((start, stop, prelude == IMPORT))
            if prelude == IMPORT:
                prelude = NO_FETCH
    return spans
