# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""A query's Boolean structure, running over one segment.

Matching has two steps. `seek` finds candidates from document numbers alone; `matches` then does
what is costly, such as reading positions. Scores add up in the query's order, whatever the order
of seeking, so that they come out the same to the last bit in any segment.
"""

cimport cython
from libc.stdint cimport uint8_t

from indexer.matching.marks cimport SPARSE, no_marks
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
cdef class Masked(Everything):
    """The documents whose version ID has a non-zero byte in a mask."""

    cdef const uint8_t[::1] mask

    def __init__(self, Contents contents, mask):
        Everything.__init__(self, contents)
        self.mask = mask
        self.cost = END - 1

    cdef int seek(self, int target) except -1:
        cdef size_t version
        if self.document < target:
            self.document = END
            while target < self.contents.document_count:
                version = self.contents.rows[target].version
                if version < <size_t>self.mask.shape[0] and self.mask[version]:
                    self.document = target
                    break
                target += 1
        return self.document


@cython.final
cdef class Without(Everything):
    """The documents that a node does not match."""

    cdef Node unwanted

    def __init__(self, Contents contents, Node unwanted):
        Everything.__init__(self, contents)
        self.unwanted = unwanted

    cdef int matches(self) except -1:
        return not holds(self.unwanted, self.document)


cdef class Group(Node):
    """A node with children, whose bound is the sum of theirs."""

    cdef list children

    cdef int best_start(self) except -1:
        cdef Node rarest = self.children[0]
        for child in self.children:
            if (<Node>child).cost < rarest.cost:
                rarest = <Node>child
        return rarest.best_start()

    cdef int measure(self, int target, int reach) except -1:
        self.window, self.until = 0, END - 1
        for child in self.children:
            look(<Node>child, target, reach)
            self.window += (<Node>child).window
            self.until = min(self.until, (<Node>child).until)
        return 0

    cdef int add_bounds(self, int target, int until, double share, double* bounds) except -1:
        for child in self.children:
            until = (<Node>child).add_bounds(target, until, share, bounds)
        return until


def cost_of(Node node):
    return node.cost


@cython.final
cdef class AllOf(Group):
    """The intersection: the rarest child proposes a document, and the others gallop to it."""

    cdef list by_cost

    def __init__(self, list children):
        self.children = children
        self.by_cost = sorted(children, key=cost_of)
        self.cost = cost_of(self.by_cost[0])

    cdef int seek(self, int target) except -1:
        cdef Py_ssize_t agreed = 0
        cdef int found
        if self.document >= target:
            return self.document
        while agreed < len(self.by_cost) and target != END:
            found = (<Node>self.by_cost[agreed]).seek(target)
            agreed = agreed + 1 if found == target or agreed == 0 else 0
            target = found
        self.document = target
        return target

    cdef int matches(self) except -1:
        for child in self.by_cost:
            if not (<Node>child).matches():
                return 0
        return 1

    cdef int collect(self, Buffer listed, int documents) except -1:
        cdef Buffer memory = Buffer()
        cdef const uint8_t* marks
        cdef int* found
        cdef size_t count, kept, i
        (<Node>self.by_cost[0]).collect(listed, documents)
        for child in self.by_cost[1:]:
            listed.reserve(4)
            found, count, kept = <int*>listed.data, listed.size // 4, 0
            if count * SPARSE < <size_t>documents:
                for i in range(count):
                    found[kept] = found[i]
                    kept += holds(<Node>child, found[i])
            else:
                found[count] = END
                marks = no_marks(memory, documents)
                (<Node>child).mark(<uint8_t*>marks, found)
                for i in range(count):
                    found[kept] = found[i]
                    kept += marks[found[i]]
            listed.size = 4 * kept
        return 0

    cdef double score(self) except -1:
        cdef double total = 0
        for child in self.children:
            total += (<Node>child).score()
        return total

    cdef double ceiling(self) except -1:
        cdef double total = 0
        for child in self.children:
            total += (<Node>child).ceiling()
        return total

    cdef int measure(self, int target, int reach) except -1:
        # The rarest child sets the window, so that a common one's many blocks do not cut it up.
        self.window, self.until = 0, END - 1
        for child in self.by_cost:
            look(<Node>child, target, reach)
            self.window += (<Node>child).window
            self.until = min(self.until, (<Node>child).until)
            reach = self.until
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        if self.document >= target:
            return self.document
        cdef Node rarest = <Node>self.by_cost[0]
        target = rarest.contender(target, until, needed - (self.window - rarest.window))
        return target if target > until else self.seek(target)


@cython.final
cdef class AnyOf(Group):
    """The union, pruned by block-max MaxScore."""

    cdef list by_window

    def __init__(self, list children):
        self.children = children
        self.by_window = list(children)
        self.cost = sum(map(cost_of, children))

    cdef int seek(self, int target) except -1:
        cdef int least = END
        if self.document < target:
            for child in self.children:
                least = min(least, (<Node>child).seek(target))
            self.document = least
        return self.document

    cdef int matches(self) except -1:
        for child in self.by_window:
            if holds(<Node>child, self.document):
                return 1
        return 0

    cdef int collect(self, Buffer listed, int documents) except -1:
        if self.cost * SPARSE < documents:
            return Node.collect(self, listed, documents)
        return collect_by_marking(self, listed, documents)

    cdef int mark(self, uint8_t* marks, const int* wanted) except -1:
        for child in self.children:
            (<Node>child).mark(marks, wanted)
        return 0

    cdef double score(self) except -1:
        cdef double total = 0
        for child in self.children:
            if holds(<Node>child, self.document):
                total += (<Node>child).score()
        return total

    cdef double ceiling(self) except -1:
        cdef double total = 0
        for child in self.children:
            if (<Node>child).document < self.document:
                total += (<Node>child).window
            elif (<Node>child).document == self.document:
                total += (<Node>child).ceiling()
        return total

    cdef int measure(self, int target, int reach) except -1:
        Group.measure(self, target, reach)
        # An insertion sort, because the order changes little from one window to the next.
        cdef list order = self.by_window
        cdef Py_ssize_t start, i
        for start in range(1, len(order)):
            i = start
            while i > 0 and (<Node>order[i]).window < (<Node>order[i - 1]).window:
                order[i], order[i - 1] = order[i - 1], order[i]
                i -= 1
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        # The weakest children, which together cannot reach `needed`, propose no candidates.
        cdef double weakest = 0, own
        cdef int least = until + 1
        if self.document >= target:
            return self.document
        for child in self.by_window:
            weakest += (<Node>child).window
            if weakest >= needed:
                own = needed - (self.window - (<Node>child).window)
                least = min(least, (<Node>child).contender(target, until, own))
        if least <= until:
            self.document = least
        return least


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
