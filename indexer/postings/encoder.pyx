# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Encodes one term's postings after another.

Positions go straight to `out`, which the owner may drain at any time. A term's document blocks
and skip entries, a few bytes for each document, wait until the term is finished.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t

from indexer.postings.buffer cimport Buffer
from indexer.postings.codec cimport BLOCK, pack
from indexer.postings.layout cimport ZONES, Skip, TermInfo, skips_size, weigh


@cython.final
cdef class Encoder:
    """The owner sets `rows` and `reference` before adding anything."""

    def __cinit__(self):
        self.out, self.blocks, self.skips = Buffer(), Buffer(), Buffer()
        self.previous = -1

    cdef int add(self, int document, const uint32_t* counts, const uint32_t* positions) except -1:
        """Add a later document, with the term's count in each zone and all its positions, ascending."""
        cdef uint32_t frequency = 0, expected = 0, i
        cdef int zone
        for zone in range(ZONES):
            frequency += counts[zone]
            self.counts[zone][self.held] = counts[zone]
        # The whole frequency takes the body's place: finding positions then needs no other count.
        self.counts[0][self.held] = frequency - 1
        self.gaps[self.held] = document - self.previous - 1
        self.previous = document
        self.impact = max(self.impact, weigh(&self.reference, counts, &self.rows[document]))
        for i in range(frequency):
            self.position_gaps[self.held_positions] = positions[i] - expected
            expected = positions[i] + 1
            self.held_positions += 1
            if self.held_positions == BLOCK:
                self._flush_positions()
        self.documents += 1
        self.held += 1
        if self.held == BLOCK:
            self._flush_block()
        return 0

    cdef int finish_term(self, TermInfo* info) except -1:
        """Complete the term in `out`, and fill in all of `info` but its start."""
        if self.held:
            self._flush_block()
        info.documents = self.documents
        info.positions_size = self.positions_size
        info.blocks_size = self.blocks.size
        self.out.append(self.blocks.data, self.blocks.size)
        self.out.append(self.skips.data, skips_size(self.documents))
        self.blocks.size = self.skips.size = self.documents = self.positions_size = 0
        self.previous = -1
        return 0

    cdef int _flush_positions(self) except -1:
        cdef size_t before = self.out.size
        pack(self.position_gaps, self.held_positions, self.out)
        self.positions_size += self.out.size - before
        self.held_positions = 0
        return 0

    cdef int _flush_block(self) except -1:
        cdef uint8_t present = 0
        cdef uint32_t any_count
        cdef int zone, i
        if self.held_positions:
            self._flush_positions()
        pack(self.gaps, self.held, self.blocks)
        for zone in range(ZONES):
            any_count = 0
            for i in range(self.held):
                any_count |= self.counts[zone][i]
            present |= (any_count != 0) << zone
        self.blocks.append(&present, 1)
        for zone in range(ZONES):
            if present >> zone & 1:
                pack(self.counts[zone], self.held, self.blocks)
        if self.positions_size > UINT32_MAX or self.blocks.size > UINT32_MAX:
            raise OverflowError("one term's postings cannot pass 4 GB in one segment")
        cdef Skip skip = Skip(self.previous, self.blocks.size, self.positions_size, self.impact)
        self.skips.append(&skip, sizeof(Skip))
        self.held = 0
        self.impact = 0
        return 0
