# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""The interface of a query's parts as they run over one segment, and the parts that are no `groups`.

Matching has two steps. `seek` finds candidates from document numbers alone; `matches` then does
what is costly, such as reading positions. Scores add up in the query's order, whatever the order
of seeking, so that they come out the same to the last bit in any segment.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from indexer.attributes.selections cimport LISTING_COST, Selection
from indexer.postings.buffer cimport Buffer
from indexer.postings.layout cimport END
from indexer.segments.contents cimport Contents


cdef class Node:
    """The interface of all nodes. This base class matches nothing."""

    def __cinit__(self):
        self.document = -1

    cdef int seek(self, int target) except -1:
        """Move to the first candidate at or after `target`, or to END. Never moves back."""
        self.document = END
        return END

    cdef int matches(self) except -1:
        """Whether the candidate really matches."""
        return 1

    cdef int collect(self, Buffer listed, int documents) except -1:
        """List the matches among the segment's `documents` in an empty buffer. This uses a new node up."""
        cdef int document = self.seek(0)
        while document != END:
            if self.matches():
                listed.append(&document, 4)
            document = self.seek(document + 1)
        return 0

    cdef int mark(self, uint8_t* marks, const int* wanted) except -1:
        """Mark the matches. This uses a new node up.

        Unless it is NULL, `wanted` lists documents up to an END, and other matches may be left out.
        """
        cdef int document = -1
        if wanted == NULL:
            while self.seek(document + 1) != END:
                document = self.document
                marks[document] |= self.matches() != 0
            return 0
        while wanted[0] != END:
            marks[wanted[0]] |= holds(self, wanted[0])
            wanted += 1
        return 0

    cdef int best_start(self) except -1:
        """A document from which on high scores are likely to come soon."""
        return 0

    cdef double score(self) except -1:
        """The score of a candidate that matches."""
        return 0

    cdef double ceiling(self) except -1:
        """A cheap upper bound of the candidate's score. The candidate is in the last window looked at."""
        return 0

    cdef int measure(self, int target, int reach) except -1:
        """Do the work of `look`."""
        self.window, self.until = 0, END - 1
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        """Like `seek`, but free to pass over documents up to `until` that score less than `needed`.

        A result past `until` is only where to look next. A document that was passed over may still
        be proposed by another node; it then scores too little, which is harmless as it could not win.
        """
        return self.seek(target)

    cdef int add_bounds(self, int target, int until, double share, double* bounds) except -1:
        """Add `share` of an upper bound of each document's score to `bounds[document - target]`.

        Returns how far that was done, at most `until`. Nothing moves further than in a seek to `target`.
        """
        return until


cdef class Everything(Node):
    """Every document."""

    def __init__(self, Contents contents):
        self.contents = contents
        self.cost = END

    cdef int seek(self, int target) except -1:
        if self.document < target:
            self.document = target if target < self.contents.document_count else END
        return self.document


@cython.final
cdef class Selected(Everything):
    """The documents whose version is in a selection. After a refusal, the candidate is the next that may be."""

    cdef Selection selection
    cdef bint is_held

    def __init__(self, Contents contents, Selection selection not None):
        Everything.__init__(self, contents)
        self.selection = selection
        self.cost = min(LISTING_COST * selection.size, <size_t>END - 1)

    cdef int seek(self, int target) except -1:
        cdef uint32_t version
        if self.document >= target:
            return self.document
        if target < self.contents.document_count:
            version = self.contents.rows[target].version
            self.is_held = self.selection.holds(version)
            if not self.is_held:
                target = self.contents.document_from(self.selection.beyond(version))
        self.document = target if target < self.contents.document_count else END
        return self.document

    cdef int matches(self) except -1:
        return self.is_held or self.selection.holds(self.contents.rows[self.document].version)


@cython.final
cdef class Without(Everything):
    """The documents that a node does not match."""

    cdef Node unwanted

    def __init__(self, Contents contents, Node unwanted):
        Everything.__init__(self, contents)
        self.unwanted = unwanted

    cdef int matches(self) except -1:
        return not holds(self.unwanted, self.document)


@cython.final
cdef class WithBonus(Node):
    """What one node matches, with a part of another's score added."""

    cdef Node child, bonus
    cdef double weight

    def __init__(self, Node child, Node bonus, double weight):
        self.child, self.bonus, self.weight = child, bonus, weight
        self.cost = child.cost

    cdef int seek(self, int target) except -1:
        if self.document < target:
            self.document = self.child.seek(target)
        return self.document

    cdef int matches(self) except -1:
        return self.child.matches()

    cdef int collect(self, Buffer listed, int documents) except -1:
        return self.child.collect(listed, documents)

    cdef int mark(self, uint8_t* marks, const int* wanted) except -1:
        return self.child.mark(marks, wanted)

    cdef int best_start(self) except -1:
        return self.child.best_start()

    cdef double score(self) except -1:
        cdef double total = self.child.score()
        return total + self.weight * self.bonus.score() if holds(self.bonus, self.document) else total

    cdef double ceiling(self) except -1:
        cdef double total = self.child.ceiling()
        if self.bonus.seek(self.document) == self.document:
            total += self.weight * self.bonus.ceiling()
        return total

    cdef int measure(self, int target, int reach) except -1:
        look(self.child, target, reach)
        look(self.bonus, target, reach)
        self.window = self.child.window + self.weight * self.bonus.window
        self.until = min(self.child.until, self.bonus.until)
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        if self.document >= target:
            return self.document
        cdef int found = self.child.contender(target, until, needed - self.weight * self.bonus.window)
        if found <= until:
            self.document = found
        return found

    cdef int add_bounds(self, int target, int until, double share, double* bounds) except -1:
        until = self.child.add_bounds(target, until, share, bounds)
        return self.bonus.add_bounds(target, until, share * self.weight, bounds)
