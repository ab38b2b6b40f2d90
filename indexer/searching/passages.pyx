# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Scans text for the stretch that meets the most of a query's wishes."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc

from heritrix_py.text.tokens cimport Scanner, Sieve, may_want, want

# Sums of the same weights in another order differ in their last digits.
cdef double NEARLY = 0.999
cdef double PERIPHERAL_WEIGHT = 0.2


cdef struct Occurrence:
    Py_ssize_t start, end, wish
    double weight


cdef struct Passage:
    Py_ssize_t start, end
    Py_ssize_t slack  # the characters in it that belong to no wish
    double score


@cython.final
cdef class PassageFinder:
    """Finds the passages of one query. See passages.pyi for the arguments."""

    cdef dict ending_with  # each wanted term, with the (wish, the terms before it) that it completes
    cdef list weights
    cdef Py_ssize_t width
    cdef Sieve sieve
    cdef Occurrence* seen  # in order of their ends
    cdef Py_ssize_t count, room

    def __init__(self, wishes, weights, Py_ssize_t width):
        self.ending_with, self.weights, self.width = {}, list(weights), width
        cdef bytes term
        for number, wish in zip(range(len(self.weights)), wishes, strict=True):
            for run in wish:
                terms = [text.encode("utf-8", "replace") for text in run]
                for term in filter(None, terms):
                    want(&self.sieve, term, len(term))
                    self.ending_with.setdefault(term, [])
                last = terms.pop()
                self.ending_with[last].append((number, terms))

    def __dealloc__(self):
        PyMem_Free(self.seen)

    def best(self, str text not None, Py_ssize_t offset, list peripheral not None, double ceiling):
        """The passage with the highest score, and of those the tightest; None if no wish is met."""
        cdef Scanner scanner = Scanner(text)
        cdef Py_ssize_t zone = 0, start, wish, enough = len(text) + offset
        cdef Passage best = Passage(0, 0, 0, 0), window
        cdef list row = [], starts = [], before  # the wanted tokens in a row up to the current one
        cdef bint settled = False
        self.count = 0
        while scanner.advance() and offset + scanner.start <= enough:
            endings = self._endings_at(scanner)
            if endings is None:
                if row:
                    row, starts = [], []
                continue
            starts.append(offset + scanner.start)
            while zone < len(peripheral) and peripheral[zone][1] <= offset + scanner.start:
                zone += 1
            aside = zone < len(peripheral) and peripheral[zone][0] <= offset + scanner.start
            for wish, before in endings:
                if before and (len(before) > len(row) or row[len(row) - len(before):] != before):
                    continue
                start = starts[len(row) - len(before)]
                weight = self.weights[wish] * (PERIPHERAL_WEIGHT if aside else 1.0)
                self._add(Occurrence(start, offset + scanner.end, wish, weight))
                window = best if settled else self._window()
                if is_better(window, best):
                    best = window
                    settled = best.score >= ceiling * NEARLY and best.slack == 0
                    if settled:
                        # Nothing can be better, but the rest of the snippet is still to be highlighted.
                        enough = best.end + 2 * self.width
            row.append(scanner.term[:scanner.length])
        return (best.score, best.start, best.end, self._spans_near(best)) if self.count else None

    cdef list _endings_at(self, Scanner scanner):
        if may_want(&self.sieve, scanner.term, scanner.length):
            return self.ending_with.get(scanner.term[:scanner.length])
        return None

    cdef int _add(self, Occurrence occurrence) except -1:
        cdef void* grown
        if self.count == self.room:
            grown = PyMem_Realloc(self.seen, (2 * self.room + 64) * sizeof(Occurrence))
            if grown == NULL:
                raise MemoryError
            self.seen, self.room = <Occurrence*>grown, 2 * self.room + 64
        self.seen[self.count] = occurrence
        self.count += 1
        return 0

    cdef Passage _window(self) noexcept:
        """The best passage that ends with the latest occurrence. Each wish counts once."""
        cdef Occurrence last = self.seen[self.count - 1]
        cdef Passage window = Passage(last.start, last.end, 0, last.weight)
        cdef Py_ssize_t at, later, filled = window.end - window.start
        cdef double gain
        for at in range(self.count - 2, -1, -1):
            if window.end - self.seen[at].start > self.width:
                break
            gain = self.seen[at].weight
            for later in range(at + 1, self.count):
                if self.seen[later].wish == self.seen[at].wish:
                    gain = min(gain, self.seen[at].weight - self.seen[later].weight)
                    if gain <= 0:
                        break
            if gain > 0:
                window.score += gain
                window.start = min(window.start, self.seen[at].start)
                filled += self.seen[at].end - self.seen[at].start + 1
        window.slack = max(0, window.end - window.start - filled)
        return window

    cdef list _spans_near(self, Passage passage):
        cdef Py_ssize_t at
        return sorted([
            (self.seen[at].start, self.seen[at].end)
            for at in range(self.count)
            if self.seen[at].end > passage.start - self.width
            and self.seen[at].start < passage.end + 2 * self.width
        ])


cdef inline bint is_better(Passage one, Passage other) noexcept:
    return one.score * NEARLY > other.score or (one.score >= other.score * NEARLY and one.slack < other.slack)
