# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""The nodes that combine any number of others: intersection and union."""

cimport cython
from libc.stdint cimport uint8_t

from indexer.matching.marks cimport SPARSE, no_marks
from indexer.matching.nodes cimport Node, collect_by_marking, holds, look
from indexer.postings.buffer cimport Buffer
from indexer.postings.layout cimport END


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
