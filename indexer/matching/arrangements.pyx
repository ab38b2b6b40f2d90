# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Finds a phrase, or words near each other, in one segment.

A phrase or a window counts in the zone of its first term, and no two share that occurrence of it.
So the first term's counts, and its blocks' impacts, are upper bounds for the whole.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from indexer.matching.finders cimport Finder, block_impact
from indexer.postings.buffer cimport Buffer, read_varint, room
from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport END, ZONES, Row, Weighting
from indexer.segments.contents cimport Contents


def document_count(Cursor cursor):
    return cursor.info.documents


cdef class PositionalFinder(Finder):
    """All of several terms, in an arrangement that `locate` tests."""

    cdef list rarest_first
    cdef Buffer starts
    cdef Py_ssize_t found  # how many starts there are in `located_document`
    cdef int located_document

    def __init__(self, Contents contents, list cursors):
        Finder.__init__(self, contents, cursors)
        self.positional, self.only = True, None
        self.rarest_first = sorted(cursors, key=document_count)
        self.cost = document_count(self.rarest_first[0])
        self.starts = Buffer()
        self.located_document = -1

    cdef Py_ssize_t locate(self) except -1:
        """Put the first term's position in each occurrence into `starts`, ascending. Returns how many."""
        raise NotImplementedError

    cdef int seek(self, int target) except -1:
        cdef Py_ssize_t agreed = 0
        cdef int found
        if self.document >= target:
            return self.document
        while agreed < len(self.rarest_first) and target != END:
            found = (<Cursor>self.rarest_first[agreed]).seek(target)
            agreed = agreed + 1 if found == target or agreed == 0 else 0
            target = found
        self.document = target
        return target

    cdef int occurs(self) except -1:
        if self.located_document != self.document:
            self.found = self.locate()
            self.located_document = self.document
        return self.found != 0

    cdef int count(self) except -1:
        if self.counted_document != self.document:
            memset(self.counts, 0, sizeof(self.counts))
            if self.occurs() and not self.count_as_first_term():
                self.count_by_zone(<uint32_t*>self.starts.data, self.found)
            self.counted_document = self.document
        return 0

    cdef int estimate(self, uint32_t* counts) except -1:
        cdef uint32_t most = END
        cdef int zone
        if self.located_document == self.document:
            most = self.found
        else:
            for cursor in self.cursors:
                most = min(most, (<Cursor>cursor).read_frequency())
        memset(counts, 0, sizeof(self.counts))
        (<Cursor>self.cursors[0]).add_counts(counts)
        for zone in range(ZONES):
            counts[zone] = min(counts[zone], most)
        return 0

    cdef double impact(self, int target, int reach, int* until) except -1:
        return block_impact(<Cursor>self.cursors[0], target, reach, until)

    cdef int skim(
        self, int target, int until, const Weighting* weighting, double stretch, double least
    ) except -1:
        return (<Cursor>self.cursors[0]).skim(target, until, weighting, self.contents.rows, least)

    cdef int add_weights(self, int target, int until, const Weighting* weighting, double* totals) except -1:
        return (<Cursor>self.cursors[0]).add_weights(target, until, weighting, self.contents.rows, totals)

    cdef int count_as_first_term(self) except -1:
        """Set `counts` and return 1 if the first term's own settle them, as they mostly do.

        That is so if every use of the term begins an occurrence, or all its uses are in one zone.
        """
        cdef Cursor first = <Cursor>self.cursors[0]
        cdef uint32_t uses = first.read_frequency()
        cdef int zone
        first.add_counts(self.counts)
        if self.found == uses:
            return 1
        for zone in range(ZONES):
            if self.counts[zone] == uses:
                self.counts[zone] = self.found
                return 1
        memset(self.counts, 0, sizeof(self.counts))
        return 0

    cdef int count_by_zone(self, const uint32_t* positions, Py_ssize_t count) except -1:
        cdef size_t size
        cdef const uint8_t* at = self.contents.zone_runs(self.document, &size)
        cdef const uint8_t* end = at + size
        cdef uint64_t run = 0, run_end = 0
        cdef Py_ssize_t i
        for i in range(count):
            while at != NULL and run_end <= positions[i]:
                at = read_varint(at, end, &run)
                run_end += run >> 3
            if at == NULL or run & 7 >= ZONES:
                self.contents.fail("a position is in no zone")
            self.counts[run & 7] += 1
        return 0


@cython.final
cdef class PhraseFinder(PositionalFinder):
    """Terms side by side. A term that is repeated has a cursor for each place."""

    cdef Buffer places  # in the phrase, of the cursors in `rarest_first`

    def __init__(self, Contents contents, list cursors):
        PositionalFinder.__init__(self, contents, cursors)
        place_of = {cursor: number for number, cursor in enumerate(cursors)}
        self.places = Buffer()
        cdef uint32_t place
        for cursor in self.rarest_first:
            place = place_of[cursor]
            self.places.append(&place, 4)

    cdef Py_ssize_t locate(self) except -1:
        cdef Cursor cursor = <Cursor>self.rarest_first[0]
        cdef const uint32_t* positions = cursor.positions()
        cdef uint32_t* starts = <uint32_t*>room(self.starts, 4 * <size_t>cursor.frequency)
        cdef const uint32_t* places = <uint32_t*>self.places.data
        cdef uint32_t place = places[0]
        cdef Py_ssize_t count = cursor.frequency, i
        while count and positions[0] < place:
            positions += 1
            count -= 1
        for i in range(count):
            starts[i] = positions[i] - place
        for i in range(1, len(self.rarest_first)):
            if count == 0:
                break
            count = (<Cursor>self.rarest_first[i]).keep_followed(starts, count, places[i])
        return count


cdef struct Window:
    const uint32_t* first  # the `repeats` positions from here are the term's part of the window
    const uint32_t* end
    Py_ssize_t repeats


cdef inline int field_of(const Row* row, uint32_t position) noexcept:
    return (position > row.text_length) + (position > row.text_length + 1 + row.title_length)


@cython.final
cdef class NearFinder(PositionalFinder):
    """Distinct terms, each a number of times, within a span of tokens. The windows do not overlap."""

    cdef Buffer windows
    cdef long long span

    def __init__(self, Contents contents, list cursors, list repeats, slop):
        PositionalFinder.__init__(self, contents, cursors)
        self.span = min(sum(repeats) + slop, END)
        self.windows = Buffer()
        cdef Window* windows = <Window*>self.windows.reserve(len(cursors) * sizeof(Window))
        for i in range(len(cursors)):
            windows[i].repeats = repeats[i]

    cdef Py_ssize_t locate(self) except -1:
        cdef Window* windows = <Window*>self.windows.data
        cdef const Row* row = &self.contents.rows[self.document]
        cdef Py_ssize_t terms = len(self.cursors), count = 0, earliest, i
        cdef uint32_t low, high
        for i in range(terms):
            windows[i].first = (<Cursor>self.cursors[i]).positions()
            windows[i].end = windows[i].first + (<Cursor>self.cursors[i]).frequency
        cdef uint32_t* starts = <uint32_t*>self.starts.reserve(4 * (windows[0].end - windows[0].first))
        while True:
            earliest = high = 0
            for i in range(terms):
                if windows[i].end - windows[i].first < windows[i].repeats:
                    return count
                high = max(high, windows[i].first[windows[i].repeats - 1])
                if windows[i].first[0] < windows[earliest].first[0]:
                    earliest = i
            low = windows[earliest].first[0]
            if high - low >= self.span or field_of(row, low) != field_of(row, high):
                windows[earliest].first += 1
                continue
            starts[count] = windows[0].first[0]
            count += 1
            for i in range(terms):
                while windows[i].first < windows[i].end and windows[i].first[0] <= high:
                    windows[i].first += 1
