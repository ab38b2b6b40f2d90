# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""The loops that visit every link or node. See edges.pyi for the arguments."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from indexer.links.sorting cimport Sorter

from array import array

cdef enum:
    MOST_ROUNDS = 200
    MOST_FROM_A_HOST = 3
    FEWEST_PAGES_FOR_NAVIGATION = 5
    BLOCK = 1 << 14

cdef uint32_t NONE = 0xFFFFFFFF
cdef double TOLERANCE = 1e-9


cdef object _zeros(str kind, Py_ssize_t count):
    return array(kind, [0]) * count


cdef int _check_below(const uint32_t[::1] values, size_t limit, bint may_be_absent=False) except -1:
    cdef Py_ssize_t at
    for at in range(values.shape[0]):
        if values[at] >= limit and not (may_be_absent and values[at] == NONE):
            raise ValueError("a number is out of range")
    return 0


@cython.final
cdef class Outlinks:
    """The constructor checks every number, so the loops need not."""

    cdef const uint64_t[::1] starts
    cdef const uint32_t[::1] sources, names, name_nodes, ends
    cdef Py_ssize_t nodes

    def __init__(self, *, sources, starts, names, name_nodes, destinations):
        self.sources, self.starts, self.names, self.name_nodes = sources, starts, names, name_nodes
        self.nodes = len(destinations)
        cdef Py_ssize_t row, rows = len(sources)
        if len(starts) != rows + 1 or starts[rows] != len(names):
            raise ValueError("the lengths disagree")
        for row in range(rows):
            if self.starts[row] > self.starts[row + 1]:
                raise ValueError("the links are out of order")
        _check_below(self.names, len(name_nodes))
        _check_below(self.sources, self.nodes, True)
        _check_below(self.name_nodes, self.nodes)
        self.ends = looked_up(destinations, name_nodes)
        _check_below(self.ends, self.nodes)

    def rows_linking(self, const uint8_t[::1] wanted):
        if wanted.shape[0] != self.nodes:
            raise ValueError("every node needs a byte")
        cdef list found = []
        cdef Py_ssize_t row
        cdef uint64_t link
        cdef uint32_t name
        for row in range(self.sources.shape[0]):
            if self.sources[row] == NONE:
                continue
            for link in range(self.starts[row], self.starts[row + 1]):
                name = self.names[link]
                if (wanted[self.name_nodes[name]] or wanted[self.ends[name]]) and self.ends[name] != self.sources[row]:
                    found.append(row)
                    break
        return found

    def add_edges(self, Sorter sorter not None):
        cdef Py_ssize_t row
        cdef uint64_t link
        cdef uint32_t source, target
        for row in range(self.sources.shape[0]):
            source = self.sources[row]
            for link in range(self.starts[row], self.starts[row + 1]):
                target = self.ends[self.names[link]]
                if source != NONE and source != target:
                    sorter.put(target, source, 0)

    def add_texts(self, Sorter sorter not None, const uint32_t[::1] texts, const uint8_t[::1] wanted, bint by_text):
        if wanted.shape[0] != self.nodes or texts.shape[0] != self.names.shape[0]:
            raise ValueError("every node needs a byte, and every link a text")
        cdef Py_ssize_t row
        cdef uint64_t link
        cdef uint32_t source, target
        for row in range(self.sources.shape[0]):
            source = self.sources[row]
            for link in range(self.starts[row], self.starts[row + 1]):
                target = self.ends[self.names[link]]
                if source == NONE or source == target or not wanted[target]:
                    continue
                if not by_text:
                    sorter.put(target, source, texts[link])
                elif texts[link] != NONE:
                    sorter.put(target, texts[link], source)


def looked_up(const uint32_t[::1] table, const uint32_t[::1] places):
    _check_below(places, table.shape[0], True)
    result = _zeros("I", places.shape[0])
    cdef uint32_t[::1] values = result
    cdef Py_ssize_t at
    for at in range(places.shape[0]):
        values[at] = NONE if places[at] == NONE else table[places[at]]
    return result


def sifted(const uint32_t[::1] nodes, const uint8_t[::1] mask, bint marked):
    result = _zeros("I", nodes.shape[0])
    cdef uint32_t[::1] kept = result
    cdef Py_ssize_t at
    for at in range(nodes.shape[0]):
        kept[at] = nodes[at] if (at < mask.shape[0] and mask[at] != 0) == marked else NONE
    return result


def marks_for(const uint32_t[::1] nodes, size_t count):
    _check_below(nodes, count, True)
    cdef bytearray result = bytearray(count)
    cdef char* marks = result
    cdef Py_ssize_t at
    for at in range(nodes.shape[0]):
        if nodes[at] != NONE:
            marks[nodes[at]] = 1
    return result


def marks_at(const uint8_t[::1] marks, const uint32_t[::1] nodes):
    _check_below(nodes, marks.shape[0], True)
    cdef bytearray result = bytearray(nodes.shape[0])
    cdef char* found = result
    cdef Py_ssize_t at
    for at in range(nodes.shape[0]):
        found[at] = nodes[at] != NONE and marks[nodes[at]] != 0
    return bytes(result)


def count_edges(Sorter edges not None, size_t nodes, file=None):
    degrees, block = (_zeros("I", nodes), _zeros("I", nodes)), _zeros("I", BLOCK)
    cdef uint32_t[::1] incoming = degrees[0], outgoing = degrees[1], sources = block
    cdef Py_ssize_t filled = 0
    while edges.advance():
        if edges.head.first >= nodes or edges.head.second >= nodes:
            raise ValueError("a number is out of range")
        incoming[edges.head.first] += 1
        outgoing[edges.head.second] += 1
        if file is not None:
            if filled == BLOCK:
                file.write(block)
                filled = 0
            sources[filled] = edges.head.second
            filled += 1
    if file is not None:
        file.write(block[:filled])
    return degrees


def ranks(
    const uint32_t[::1] sources,
    const uint32_t[::1] incoming,
    const uint32_t[::1] outgoing,
    const uint8_t[::1] restarts,
    double damping,
):
    cdef Py_ssize_t node, _round, restart_count = 0, edge_count = 0, nodes = restarts.shape[0]
    if not incoming.shape[0] == outgoing.shape[0] == nodes:
        raise ValueError("the lengths disagree")
    for node in range(nodes):
        restart_count += restarts[node] != 0
        edge_count += incoming[node]
    if edge_count != sources.shape[0]:
        raise ValueError("the lengths disagree")
    _check_below(sources, nodes)
    result = _zeros("d", nodes)
    if not restart_count:
        return result
    cdef double[::1] held = result, shares = _zeros("d", nodes)
    cdef Py_ssize_t edge, first
    cdef double passed, restart, rank, change
    for node in range(nodes):
        held[node] = (restarts[node] != 0) / <double>restart_count
    with nogil:
        for _round in range(MOST_ROUNDS):
            passed = change = 0
            for node in range(nodes):
                if outgoing[node]:
                    shares[node] = damping * held[node] / outgoing[node]
                    passed += damping * held[node]
            # What no link carries, which includes all that reached a dead end, starts again.
            restart = (1 - passed) / restart_count
            first = 0
            for node in range(nodes):
                rank = 0
                for edge in range(first, first + incoming[node]):
                    rank += shares[sources[edge]]
                first += incoming[node]
                rank += restart if restarts[node] else 0
                change += fabs(rank - held[node])
                held[node] = rank
            if change < TOLERANCE:
                break
    return result


def weightiest_texts(Sorter links not None, const uint32_t[::1] hosts, const uint32_t[::1] host_pages, int most):
    if most < 1:
        raise ValueError("no text is wanted")
    _check_below(hosts, host_pages.shape[0])
    cdef uint32_t[::1] texts = _zeros("I", most + 1)
    cdef uint64_t[::1] weights = _zeros("Q", most + 1)
    cdef uint32_t target, text, host
    cdef uint64_t weight, count
    cdef int kept, at
    cdef bint more = links.advance()
    while more:
        target, kept = links.head.first, 0
        while more and links.head.first == target:
            text, weight, count, host = links.head.second, 0, 0, NONE
            while more and links.head.first == target and links.head.second == text:
                if links.head.third >= <size_t>hosts.shape[0]:
                    raise ValueError("every node needs a host")
                if count and hosts[links.head.third] != host:
                    weight, count = weight + _weight(count, host_pages[host]), 0
                host, count = hosts[links.head.third], count + 1
                more = links.advance()
            weight += _weight(count, host_pages[host])
            at = kept
            while at and weights[at - 1] < weight:
                texts[at], weights[at] = texts[at - 1], weights[at - 1]
                at -= 1
            texts[at], weights[at], kept = text, weight, min(kept + 1, most)
        best = []
        for at in range(kept):
            best.append((texts[at], weights[at]))
        yield target, best


cdef int _weight(uint64_t count, uint64_t host_pages) noexcept:
    """What one host's vote is worth when `count` of its pages use the same words for the same target."""
    if count >= FEWEST_PAGES_FOR_NAVIGATION and 2 * count > host_pages:
        return 1
    return min(1 + (count >= 2) + (count >= 4), <int>MOST_FROM_A_HOST)
