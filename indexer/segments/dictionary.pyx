# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The sorted terms, front-coded in blocks of 32, under a directory of the blocks' offsets.

    block:  varint offset of its first term's postings, then entries
    entry:  bytes shared with the term before, bytes that follow, those bytes,
            varints: documents, size of positions, size of document blocks
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from heritrix_py.text.tokens cimport MAX_TERM
from indexer.postings.buffer cimport Buffer, read_varint
from indexer.postings.layout cimport TermInfo, postings_size
from indexer.segments.contents cimport Contents

cdef enum:
    TERMS_IN_BLOCK = 32


@cython.final
cdef class DictionaryWriter:
    """Takes terms in order. Each term's postings must directly follow those of the one before."""

    def __cinit__(self):
        self.entries, self.block_starts = Buffer(), Buffer()

    cdef int add(self, const uint8_t* term, int length, const TermInfo* info) except -1:
        cdef uint64_t block_start = self.entries.size
        cdef int shared = 0
        if self.count % TERMS_IN_BLOCK == 0:
            self.block_starts.append(&block_start, 8)
            self.entries.append_varint(info.start)
            self.previous_length = 0
        while shared < min(length, self.previous_length) and term[shared] == self.previous[shared]:
            shared += 1
        cdef uint8_t[2] lengths = [shared, length - shared]
        self.entries.append(lengths, 2)
        self.entries.append(term + shared, length - shared)
        self.entries.append_varint(info.documents)
        self.entries.append_varint(info.positions_size)
        self.entries.append_varint(info.blocks_size)
        memcpy(self.previous, term, length)
        self.previous_length = length
        self.count += 1
        return 0


@cython.final
cdef class DictionaryReader:
    """Stands on one entry; at first, before them all."""

    def __cinit__(self, Contents contents not None):
        self.contents = contents

    cdef int advance(self) except -1:
        """Move to the next entry. Returns 0 after the last."""
        if self.at == self.end:
            if self.next_block >= self.contents.term_blocks:
                return 0
            self._enter(self.next_block)
        cdef int shared = self.at[0], added = self.at[1]
        if shared > self.length or shared + added > MAX_TERM or 2 + added > self.end - self.at:
            self.contents.fail("malformed term")
        memcpy(&self.term[shared], self.at + 2, added)
        self.length = shared + added
        self.info.start += postings_size(&self.info)
        cdef const uint8_t* at = read_varint(self.at + 2 + added, self.end, &self.info.documents)
        at = read_varint(at, self.end, &self.info.positions_size)
        at = read_varint(at, self.end, &self.info.blocks_size)
        if at == NULL or not 0 < self.info.documents <= <uint64_t>self.contents.document_count:
            self.contents.fail("malformed dictionary entry")
        self.at = at
        return 1

    cdef int seek(self, bytes term) except -1:
        """Move to the first entry at or after `term`. Returns 0 if there is none."""
        cdef const uint8_t* wanted = term
        cdef size_t length = len(term)
        cdef uint64_t low = 0, high = self.contents.term_blocks, middle
        while high - low > 1:
            middle = (low + high) // 2
            self._enter(middle)
            self.advance()
            if compare_terms(self.term, self.length, wanted, length) <= 0:
                low = middle
            else:
                high = middle
        self.at = self.end = NULL
        self.next_block = low
        while self.advance():
            if compare_terms(self.term, self.length, wanted, length) >= 0:
                return 1
        return 0

    cdef int find(self, bytes term) except -1:
        """Move to `term`. Returns 0 if it is not there."""
        return self.seek(term) and compare_terms(self.term, self.length, term, len(term)) == 0

    cdef int _enter(self, uint64_t block) except -1:
        cdef Contents contents = self.contents
        cdef bint is_last = block + 1 == contents.term_blocks
        cdef const uint64_t* starts = <const uint64_t*>contents.read(
            contents.directory_start + 8 * block, 8 if is_last else 16
        )
        cdef uint64_t end = contents.directory_start - contents.dictionary_start if is_last else starts[1]
        cdef const uint8_t* at = contents.read(contents.dictionary_start + starts[0], end - starts[0])
        cdef const uint8_t* block_end = at + (end - starts[0])
        memset(&self.info, 0, sizeof(TermInfo))
        at = read_varint(at, block_end, &self.info.start)
        if at == NULL:
            contents.fail("malformed dictionary block")
        self.at, self.end = at, block_end
        self.length = 0
        self.next_block = block + 1
        return 0
