# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Cuts text into tokens. The index, the queries and the snippets all use this one scanner.

A token is a run of letters and digits, or one character of a script without spaces. Punctuation
only separates, so `pg_dump` is two tokens side by side; but one letter keeps a following `++` or `#`.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from heritrix_py.text.folding import fold_character

cdef enum:
    # The values of folding.Role.
    SEPARATOR = 1
    LETTER = 2
    ALONE = 3
    TAIL = 4
    SILENT = 5
    POOL_SIZE = 1 << 22  # several times what all of Unicode needs

# What fold_character said of each character met so far: offset in the pool << 9 | length << 3 | role.
cdef uint32_t entries[0x110000]
cdef uint8_t pool[POOL_SIZE]
cdef uint32_t pool_used = 0
# The folded form of each ASCII letter and digit, and 0 for the rest.
cdef uint8_t ascii_letters[128]
for code in range(128):
    ascii_letters[code] = ord(fold_character(chr(code))[1] or "\0")


cdef uint32_t learn(uint32_t character) except 0:
    global pool_used
    role, folded = fold_character(chr(character))
    cdef uint32_t role_number = role
    cdef bytes encoded = folded.encode()
    cdef uint32_t length = len(encoded)
    if entries[character] == 0:  # another thread may have learnt it meanwhile
        memcpy(&pool[pool_used], <const char*>encoded, length)
        entries[character] = pool_used << 9 | length << 3 | role_number
        pool_used += length
    return entries[character]


cdef inline uint32_t entry_of(uint32_t character) except 0:
    return entries[character] if entries[character] else learn(character)


@cython.final
cdef class Scanner:
    """Walks over the tokens of a text without making Python objects."""

    def __cinit__(self, str text not None):
        self.text = text
        self.data = PyUnicode_DATA(text)
        self.kind = PyUnicode_KIND(text)
        self.size = len(text)

    cdef int advance(self) except -1:
        """Move to the next token. Returns 0 at the end of the text."""
        cdef Py_ssize_t at = self.end
        cdef uint32_t entry, role, character
        while True:
            if at >= self.size:
                return 0
            character = PyUnicode_READ(self.kind, <void*>self.data, at)
            entry = entry_of(character)
            role = entry & 7
            if role != SEPARATOR and role != SILENT:
                break
            at += 1
        self.start = at
        if role == LETTER:
            self.length = 0
            at = self._take(at, LETTER)
            if self.length == 1 and self.term[0] >= c"a":
                at = self._take_signs(at)
        else:
            self.length = entry >> 3 & 63
            memcpy(self.term, &pool[entry >> 9], self.length)
            at = self._take(at + 1, TAIL)
        self.end = at
        return 1

    cdef Py_ssize_t _take(self, Py_ssize_t at, uint32_t role) except -1:
        """Add characters to the term for as long as they have the role, and return where they end."""
        cdef void* data = <void*>self.data
        cdef int kind = self.kind, length = self.length, room = MAX_TERM, added
        cdef Py_ssize_t size = self.size
        cdef uint32_t character, entry
        while at < size:
            character = PyUnicode_READ(kind, data, at)
            if character < 128:
                if role != LETTER or not ascii_letters[character]:
                    break
                if length < room:
                    self.term[length] = ascii_letters[character]
                    length += 1
            else:
                entry = entry_of(character)
                if entry & 7 != role and entry & 7 != SILENT:
                    break
                added = entry >> 3 & 63
                if length + added <= room:
                    memcpy(&self.term[length], &pool[entry >> 9], added)
                    length += added
                else:
                    room = length
            at += 1
        self.length = length
        return at

    cdef Py_ssize_t _take_signs(self, Py_ssize_t at) except -1:
        """Add the signs of `C++` or `C#`, but not those of `a++b` or `x#top`."""
        cdef Py_UCS4 sign = self._peek(at), following
        cdef int count
        if sign == u"#":
            count = 1
        elif sign == u"+" and self._peek(at + 1) == u"+":
            count = 2
        else:
            return at
        following = self._peek(at + count)
        if following < 128 and ascii_letters[<uint32_t>following] >= c"a":
            return at
        memset(&self.term[1], <int>sign, count)
        self.length += count
        return at + count

    cdef Py_UCS4 _peek(self, Py_ssize_t at) noexcept:
        if at >= self.size:
            return u" "
        return PyUnicode_READ(self.kind, <void*>self.data, at)


cdef inline str term_of(Scanner scanner):
    return (<char*>scanner.term)[:scanner.length].decode("utf-8")


def terms_of(str text not None):
    """The folded terms of a text, in order."""
    cdef Scanner scanner = Scanner(text)
    terms = []
    while scanner.advance():
        terms.append(term_of(scanner))
    return terms


def count_tokens(str text not None):
    """How many terms a text has."""
    cdef Scanner scanner = Scanner(text)
    cdef Py_ssize_t count = 0
    while scanner.advance():
        count += 1
    return count


def tokenize(str text not None):
    """Each token as (term, start, end), where `text[start:end]` is how it was written."""
    cdef Scanner scanner = Scanner(text)
    tokens = []
    while scanner.advance():
        tokens.append((term_of(scanner), scanner.start, scanner.end))
    return tokens


def find_terms(str text not None, terms, Py_ssize_t limit=-1):
    """The first `limit` tokens that are one of `terms`, as (term, start, end, token number)."""
    cdef Scanner scanner = Scanner(text)
    cdef set wanted = set(terms)
    cdef Py_ssize_t number = 0
    cdef bytes encoded
    cdef Sieve sieve
    memset(&sieve, 0, sizeof(sieve))
    for term in wanted:
        encoded = term.encode("utf-8", "replace")
        want(&sieve, encoded, len(encoded))
    found = []
    while len(found) != limit and scanner.advance():
        if may_want(&sieve, scanner.term, scanner.length):
            term = term_of(scanner)
            if term in wanted:
                found.append((term, scanner.start, scanner.end, number))
        number += 1
    return found
