# The records and constants that the writers and readers of postings share. See docs/segment-format.md.

from libc.stdint cimport uint32_t, uint64_t

# A token's zone. Heading and body text inside peripheral text are peripheral.
cdef enum:
    BODY = 0
    HEADING = 1
    PERIPHERAL = 2
    TITLE = 3
    URL = 4
    ZONES = 5
    GAP = 7  # the unused position before the title, and before the URL

cdef enum:
    END = 0x7FFFFFFF  # a cursor's document once it has passed the last
    MAX_POSITIONS = 1 << 29  # in one document

# A document is a version's row number in one segment. Rows are in order of version ID.
cdef struct Row:
    uint32_t version
    uint32_t text_length
    uint32_t main_length  # the text's tokens that are not peripheral
    uint32_t title_length
    uint32_t zones_end  # of the document's zone runs; they start where the previous row's end

# Where a term's postings lie: positions, then document blocks, then skip entries.
cdef struct TermInfo:
    uint64_t start
    uint64_t documents
    uint64_t positions_size
    uint64_t blocks_size

cdef packed struct Skip:
    uint32_t last_document
    uint32_t blocks_end
    uint32_t positions_end
    float impact  # the block's greatest weighted frequency, under the reference weighting

# BM25F's weighted frequency is the sum over zones of count * weight / length norm.
cdef struct Weighting:
    double weights[ZONES]
    double main_slope  # b over the mean length
    double title_slope


cdef inline uint64_t skips_size(uint64_t documents) noexcept:
    """A list of one block has no skip entries."""
    return (documents + 127) // 128 * sizeof(Skip) if documents > 128 else 0


cdef inline uint64_t postings_size(const TermInfo* info) noexcept:
    return info.positions_size + info.blocks_size + skips_size(info.documents)


cdef inline void set_lengths(Weighting* weighting, double rows, double main, double title) noexcept:
    """Take the mean lengths from totals. BM25's b is 0.75 for the text and 0.5 for the title."""
    weighting.main_slope = 0.75 * max(rows, 1.0) / max(main, 1.0)
    weighting.title_slope = 0.5 * max(rows, 1.0) / max(title, 1.0)


cdef inline void set_reference(Weighting* weighting, double rows, double main, double title) noexcept:
    """The weighting of a segment's impacts: these fixed weights, and the segment's own mean lengths."""
    weighting.weights[BODY] = 1
    weighting.weights[HEADING] = 2
    weighting.weights[PERIPHERAL] = 0.05
    weighting.weights[TITLE] = 3
    weighting.weights[URL] = 1
    set_lengths(weighting, rows, main, title)


cdef inline double weigh_title(const Weighting* weighting, uint32_t count, const Row* row) noexcept:
    return count * weighting.weights[TITLE] / (0.5 + weighting.title_slope * row.title_length)


cdef inline double weigh(const Weighting* weighting, const uint32_t* counts, const Row* row) noexcept:
    cdef const double* weights = &weighting.weights[0]
    cdef double total = counts[BODY] * weights[BODY] + counts[HEADING] * weights[HEADING]
    total /= 0.25 + weighting.main_slope * row.main_length
    if counts[TITLE]:
        total += weigh_title(weighting, counts[TITLE], row)
    return total + counts[PERIPHERAL] * weights[PERIPHERAL] + counts[URL] * weights[URL]
