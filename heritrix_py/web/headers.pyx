# cython: language_level=3, wraparound=False
"""The named fields of an HTTP message or a WARC record, and reading them from their lines."""

from cpython.unicode cimport PyUnicode_DecodeASCII


cdef class Headers:
    # A head has a dozen fields or so. Going through them takes less time than making a dictionary would.
    cdef tuple _pairs

    def __init__(self, pairs=()):
        self._pairs = tuple(pairs)

    def get(self, str name not None, default=None):
        for field, value in self._pairs:
            if is_same(field, name):
                return value
        return default

    def get_all(self, str name not None):
        return [value for field, value in self._pairs if is_same(field, name)]

    def tokens(self, str name not None):
        items = [item.strip() for value in self.get_all(name) for item in value.lower().split(",")]
        return [item for item in items if item]

    def __contains__(self, str name not None):
        for field, _ in self._pairs:
            if is_same(field, name):
                return True
        return False

    def __iter__(self):
        return iter(self._pairs)

    def __len__(self):
        return len(self._pairs)

    def __eq__(self, other):
        return isinstance(other, Headers) and self._pairs == (<Headers>other)._pairs

    def __hash__(self):
        return hash(self._pairs)

    def __reduce__(self):
        return Headers, (self._pairs,)

    def __repr__(self):
        return f"Headers({list(self._pairs)!r})"


cdef inline Py_UCS4 lower(Py_UCS4 c) noexcept:
    return <Py_UCS4>(<unsigned int>c + 32) if "A" <= c <= "Z" else c


cdef inline bint is_same(field, str name) except -1:
    # Not a cast: a name may be of a subclass, such as a StrEnum.
    cdef str spelt = str(field)
    cdef Py_ssize_t i
    if len(spelt) != len(name):
        return False
    for i in range(len(name)):
        if lower(spelt[i]) != lower(name[i]):
            return False
    return True


def parse_fields(str text not None):
    cdef list pairs = []
    cdef Py_ssize_t start = 0, end, colon
    while start < len(text):
        end = text.find("\n", start)
        if end < 0:
            end = len(text)
        if end == start or (end == start + 1 and text[start] == "\r"):
            break
        if text[start] in " \t" and pairs:
            name, value = pairs.pop()
            pairs.append((name, f"{value} {trimmed(text, start, end)}".strip(" ")))
        elif (colon := text.find(":", start, end)) > start:
            pairs.append((trimmed(text, start, colon, False), trimmed(text, colon + 1, end)))
        start = end + 1
    return Headers(pairs)


cdef str trimmed(str text, Py_ssize_t start, Py_ssize_t end, bint of_returns=True):
    while start < end and (text[start] in " \t" or (of_returns and text[start] == "\r")):
        start += 1
    while start < end and (text[end - 1] in " \t" or (of_returns and text[end - 1] == "\r")):
        end -= 1
    return text[start:end]


def parse_regular_fields(bytes data not None, Py_ssize_t start):
    if not 0 <= start <= len(data):
        raise IndexError(start)
    # Every loop and every comparison below stops at the zero that follows a bytes object.
    cdef const char* text = data
    cdef Py_ssize_t colon, end
    cdef list pairs = []
    while not is_line_end(text + start):
        colon = start
        while is_in_name(text[colon]):
            colon += 1
        if colon == start or text[colon] != b":" or text[colon + 1] != b" ":
            return None
        end = colon + 2
        while b" " <= text[end] <= b"~":
            end += 1
        if not is_line_end(text + end) or text[colon + 2] == b" " or text[end - 1] == b" ":
            return None
        name = PyUnicode_DecodeASCII(text + start, colon - start, NULL)
        pairs.append((name, PyUnicode_DecodeASCII(text + colon + 2, end - colon - 2, NULL)))
        start = end + 2
    return Headers(pairs), start + 2


cdef inline bint is_line_end(const char* text) noexcept:
    return text[0] == b"\r" and text[1] == b"\n"


cdef inline bint is_in_name(char c) noexcept:
    return b"a" <= c <= b"z" or b"A" <= c <= b"Z" or b"0" <= c <= b"9" or c == b"-" or c == b"_"
