# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""BM25F: a word's counts in all zones are weighed and added up first, and saturate together."""

cimport cython
from libc.math cimport log
from libc.stdint cimport uint32_t
from libc.string cimport memset

from indexer.matching.finders cimport Finder
from indexer.matching.nodes cimport Node
from indexer.postings.layout cimport (
    BODY, END, HEADING, PERIPHERAL, TITLE, URL, ZONES, Weighting, set_lengths, set_reference, weigh
)
from indexer.segments.contents cimport Contents

import math
from dataclasses import astuple


@cython.final
cdef class Ranking:
    """The parameters, and the statistics of the whole collection."""

    def __init__(self, list all_contents, weights):
        if weights.k1 <= 0 or not all([0 <= value < math.inf for value in astuple(weights)]):
            raise ValueError("weights must be finite and not negative, and k1 above zero")
        cdef Contents contents
        cdef double main = 0, title = 0
        for contents in all_contents:
            self.versions += contents.document_count
            main += contents.main_tokens
            title += contents.title_tokens
        set_lengths(&self.weighting, self.versions, main, title)
        self.weighting.weights[BODY] = 1
        self.weighting.weights[HEADING] = weights.heading
        self.weighting.weights[PERIPHERAL] = weights.peripheral
        self.weighting.weights[TITLE] = weights.title
        self.weighting.weights[URL] = weights.url
        self.k1, self.anchors = weights.k1, weights.anchors

    cdef double idf(self, double holders) noexcept:
        return log(1 + (self.versions - holders + 0.5) / (holders + 0.5))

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

    `anchors` is None, or a finder of the same thing in the segment of incoming anchors.
    """

    def __init__(self, Ranking ranking, Finder finder, Finder anchors, int zone, double idf):
        self.ranking, self.finder, self.anchors, self.zone = ranking, finder, anchors, zone
        self.cost = finder.cost
        self.scale = idf * (ranking.k1 + 1)
        self.stretch = ranking.stretch(finder.contents)
        self.most_from_anchors = 0 if anchors is None else ranking.anchors

    cdef int seek(self, int target) except -1:
        if self.document < target:
            self.document = self.finder.seek(target)
        return self.document

    cdef int matches(self) except -1:
        if self.zone < 0 and not self.finder.positional:
            return 1
        self.finder.count()
        if self.zone >= 0:
            return self.finder.counts[self.zone] != 0
        return total_of(self.finder) != 0

    cdef double score(self) except -1:
        self.finder.count()
        return self._saturate(self._weigh(self.finder.counts) + self._from_anchors())

    cdef double ceiling(self) except -1:
        cdef uint32_t counts[ZONES]
        self.finder.estimate(counts)
        return self._saturate(self._weigh(counts) + self.most_from_anchors)

    cdef int measure(self, int target) except -1:
        self.until = END - 1
        cdef double impact = self.finder.impact(target, &self.until)
        self.window = self._saturate(impact * self.stretch + self.most_from_anchors)
        return 0

    cdef int contender(self, int target, int until, double needed) except -1:
        cdef double least
        if self.document < target and 0 < needed < self.scale:
            # The inverse of `_saturate`.
            least = self.ranking.k1 * needed / (self.scale - needed) - self.most_from_anchors
            if least > 0:
                self.finder.skim(target, until, &self.ranking.weighting, self.stretch, least * (1 - 1e-6))
        return self.seek(target)

    cdef double _weigh(self, const uint32_t* counts) noexcept:
        cdef uint32_t in_zone[ZONES]
        if self.zone >= 0:
            memset(in_zone, 0, sizeof(in_zone))
            in_zone[self.zone] = counts[self.zone]
            counts = in_zone
        return weigh(&self.ranking.weighting, counts, &self.finder.contents.rows[self.document])

    cdef double _saturate(self, double frequency) noexcept:
        return self.scale * frequency / (frequency + self.ranking.k1)

    cdef double _from_anchors(self) except -1:
        """Anchors saturate by themselves first, so that a link on every page does not drown the text."""
        if self.anchors is None:
            return 0
        cdef Contents contents = self.anchors.contents
        cdef uint32_t version = self.finder.contents.rows[self.document].version
        if self.anchors.document == END:
            return 0
        if self.anchors.document < 0 or contents.rows[self.anchors.document].version < version:
            if self.anchors.seek(contents.document_from(version)) == END:
                return 0
        if contents.rows[self.anchors.document].version != version:
            return 0
        self.anchors.count()
        cdef double count = total_of(self.anchors)
        return self.most_from_anchors * count / (count + 2)


cdef inline uint32_t total_of(Finder finder) noexcept:
    cdef uint32_t total = 0
    cdef int zone
    for zone in range(ZONES):
        total += finder.counts[zone]
    return total
