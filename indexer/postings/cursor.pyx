# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The one cursor over a term's postings.

It gallops over the skip entries from the block where it stands, then searches inside one block.
Checksums catch damage; the checks here keep even a file with forged checksums inside its bounds.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from indexer.postings.buffer cimport Buffer, room
from indexer.postings.codec cimport BLOCK, skip_packs, unpack
from indexer.postings.layout cimport (
    BODY, END, HEADING, MAX_POSITIONS, PERIPHERAL, TITLE, URL, ZONES,
    Row, Skip, TermInfo, Weighting, skips_size, weigh, weigh_title
)
from indexer.postings.source cimport Source

# A block is weighed in single precision. These are far more than the relative error, and than an underflow.
cdef double ROUNDING = 1e-5, TINY = 1e-20


@cython.final
cdef class Cursor:
    """Stands on one document of a term's list."""

    cdef int open(self, Source source, const TermInfo* info) except -1:
        """Stand before a list's first document. A cursor may be opened again on another list."""
        self.source = source
        self.info = info[0]
        self.block_count = (info.documents + BLOCK - 1) // BLOCK
        self.skips, self.sighted = NULL, 0
        if self.block_count > 1:
            self.skips = <const Skip*>source.read(
                info.start + info.positions_size + info.blocks_size, skips_size(info.documents)
            )
        self.document = self.block = self.last = self.positions_document = -1
        return 0

    cdef int block_of(self, int target) noexcept:
        """The first block, from the current one on, that ends at or after `target`; else `block_count`."""
        cdef int low = max(self.block, 0), high = low, step = 1, middle
        if self.skips == NULL:
            return self.block == 0 and self.last < target
        if self.sighted > low and self.skips[self.sighted - 1].last_document < <uint32_t>target:
            low = high = self.sighted
        while high < self.block_count and self.skips[high].last_document < <uint32_t>target:
            low = high + 1
            high += step
            step *= 2
        high = min(high, self.block_count)
        while low < high:
            middle = (low + high) >> 1
            if self.skips[middle].last_document < <uint32_t>target:
                low = middle + 1
            else:
                high = middle
        self.sighted = low
        return low

    cdef int seek(self, int target) except -1:
        """Move to the first document at or after `target`, or to END. Never moves back."""
        cdef int block, index, before = 0, i
        if self.document >= target:
            return self.document
        while self.last < target:
            block = self.block_of(target)
            if block == self.block_count:
                self.document = END
                return END
            self._load(block)
        index = self.index
        if self.documents[index + 1] >= target:
            before = self.documents[index] < target
        else:
            while self.documents[index + STRIDE] < target:
                index += STRIDE
            for i in range(STRIDE):  # counting has no branch to mispredict
                before += self.documents[index + i] < target
        self.index = index + before
        self.document = self.documents[index + before]
        return self.document

    cdef int skim(
        self, int target, int until, const Weighting* weighting, const Row* rows, double least
    ) except -1:
        """Pass over documents from `target` to `until` that weigh less than `least`, within one block.

        Returns where to seek next. A cursor must always be given the same weighting.
        """
        if self.seek(target) > until:
            return self.document
        if not self.weighed:
            self._weigh(weighting, rows)
        cdef float enough = least * (1 - ROUNDING) - TINY
        cdef int index = self.index
        while self.documents[index] <= until and self.weights[index] < enough:
            if index + 1 == self.held:
                self.index, self.document = index, self.last
                return self.last + 1
            index += 1
        self.index, self.document = index, self.documents[index]
        return self.document

    cdef int add_weights(
        self, int target, int until, const Weighting* weighting, const Row* rows, double* totals
    ) except -1:
        """Add a bound of each document's weight to `totals[document - target]`, moving only to `target`.

        Returns how far that was done: `until`, or the block's last document if that is sooner.
        """
        if self.seek(target) > until:
            return until
        if not self.weighed:
            self._weigh(weighting, rows)
        cdef int index = self.index
        while self.documents[index] <= until:
            totals[self.documents[index] - target] += self.weights[index] * (1 + ROUNDING) + TINY
            index += 1
        return min(until, self.last)

    cdef int seek_back(self, int target) except -2:
        """Move, in either direction, to the last document at or before `target`, or to -1."""
        cdef int block = max(self.block, 0), step = 1
        if self.skips != NULL:
            while block > 0 and <long long>self.skips[block - 1].last_document >= target:
                block = max(block - step, 0)
                step *= 2
        if block != self.block:
            self._load(block)
        self.index, self.document = 0, -1
        if self.seek(max(target, 0)) == target and target != END:
            return target
        if self.document == END:
            if self.block != self.block_count - 1:
                self._load(self.block_count - 1)
            self.index = self.held - 1
        elif self.index > 0:
            self.index -= 1
        elif self.block > 0:
            self._load(self.block - 1)
            self.index = self.held - 1
        else:
            self.document = -1
            return -1
        self.document = self.documents[self.index]
        return self.document

    cdef uint32_t read_frequency(self) except? 0:
        """The term's count in the current document."""
        if not self.counted:
            self._load_counts(1)
        return self.counts[0][self.index] + 1

    cdef int add_counts(self, uint32_t* counts) except -1:
        """Add the term's count in each zone of the current document to `counts`."""
        if self.counted < ZONES:
            self._load_counts(ZONES)
        cdef uint32_t body = self.counts[0][self.index] + 1
        cdef int zone
        for zone in range(1, ZONES):
            counts[zone] += self.counts[zone][self.index]
            body -= self.counts[zone][self.index]
        counts[0] += body
        return 0

    cdef double weight(self, const Weighting* weighting, const Row* rows) except -1:
        """What `weigh` gives for the current document."""
        cdef uint32_t counts[ZONES]
        memset(counts, 0, sizeof(counts))
        self.add_counts(counts)
        return weigh(weighting, counts, &rows[self.document])

    cdef const uint32_t* positions(self) except NULL:
        """The `frequency` positions in the current document, and END. Valid until the cursor moves."""
        if self.positions_document == self.document:
            return <uint32_t*>self.found.data
        cdef uint64_t number = self._first_position()
        cdef uint32_t done = 0, position = <uint32_t>-1, run, i
        cdef const uint32_t* gaps
        self.frequency = self.counts[0][self.index] + 1
        cdef uint32_t* found = <uint32_t*>room(self.found, (<size_t>self.frequency + 1) * 4)
        while done < self.frequency:
            self._reach_pack(number)
            gaps = &self.position_gaps[number - self.pack_first]
            run = min(<uint64_t>(self.frequency - done), self.pack_first + BLOCK - number)
            for i in range(run):
                position += gaps[i] + 1
                found[done + i] = position
            done += run
            number += run
        found[done] = END
        self.positions_document = self.document
        return found

    cdef Py_ssize_t keep_followed(self, uint32_t* starts, Py_ssize_t count, uint32_t distance) except -1:
        """Keep the ascending `starts` that have the term `distance` tokens later, and return how many.

        Positions past the last start are not decoded.
        """
        cdef uint64_t number = self._first_position()
        cdef uint64_t end = number + self.counts[0][self.index] + 1
        cdef const uint32_t* gap = NULL
        cdef const uint32_t* gaps_end = NULL
        cdef long long position = -1, wanted
        cdef Py_ssize_t kept = 0, i
        for i in range(count):
            wanted = <long long>starts[i] + distance
            while position < wanted:
                if gap == gaps_end:
                    if number == end:
                        return kept
                    self._reach_pack(number)
                    gap = &self.position_gaps[number - self.pack_first]
                    number = min(end, self.pack_first + BLOCK)
                    gaps_end = &self.position_gaps[number - self.pack_first]
                position += <long long>gap[0] + 1
                gap += 1
            starts[kept] = starts[i]
            kept += position == wanted
        return kept

    cdef inline uint64_t _first_position(self) except? 0:
        """How many of the block's positions come before the current document's."""
        if self.pack_at == NULL or self.positions_before[self.index] < self.pack_first:
            self._rewind_positions()
        return self.positions_before[self.index]

    cdef int _weigh(self, const Weighting* weighting, const Row* rows) except -1:
        """What `weigh` does, for the whole block, in loops that a compiler can vectorise."""
        cdef float body = weighting.weights[BODY], heading = weighting.weights[HEADING]
        cdef float peripheral = weighting.weights[PERIPHERAL], url = weighting.weights[URL]
        cdef float slope = weighting.main_slope, main
        cdef int held = self.held, in_body, i
        if self.counted < ZONES:
            self._load_counts(ZONES)
        for i in range(held):
            self.weights[i] = <int>rows[self.documents[i]].main_length
        for i in range(held):
            in_body = self.counts[0][i] + 1 - self.counts[HEADING][i] - self.counts[PERIPHERAL][i]
            in_body -= self.counts[TITLE][i] + self.counts[URL][i]
            main = body * in_body + heading * <int>self.counts[HEADING][i]
            main /= <float>0.25 + slope * self.weights[i]
            main += peripheral * <int>self.counts[PERIPHERAL][i]
            self.weights[i] = main + url * <int>self.counts[URL][i]
        if self.present >> TITLE & 1:
            for i in range(held):
                if self.counts[TITLE][i]:
                    self.weights[i] += weigh_title(weighting, self.counts[TITLE][i], &rows[self.documents[i]])
        self.weighed = True
        return 0

    cdef int _load(self, int block) except -1:
        cdef uint64_t start = 0, end = self.info.blocks_size
        cdef long long document = -1
        cdef uint32_t gaps[BLOCK]
        cdef int held = min(<uint64_t>BLOCK, self.info.documents - <uint64_t>block * BLOCK), i
        if self.skips != NULL:
            end = self.skips[block].blocks_end
            if block:
                start, document = self.skips[block - 1].blocks_end, self.skips[block - 1].last_document
        # As if just opened, should this fail.
        self.document = self.block = self.last = self.positions_document = -1
        cdef const uint8_t* at = self.source.read(
            self.info.start + self.info.positions_size + start, end - start
        )
        self.block_end = at + (end - start)
        self.counts_at = unpack(at, self.block_end, held, gaps)
        if self.counts_at == NULL:
            self.source.fail("malformed documents")
        self.present, self.counted = self.counts_at[0], 0
        self.counts_at += 1
        if at[0] == 0:  # a pack of zeros: the documents are consecutive
            for i in range(held):
                self.documents[i] = <int>(document + i + 1)
        else:
            for i in range(held):
                document += gaps[i]
                self.documents[i] = <int>(document + i + 1)
        document += held
        for i in range(STRIDE):
            self.documents[held + i] = END
        if document >= self.source.document_count or (
            self.skips != NULL and document != self.skips[block].last_document
        ):
            self.source.fail("documents out of range")
        self.block, self.held, self.index = block, held, 0
        self.last, self.weighed, self.pack_at = document, False, NULL
        return 0

    cdef int _load_counts(self, int packs) except -1:
        """Decode the first `packs` of `counts`, or those of them that are still packed."""
        cdef const uint8_t* at = self.counts_at
        cdef int zone, bit
        for zone in range(self.counted, packs):
            bit = 1 << zone
            if self.present & bit:
                self.used |= bit
                at = unpack(at, self.block_end, self.held, self.counts[zone])
            elif self.used & bit:
                self.used ^= bit
                memset(self.counts[zone], 0, BLOCK * 4)
        if at == NULL or (packs == ZONES and at != self.block_end):
            self.source.fail("malformed frequencies")
        self.counts_at, self.counted = at, packs
        return 0

    cdef int _rewind_positions(self) except -1:
        cdef uint64_t start = 0, end = self.info.positions_size, total = 0
        cdef uint32_t all_bits = 0
        cdef int i
        if not self.counted:
            self._load_counts(1)
        if self.found is None:
            self.found = Buffer()
        if self.skips != NULL:
            end = self.skips[self.block].positions_end
            if self.block:
                start = self.skips[self.block - 1].positions_end
        for i in range(self.held):
            self.positions_before[i] = total
            total += <uint64_t>self.counts[0][i] + 1
            all_bits |= self.counts[0][i]
        if all_bits >= MAX_POSITIONS or total > (end - start) * BLOCK:
            self.source.fail("frequencies out of range")
        self.pack_at = self.source.read(self.info.start + start, end - start)
        self.positions_end = self.pack_at + (end - start)
        self.block_positions = total
        self.pack_first = 0
        self.unpacked = False
        return 0

    cdef inline int _reach_pack(self, uint64_t number) except -1:
        """Decode the pack that holds the block's position `number`, passing over those before it."""
        cdef size_t passed = (number - self.pack_first) // BLOCK
        if passed:
            self.pack_at = skip_packs(self.pack_at, self.positions_end, passed)
            self.pack_first += passed * BLOCK
            self.unpacked = False
        if not self.unpacked:
            count = min(<uint64_t>BLOCK, self.block_positions - self.pack_first)
            if unpack(self.pack_at, self.positions_end, count, self.position_gaps) == NULL:
                self.source.fail("malformed positions")
            self.unpacked = True
        return 0
