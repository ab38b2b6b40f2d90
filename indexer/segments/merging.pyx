# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Merges segments one term at a time. Only the rows and the new dictionary are held in memory."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from indexer.postings.buffer cimport Buffer
from indexer.postings.cursor cimport Cursor
from indexer.postings.encoder cimport Encoder
from indexer.postings.layout cimport END, ZONES
from indexer.segments.contents cimport Contents
from indexer.segments.dictionary cimport DictionaryReader, compare_terms
from indexer.segments.reader cimport Segment
from indexer.segments.writer cimport SegmentWriter

import heapq

cdef enum:
    DROPPED = -1


@cython.final
cdef class Input:
    """One of the segments being merged."""

    cdef Contents contents
    cdef DictionaryReader terms
    cdef Cursor cursor
    cdef Buffer renumbering
    cdef int* new_numbers  # for each document, its number in the merged segment, or DROPPED
    cdef int document  # the new number of the cursor's document

    def __cinit__(self, Segment segment not None):
        self.contents = segment.contents()
        self.terms = DictionaryReader(self.contents)
        self.cursor = Cursor()
        self.renumbering = Buffer()
        self.new_numbers = <int*>self.renumbering.reserve(self.contents.document_count * sizeof(int))

    def rows(self, int rank):
        for document in range(self.contents.document_count):
            yield self.contents.rows[<int>document].version, rank, document

    cdef int advance(self) except -1:
        """Move the cursor to its next document that is kept."""
        while self.cursor.seek(self.cursor.document + 1) != END:
            self.document = self.new_numbers[self.cursor.document]
            if self.document != DROPPED:
                return 0
        self.document = END
        return 0

    cdef int copy_posting(self, Encoder encoder) except -1:
        cdef uint32_t counts[ZONES]
        memset(counts, 0, sizeof(counts))
        self.cursor.add_counts(counts)
        encoder.add(self.document, counts, self.cursor.positions())
        return self.advance()


def merge_segments(segments, path, drop=()):
    """Stream segments into a new one, without the versions in `drop`, and return how many it holds.

    A version that several segments hold is taken from the first.
    """
    cdef list inputs = [Input(segment) for segment in segments]
    cdef SegmentWriter writer
    with SegmentWriter(path) as writer:
        count = merge_rows(inputs, drop, writer)
        merge_terms(inputs, writer)
        writer.finish()
    return count


cdef int merge_rows(list inputs, drop, SegmentWriter writer) except -1:
    cdef Input source
    cdef int count = 0, document
    cdef size_t size
    cdef const uint8_t* runs
    previous = None
    for version, rank, document in heapq.merge(*[each.rows(rank) for rank, each in enumerate(inputs)]):
        source = inputs[rank]
        if version == previous or version in drop:
            source.new_numbers[document] = DROPPED
        else:
            runs = source.contents.zone_runs(document, &size)
            writer.add_row(source.contents.rows[document], runs, size)
            source.new_numbers[document] = count
            count += 1
        previous = version
    return count


cdef int merge_terms(list inputs, SegmentWriter writer) except -1:
    cdef Encoder encoder = writer.start_terms()
    cdef Input source
    cdef list unfinished = [source for source in inputs if source.terms.advance()], holders
    while unfinished:
        PyErr_CheckSignals()
        holders = holders_of_least_term(unfinished)
        merge_postings(holders, encoder, writer)
        source = holders[0]
        writer.finish_term(source.terms.term, source.terms.length)
        for source in holders:
            if not source.terms.advance():
                unfinished.remove(source)
    return 0


cdef list holders_of_least_term(list inputs):
    cdef Input source
    cdef DictionaryReader least = None
    cdef list holders = []
    cdef int order
    for source in inputs:
        order = -1
        if least is not None:
            order = compare_terms(source.terms.term, source.terms.length, least.term, least.length)
        if order < 0:
            least, holders = source.terms, [source]
        elif order == 0:
            holders.append(source)
    return holders


cdef int merge_postings(list holders, Encoder encoder, SegmentWriter writer) except -1:
    cdef Input source, first
    cdef int runner_up
    for source in holders:
        source.cursor.open(source.contents, &source.terms.info)
        source.advance()
    while True:
        first, runner_up = holders[0], END
        for source in holders:
            if source.document < first.document:
                first, runner_up = source, first.document
            elif source is not first:
                runner_up = min(runner_up, source.document)
        if first.document == END:
            return 0
        while first.document < runner_up:
            first.copy_posting(encoder)
            writer.drain()
