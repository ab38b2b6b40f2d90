# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The mapped bytes of a segment. Each page is checked against its checksum when it is first read."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from indexer.postings.layout cimport END, Row
from indexer.postings.source cimport Source

from zlib_ng.zlib_ng import crc32

from indexer.segments.envelope import PAGE_SIZE, map_segment
from indexer.segments.errors import damaged

cdef int page_bits = PAGE_SIZE.bit_length() - 1


@cython.final
cdef class Contents(Source):
    """Whatever points into the file holds this object, so the mapping outlives every pointer."""

    def __cinit__(self, path):
        mapped, footer = map_segment(path)
        self.path = path
        self.view = mapped
        self.base = &self.view[0]
        self.size = footer.checksums
        self.checked = bytearray((self.size >> page_bits) + 1)
        self.dictionary_start, self.directory_start = footer.dictionary, footer.directory
        self.term_blocks = (footer.rows - footer.directory) // 8
        self.zones_start = footer.zones
        self.main_tokens, self.title_tokens = footer.main_tokens, footer.title_tokens
        count = (footer.zones - footer.rows) // sizeof(Row)
        if count >= END:
            self.fail("too many versions")
        self.document_count = count
        self.rows = <const Row*>self.read(footer.rows, count * sizeof(Row))
        cdef int document
        for document in range(1, self.document_count):
            if self.rows[document].version <= self.rows[document - 1].version:
                self.fail("versions out of order")

    cdef const uint8_t* read(self, uint64_t start, uint64_t size) except NULL:
        cdef const char* checked = PyByteArray_AS_STRING(self.checked)
        cdef uint64_t page
        if start > self.size or size > self.size - start:
            self.fail("an offset is out of range")
        if size:
            for page in range(start >> page_bits, ((start + size - 1) >> page_bits) + 1):
                if not checked[page]:
                    self._check_page(page)
        return self.base + start

    cdef int fail(self, str cause) except -1:
        raise damaged(self.path, cause)

    cdef const uint8_t* zone_runs(self, int document, size_t* size) except NULL:
        """A document's zones in order, as varints of `tokens << 3 | zone`."""
        cdef uint64_t start = self.rows[document - 1].zones_end if document else 0
        size[0] = self.rows[document].zones_end - start
        return self.read(self.zones_start + start, size[0])

    cdef int document_from(self, long long version) noexcept:
        """The first document whose version ID is at least `version`; else `document_count`."""
        cdef int low = 0, high = self.document_count, middle
        if high == 0 or version <= self.rows[0].version:
            return 0
        if version > self.rows[high - 1].version:
            return high
        # IDs rise by at least one a row, so only the IDs that are missing leave anything to search.
        low = max(0, high - 1 - (self.rows[high - 1].version - version))
        high = min(<long long>high, version - self.rows[0].version)
        while low < high:
            middle = low + (high - low) // 2
            if self.rows[middle].version < version:
                low = middle + 1
            else:
                high = middle
        return low

    cdef int _check_page(self, uint64_t page) except -1:
        cdef uint64_t start = page << page_bits
        cdef uint64_t end = min((page + 1) << page_bits, self.size)
        cdef uint32_t expected
        memcpy(&expected, self.base + self.size + 4 * page, 4)
        if crc32((<const char*>self.base)[start:end]) != expected:
            self.fail(f"bad checksum at offset {start}")
        self.checked[page] = 1
        return 0
