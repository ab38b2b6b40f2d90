# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""BM25F: a word's counts in all zones are weighed and added up first, and saturate together."""

cimport cython
from libc.math cimport log
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from indexer.matching.anchors cimport Anchors
from indexer.matching.finders cimport Finder
from indexer.matching.marks cimport SPARSE
from indexer.matching.nodes cimport SPAN, Node, collect_by_marking
from indexer.postings.buffer cimport Buffer
from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport (
    BODY, END, HEADING, PERIPHERAL, TITLE, URL, ZONES, Row, TermInfo, Weighting, set_lengths, set_reference,
    weigh,
)
from indexer.segments.contents cimport Contents

import math
from array import array
from dataclasses import astuple


@cython.final
cdef class Ranking:
    """The parameters, and the statistics of the whole collection."""

    def __init__(self, list all_contents, weights, const uint8_t[::1] counted):
        if weights.k1 <= 0 or not all([0 <= value < math.inf for value in astuple(weights)]):
            raise ValueError("weights must be finite and not negative, and k1 above zero")
        cdef Contents contents
        cdef double main = 0, title = 0
        cdef int document
        cdef const Row* row
        self.hidden = []
        for contents in all_contents:
            self.versions += contents.document_count
            main += contents.main_tokens
            title += contents.title_tokens
            hidden = array("i")
            for document in range(0 if counted is None else contents.document_count):
                row = &contents.rows[document]
                if row.version < counted.shape[0] and not counted[row.version]:
                    hidden.append(document)
                    self.versions -= 1
                    main -= row.main_length
                    title -= row.title_length
            self.hidden.append(hidden)
        set_lengths(&self.weighting, self.versions, main, title)
        self.weighting.weights[BODY] = 1
        self.weighting.weights[HEADING] = weights.heading
        self.weighting.weights[PERIPHERAL] = weights.peripheral
        self.weighting.weights[TITLE] = weights.title
        self.weighting.weights[URL] = weights.url
        self.k1, self.anchors = weights.k1, weights.anchors

    cdef double idf(self, double holders) noexcept:
        return log(1 + (self.versions - holders + 0.5) / (holders + 0.5))

    cdef double holders(self, Py_ssize_t segment, Contents contents, const TermInfo* info) except -1:
        """How many of a segment's documents hold a term, less the hidden ones."""
        if not info.documents or not self.hidden[segment]:
            return info.documents
        cdef const int[::1] hidden = self.hidden[segment]
        cdef Cursor cursor = Cursor.__new__(Cursor)
        cdef double count = info.documents
        cdef int document = -1
        cdef Py_ssize_t i
        cursor.open(contents, info)
        for i in range(hidden.shape[0]):
            if document < hidden[i]:
                document = cursor.seek(hidden[i])
            if document == END:
                break
            count -= document == hidden[i]
        return count

    cdef double stretch(self, Contents contents) noexcept:
        """The factor that turns a segment's impacts into bounds under this ranking's weights and means."""
        cdef Weighting reference
        set_reference(&reference, contents.document_count, contents.main_tokens, contents.title_tokens)
        cdef double most = 0, ratio
        cdef int zone
        for zone in range(ZONES):
            ratio = self.weighting.weights[zone] / reference.weights[zone]
            if zone == BODY or zone == HEADING:
                ratio *= max(1.0, reference.main_slope / self.weighting.main_slope)
            elif zone == TITLE:
                ratio *= max(1.0, reference.title_slope / self.weighting.title_slope)
            most = max(most, ratio)
        return most


@cython.final
cdef class Scored(Node):
    """What a finder finds, in one zone or (with a zone of -1) in all.

    `anchors` is None, or the same thing among incoming anchors. They add to the score, and with
    `anchors_match` they are enough for a match. That is for words in all zones only.
    """

    def __init__(self, Ranking ranking, Finder finder, int zone, double idf, Anchors anchors, anchors_match):
        self.ranking, self.finder, self.anchors, self.zone = ranking, finder, anchors, zone
        self.anchors_match = anchors is not None and anchors_match
        self.cost = finder.cost
        self.scale = idf * (ranking.k1 + 1)
        self.stretch = ranking.stretch(finder.contents)
        self.scored_document = -1

    cdef int seek(self, int target) except -1:
        if self.document < target:
            self.document = self.finder.seek(target)
            if self.anchors_match and self.document != target:
                self.document = min(self.document, self.anchors.seek(target))
        return self.document

    cdef int matches(self) except -1:
        if self.zone < 0:
            return not self.finder.positional or self.finder.occurs()
        self.finder.count()
        return self.finder.counts[self.zone] != 0

    cdef int collect(self, Buffer listed, int documents) except -1:
        cdef Cursor cursor = self.finder.only
        if self.zone >= 0 or self.finder.positional or self.cost * SPARSE < documents:
            return Node.collect(self, listed, documents)
        if cursor is None or self.anchors_match:
            return collect_by_marking(self, listed, documents)
        listed.reserve(4 * self.cost + 4)
        while cursor.seek(cursor.last + 1) != END:
            listed.append(cursor.documents, 4 * cursor.held)
        return 0

    cdef int mark(self, uint8_t* marks, const int* wanted) except -1:
        if self.zone >= 0 or self.finder.positional:
            return Node.mark(self, marks, wanted)
        cdef int document = self.anchors.seek(0) if self.anchors_match else END
        while document != END:
            marks[document] = 1
            document = self.anchors.seek(document + 1)
        return self.finder.mark(marks, wanted)

    cdef int best_start(self) except -1:
        return self.finder.best_start()

    cdef double score(self) except -1:
        cdef double frequency = 0
        cdef Cursor only = self.finder.only
        if self.scored_document != self.document:
            if only is not None and only.document == self.document and self.zone < 0:
                frequency = only.weight(&self.ranking.weighting, self.finder.contents.rows)
            elif self.finder.document == self.document:
                self.finder.count()
                frequency = self._weigh(self.finder.counts)
            if self.anchors is not None:
                frequency += self.ranking.anchors * self.anchors.strength(self.document)
            self.scored_document, self.last_score = self.document, self._saturate(frequency)
        return self.last_score

    cdef double ceiling(self) except -1:
        cdef uint32_t counts[ZONES]
        if not self.finder.positional:
            return self.score()
        self.finder.estimate(counts)
        cdef bint linked = self.anchors is not None and self.anchors.seek(self.document) == self.document
        return self._saturate(self._weigh(counts) + linked * self.ranking.anchors)

    cdef int measure(self, int target, int reach) except -1:
        self.until = END - 1
        cdef double frequency = self.stretch * self.finder.impact(target, reach, &self.until)
        if self.anchors is not None and self.anchors.seek(target) <= self.until:
            frequency += self.ranking.anchors
        self.window = self._saturate(frequency)
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        cdef double least
        cdef int linked, found
        if self.document < target and 0 < needed < self.scale:
            # Skimming weighs only the text, so it must stop at the next page that has anchors.
            linked = END if self.anchors is None else self.anchors.seek(target)
            if linked > target:
                least = self.ranking.k1 * needed / (self.scale - needed)  # the inverse of `_saturate`
                found = self.finder.skim(
                    target, min(until, linked - 1), &self.ranking.weighting, self.stretch, least * (1 - 1e-6)
                )
                target = min(found, linked)
                if target > until:
                    return target
        return self.seek(target)

    cdef int add_bounds(self, int target, int until, double share, double* bounds) except -1:
        cdef double frequencies[SPAN]
        cdef double scale = share * self.scale, k1 = self.ranking.k1
        cdef int i
        memset(frequencies, 0, (until - target + 1) * sizeof(double))
        if self.anchors is not None and self.anchors.seek(target) <= until:
            until = self.anchors.document
            frequencies[until - target] = self.ranking.anchors
        until = self.finder.add_weights(target, until, &self.ranking.weighting, frequencies)
        for i in range(until - target + 1):
            bounds[i] += scale * frequencies[i] / (frequencies[i] + k1)
        return until

    cdef double _weigh(self, const uint32_t* counts) noexcept:
        cdef uint32_t in_zone[ZONES]
        if self.zone >= 0:
            memset(in_zone, 0, sizeof(in_zone))
            in_zone[self.zone] = counts[self.zone]
            counts = in_zone
        return weigh(&self.ranking.weighting, counts, &self.finder.contents.rows[self.document])

    cdef double _saturate(self, double frequency) noexcept:
        return self.scale * frequency / (frequency + self.ranking.k1)
