# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Inverts a batch of versions.

Adding a version only appends its tokens' term numbers to one long array. Writing turns that array
into postings with a counting sort, which leaves each term's occurrences in order.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from heritrix_py.text.tokens cimport Scanner
from indexer.postings.buffer cimport Buffer
from indexer.postings.encoder cimport Encoder
from indexer.postings.layout cimport BODY, GAP, HEADING, MAX_POSITIONS, PERIPHERAL, TITLE, URL, ZONES, Row
from indexer.segments.interning cimport SortedTerm, TermTable
from indexer.segments.writer cimport SegmentWriter

cdef struct Added:
    Row row
    size_t first_token, token_count, first_run, runs_size

cdef struct Occurrence:
    uint32_t document
    uint32_t place  # position << 3 | zone


cdef Buffer paint_zones(Py_ssize_t size, headings, peripheral):
    """The zone of each character of a text."""
    cdef Buffer zones = Buffer()
    cdef Py_ssize_t start, end
    cdef int zone
    memset(zones.reserve(size), BODY, size)
    for zone, spans in ((HEADING, headings), (PERIPHERAL, peripheral)):
        for start, end in spans:
            start, end = max(start, 0), min(end, size)
            if start < end:
                memset(zones.data + start, zone, end - start)
    return zones


@cython.final
cdef class SegmentBuilder:
    """Inverts versions in memory, and writes them as one segment. Use it from one thread."""

    cdef TermTable terms
    cdef Buffer tokens  # term number << 3 | zone, for every position of every version
    cdef Buffer runs, added
    cdef dict index_of  # version ID to its place in `added`

    def __cinit__(self):
        self.terms = TermTable()
        self.tokens, self.runs, self.added = Buffer(), Buffer(), Buffer()
        self.index_of = {}

    def __len__(self):
        return len(self.index_of)

    @property
    def memory(self):
        """About how many bytes are needed at the peak, which is during `write`."""
        for_terms = self.terms.slots.size + 2 * self.terms.texts.size + 64 * <size_t>self.terms.count
        return 3 * self.tokens.size + for_terms + 2 * self.runs.size + 4 * self.added.size

    def add(self, uint32_t version, str text not None, str title not None="", str url not None="",
            headings=(), peripheral=()):
        """Add a version, once, in any order of IDs. Spans are character offsets in `text`."""
        if version in self.index_of:
            raise ValueError(f"version {version} was added already")
        if len(text) + len(title) + len(url) + 2 >= MAX_POSITIONS:
            raise ValueError(f"version {version} is too long to index")
        cdef Buffer zones = paint_zones(len(text), headings, peripheral)
        cdef uint32_t gap = GAP
        cdef Added added
        added.first_token = self.tokens.size // 4
        added.row = Row(version, 0, 0, 0, 0)
        added.row.text_length = self._scan(text, zones.data, BODY)
        self.tokens.append(&gap, 4)
        added.row.title_length = self._scan(title, NULL, TITLE)
        self.tokens.append(&gap, 4)
        self._scan(url, NULL, URL)
        added.token_count = self.tokens.size // 4 - added.first_token
        self._record_runs(&added)
        self.added.append(&added, sizeof(Added))
        self.index_of[version] = self.added.size // sizeof(Added) - 1

    def write(self, path):
        """Write and sync the segment. The file appears under its name only when it is whole."""
        cdef list order = [self.index_of[version] for version in sorted(self.index_of)]
        cdef const Added* added = <Added*>self.added.data
        cdef SegmentWriter writer
        cdef size_t index
        with SegmentWriter(path) as writer:
            for index in order:
                writer.add_row(
                    added[index].row, self.runs.data + added[index].first_run, added[index].runs_size
                )
            self._write_terms(writer, order)
            writer.finish()

    cdef int _scan(self, str text, const uint8_t* zones, uint32_t zone) except -1:
        """Append a text's tokens and return their number. Without `zones`, all are in `zone`."""
        cdef Scanner scanner = Scanner(text)
        cdef uint32_t* tokens = <uint32_t*>self.tokens.reserve(4 * len(text))
        cdef int count = 0
        while scanner.advance():
            if zones != NULL:
                zone = zones[scanner.start]
            tokens[count] = <uint32_t>self.terms.intern(scanner.term, scanner.length) << 3 | zone
            count += 1
        self.tokens.size += 4 * <size_t>count
        return count

    cdef int _record_runs(self, Added* added) except -1:
        """Store the version's zones as runs, and count its main tokens."""
        cdef const uint32_t* tokens = <uint32_t*>self.tokens.data + added.first_token
        cdef size_t start = 0, end
        cdef uint32_t zone
        added.first_run = self.runs.size
        while start < added.token_count:
            zone, end = tokens[start] & 7, start + 1
            while end < added.token_count and tokens[end] & 7 == zone:
                end += 1
            self.runs.append_varint((end - start) << 3 | zone)
            if zone == BODY or zone == HEADING:
                added.row.main_length += end - start
            start = end
        added.runs_size = self.runs.size - added.first_run
        return 0

    cdef int _write_terms(self, SegmentWriter writer, list order) except -1:
        cdef Buffer sorted_terms = self.terms.in_order(), bounds = Buffer(), scratch = Buffer()
        cdef const SortedTerm* terms = <SortedTerm*>sorted_terms.data
        cdef size_t* ends = <size_t*>bounds.reserve(self.terms.count * sizeof(size_t))
        cdef Buffer by_term = self._sort_occurrences(order, terms, ends)
        cdef Encoder encoder = writer.start_terms()
        cdef size_t start = 0, end, index
        for index in range(self.terms.count):
            end = ends[terms[index].number]
            encode_occurrences(encoder, <Occurrence*>by_term.data + start, end - start, scratch)
            writer.finish_term(terms[index].text + 1, terms[index].text[0])
            start = end
        return 0

    cdef Buffer _sort_occurrences(self, list order, const SortedTerm* terms, size_t* ends):
        """Every occurrence, by term, document and position. `ends` gets where each term's end."""
        cdef const Added* added = <Added*>self.added.data
        cdef const uint32_t* tokens = <uint32_t*>self.tokens.data
        cdef size_t total = 0, index, position, count
        cdef uint32_t token, document = 0
        memset(ends, 0, self.terms.count * sizeof(size_t))
        for index in order:
            tokens = <uint32_t*>self.tokens.data + added[index].first_token
            for position in range(added[index].token_count):
                if tokens[position] != GAP:
                    ends[tokens[position] >> 3] += 1
        for index in range(self.terms.count):
            count = ends[terms[index].number]
            ends[terms[index].number] = total
            total += count
        cdef Buffer result = Buffer()
        cdef Occurrence* occurrences = <Occurrence*>result.reserve(total * sizeof(Occurrence))
        for index in order:
            tokens = <uint32_t*>self.tokens.data + added[index].first_token
            for position in range(added[index].token_count):
                token = tokens[position]
                if token != GAP:
                    occurrences[ends[token >> 3]] = Occurrence(document, position << 3 | token & 7)
                    ends[token >> 3] += 1
            document += 1
        return result


cdef int encode_occurrences(Encoder encoder, const Occurrence* found, size_t count, Buffer scratch) except -1:
    """Give one term's occurrences to the encoder, a document at a time."""
    cdef uint32_t* positions = <uint32_t*>scratch.reserve(4 * count)
    cdef uint32_t counts[ZONES]
    cdef size_t start = 0, end
    while start < count:
        memset(counts, 0, sizeof(counts))
        end = start
        while end < count and found[end].document == found[start].document:
            positions[end - start] = found[end].place >> 3
            counts[found[end].place & 7] += 1
            end += 1
        encoder.add(found[start].document, counts, positions)
        start = end
    return 0
