# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Puts a segment's sections in their places, for the builder and for merges."""

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.encoder cimport Encoder
from indexer.postings.layout cimport Row, TermInfo, postings_size, set_reference
from indexer.segments.dictionary cimport DictionaryWriter

from pathlib import Path

from indexer.segments.envelope import Footer, SegmentOutput

cdef enum:
    DRAIN_SIZE = 1 << 18


@cython.final
cdef class SegmentWriter:
    """Takes all the rows in order of version ID, then the terms in order. Use it in a `with` block."""

    def __cinit__(self, path):
        self.rows, self.zones = Buffer(), Buffer()
        self.dictionary = DictionaryWriter()
        self.encoder = Encoder()
        self.output = SegmentOutput(Path(path))
        self.term_start = self.output.size

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.output.discard()

    cdef int add_row(self, Row row, const uint8_t* zone_runs, size_t size) except -1:
        self.zones.append(zone_runs, size)
        if self.zones.size > UINT32_MAX:
            raise OverflowError("too many headings for one segment")
        row.zones_end = self.zones.size
        self.rows.append(&row, sizeof(Row))
        self.main_tokens += row.main_length
        self.title_tokens += row.title_length
        return 0

    cdef Encoder start_terms(self):
        """The encoder to which each term's documents are added."""
        self.encoder.rows = <const Row*>self.rows.data
        set_reference(
            &self.encoder.reference, self.rows.size // sizeof(Row), self.main_tokens, self.title_tokens
        )
        return self.encoder

    cdef int drain(self) except -1:
        """Write out what the encoder has made, if that is much."""
        if self.encoder.out.size >= DRAIN_SIZE:
            self.output.write(self.encoder.out.take())
        return 0

    cdef int finish_term(self, const uint8_t* term, int length) except -1:
        """Name the postings added since the last call. A term without any is left out."""
        cdef TermInfo info
        self.encoder.finish_term(&info)
        if info.documents:
            info.start = self.term_start
            self.term_start += postings_size(&info)
            self.dictionary.add(term, length, &info)
        return self.drain()

    cdef int finish(self) except -1:
        output = self.output
        output.write(self.encoder.out.take())
        # The padding goes first, so that the dictionary ends exactly where its aligned directory starts.
        output.write(bytes(-(output.size + <object>self.dictionary.entries.size) % 8))
        dictionary = output.write(self.dictionary.entries.take())
        directory = output.write(self.dictionary.block_starts.take())
        rows = output.write(self.rows.take())
        zones = output.write(self.zones.take())
        output.finish(
            Footer(dictionary, directory, rows, zones, output.size, self.main_tokens, self.title_tokens)
        )
        return 0
