# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Follows the segment of incoming anchors in step with a segment of pages. Version IDs join the two."""

cimport cython
from libc.stdint cimport uint32_t

from indexer.matching.finders cimport Finder
from indexer.postings.layout cimport END, ZONES
from indexer.segments.contents cimport Contents


@cython.final
cdef class Anchors:
    """What a finder finds among the anchors, under the document numbers of `pages`."""

    def __init__(self, Finder finder, Contents pages):
        self.finder, self.pages = finder, pages
        self.document = -1

    cdef int seek(self, int target) except -1:
        """Move to the first page at or after `target` whose anchors hold the terms, or to END."""
        cdef uint32_t version
        cdef int found
        if self.document >= target:
            return self.document
        self.document = END
        while target < self.pages.document_count:
            found = self.finder.seek(self.finder.contents.document_from(self.pages.rows[target].version))
            if found == END:
                break
            version = self.finder.contents.rows[found].version
            target = self.pages.document_from(version)
            if target < self.pages.document_count and self.pages.rows[target].version == version:
                self.document = target
                break
        return self.document

    cdef double strength(self, int document) except -1:
        """From 0 to 1. Anchors saturate by themselves, so a link on every page cannot drown the text."""
        cdef double count = 0
        cdef int zone
        if self.seek(document) != document:
            return 0
        self.finder.count()
        for zone in range(ZONES):
            count += self.finder.counts[zone]
        return count / (count + 2)
