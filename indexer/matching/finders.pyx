# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Finds any of several terms in one segment, and counts the occurrences by zone."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport END, Weighting
from indexer.segments.contents cimport Contents

cdef double UNBOUNDED = 1e30

cdef enum:
    MANY_TERMS = 32  # beyond this, the sum of the terms' impacts prunes too little to pay for itself


cdef double block_impact(Cursor cursor, int target, int reach, int* until) except -1:
    """A bound of the cursor's weighted frequency from `target` on. Lowers `until` to where it holds.

    It takes in as many blocks as it needs to hold up to `reach`.
    """
    if cursor.skips == NULL and cursor.seek(target) == target:
        # A short list has no impacts, so each of its documents is a window by itself.
        until[0] = target
        return UNBOUNDED
    if cursor.document > (target if cursor.skips == NULL else reach):
        until[0] = min(until[0], cursor.document - 1)
        return 0
    cdef int block = cursor.block_of(target)
    cdef double most = 0, impact
    while block < cursor.block_count:
        impact = cursor.skips[block].impact
        most = max(most, impact) if impact >= 0 else UNBOUNDED
        if cursor.skips[block].last_document >= <uint32_t>reach:
            until[0] = max(target, <int>min(<uint32_t>until[0], cursor.skips[block].last_document))
            break
        block += 1
    return most


cdef class Finder:
    """Any of several terms. The subclasses in `arrangements` ask more."""

    def __init__(self, Contents contents, list cursors):
        self.contents, self.cursors = contents, cursors
        self.document = self.counted_document = -1
        for cursor in cursors:
            self.cost += (<Cursor?>cursor).info.documents
        self.only = cursors[0] if len(cursors) == 1 else None

    cdef int seek(self, int target) except -1:
        """Move to the first document at or after `target` that holds the terms needed, or to END."""
        cdef int least = END
        if self.only is not None:
            self.document = self.only.document if self.only.document >= target else self.only.seek(target)
            return self.document
        for cursor in self.cursors:
            least = min(least, (<Cursor>cursor).seek(target))
        self.document = least
        return least

    cdef int mark(self, uint8_t* marks, const int* wanted) except -1:
        """What `Node.mark` does for documents that hold any of the terms, a block at a time."""
        cdef Cursor cursor
        cdef const int* ahead
        cdef int target, i
        for cursor in self.cursors:
            ahead = wanted
            target = 0 if wanted == NULL else ahead[0]
            while cursor.seek(target) != END:
                if cursor.last - cursor.document < cursor.held - cursor.index:  # no gaps
                    memset(marks + cursor.document, 1, cursor.held - cursor.index)
                else:
                    for i in range(cursor.index, cursor.held):
                        marks[cursor.documents[i]] = 1
                target = cursor.last + 1
                if wanted != NULL:
                    while ahead[0] < target:
                        ahead += 1
                    target = ahead[0]
        return 0

    cdef int best_start(self) except -1:
        """Where the first term's block of the greatest impact starts."""
        if not self.cursors:
            return 0
        cdef Cursor cursor = <Cursor>self.cursors[0]
        cdef int best = 0, block
        for block in range(1, cursor.block_count):
            if cursor.skips[block].impact > cursor.skips[best].impact:
                best = block
        if best == 0:
            return 0
        return min(cursor.skips[best - 1].last_document, <uint32_t>self.contents.document_count - 1) + 1

    cdef int occurs(self) except -1:
        """Whether the current document has an occurrence, in any zone."""
        return 1

    cdef int count(self) except -1:
        """Set `counts` for the current document."""
        if self.counted_document != self.document:
            memset(self.counts, 0, sizeof(self.counts))
            for cursor in self.cursors:
                if (<Cursor>cursor).document == self.document:
                    (<Cursor>cursor).add_counts(self.counts)
            self.counted_document = self.document
        return 0

    cdef int estimate(self, uint32_t* counts) except -1:
        """Give upper bounds of the counts, without reading positions."""
        self.count()
        memcpy(counts, self.counts, sizeof(self.counts))
        return 0

    cdef double impact(self, int target, int reach, int* until) except -1:
        """What `block_impact` gives, for the whole."""
        cdef double total = 0
        if self.only is not None:
            return block_impact(self.only, target, reach, until)
        if len(self.cursors) > MANY_TERMS:
            return UNBOUNDED
        for cursor in self.cursors:
            total += block_impact(<Cursor>cursor, target, reach, until)
        return total

    cdef int skim(
        self, int target, int until, const Weighting* weighting, double stretch, double least
    ) except -1:
        """Move cursors past documents up to `until` where the whole cannot weigh `least`.

        Returns where to seek next. `stretch` turns impacts into bounds under `weighting`.
        """
        if self.only is not None:
            return self.only.skim(target, until, weighting, self.contents.rows, least)
        cdef double total = self.impact(target, target, &until), own
        cdef int soonest = END, found
        if total >= UNBOUNDED:
            return target
        for cursor in self.cursors:
            own = least - stretch * (total - block_impact(<Cursor>cursor, target, target, &until))
            if own > 0:
                found = (<Cursor>cursor).skim(target, until, weighting, self.contents.rows, own)
                soonest = min(soonest, found)
            else:
                soonest = target
        return soonest

    cdef int add_weights(self, int target, int until, const Weighting* weighting, double* totals) except -1:
        """What `Cursor.add_weights` does, for the whole."""
        for cursor in self.cursors:
            until = (<Cursor>cursor).add_weights(target, until, weighting, self.contents.rows, totals)
        return until
