# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""The loops that visit every link. See edges.pyi for the arguments."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

from array import array

cdef enum:
    NO_NODE = 0xFFFFFFFF
    MOST_ROUNDS = 200
    MOST_FROM_A_HOST = 3
    FEWEST_PAGES_FOR_NAVIGATION = 5

cdef double TOLERANCE = 1e-9


cdef object _zeros(str kind, Py_ssize_t count):
    return array(kind, [0]) * count


cdef int _check_below(const uint32_t[::1] values, size_t limit, bint may_be_absent=False) except -1:
    cdef Py_ssize_t at
    for at in range(values.shape[0]):
        if values[at] >= limit and not (may_be_absent and values[at] == NO_NODE):
            raise ValueError("a number is out of range")
    return 0


cdef int _compare(const void* left, const void* right) noexcept nogil:
    cdef uint64_t a = (<const uint64_t*>left)[0], b = (<const uint64_t*>right)[0]
    return (a > b) - (a < b)


@cython.final
cdef class Outlinks:
    """Each version's links. The constructor checks every number, so the loops need not."""

    cdef const uint64_t[::1] starts
    cdef const uint32_t[::1] spellings, texts, version_nodes, spelling_nodes, destinations
    cdef size_t text_count

    def __init__(self, *, starts, spellings, texts, version_nodes, spelling_nodes, destinations, text_count):
        self.starts, self.spellings, self.texts, self.text_count = starts, spellings, texts, text_count
        self.version_nodes, self.spelling_nodes, self.destinations = version_nodes, spelling_nodes, destinations
        cdef Py_ssize_t version, versions = len(version_nodes)
        if len(starts) != versions + 1 or not starts[versions] == len(spellings) == len(texts):
            raise ValueError("the lengths disagree")
        for version in range(versions):
            if self.starts[version] > self.starts[version + 1]:
                raise ValueError("the links are out of order")
        _check_below(self.spellings, len(spelling_nodes))
        _check_below(self.texts, text_count)
        _check_below(self.version_nodes, len(destinations), True)
        _check_below(self.spelling_nodes, len(destinations))
        _check_below(self.destinations, len(destinations))

    def versions_linking(self, const uint8_t[::1] wanted):
        if wanted.shape[0] != self.destinations.shape[0]:
            raise ValueError("every node needs a byte")
        found = bytearray(self.version_nodes.shape[0])
        cdef uint8_t[::1] mask = found
        cdef Py_ssize_t version
        cdef uint64_t link
        cdef uint32_t named, reached
        with nogil:
            for version in range(mask.shape[0]):
                for link in range(self.starts[version], self.starts[version + 1]):
                    named = self.spelling_nodes[self.spellings[link]]
                    reached = self.destinations[named]
                    if (wanted[named] or wanted[reached]) and reached != self.version_nodes[version]:
                        mask[version] = 1
                        break
        return found

    def inverted(self):
        cdef Py_ssize_t node, version, nodes = self.destinations.shape[0]
        cdef uint64_t[::1] starts = _zeros("Q", nodes + 2)
        cdef uint64_t link, source
        cdef uint32_t target
        # A counting sort. starts[n + 1] is where node n's next link goes, and so finally where n + 1 begins.
        for link in range(<uint64_t>self.spellings.shape[0]):
            starts[<size_t>self._target(link) + 2] += 1
        for node in range(nodes):
            starts[node + 2] += starts[node + 1]
        cdef uint64_t[::1] links = _zeros("Q", self.spellings.shape[0])
        for version in range(self.version_nodes.shape[0]):
            source = self.version_nodes[version]
            for link in range(self.starts[version], self.starts[version + 1]):
                target = self._target(link)
                links[starts[<size_t>target + 1]] = source << 32 | self.texts[link]
                starts[<size_t>target + 1] += 1
        cdef Inlinks inlinks = Inlinks.__new__(Inlinks)
        inlinks._take(starts[: nodes + 1], links, self.text_count)
        return inlinks

    cdef inline uint32_t _target(self, uint64_t link) noexcept:
        return self.destinations[self.spelling_nodes[self.spellings[link]]]


@cython.final
cdef class Inlinks:
    """Each node's different links, as source << 32 | text, ascending."""

    cdef uint64_t[::1] starts, links
    cdef uint32_t[::1] outgoing, incoming
    cdef Py_ssize_t nodes
    cdef size_t text_count

    cdef int _take(self, uint64_t[::1] starts, uint64_t[::1] links, size_t text_count) except -1:
        """Sort each node's links, drop repeats and self-links, and count the neighbours."""
        self.starts, self.links, self.text_count, self.nodes = starts, links, text_count, starts.shape[0] - 1
        self.outgoing, self.incoming = _zeros("I", self.nodes), _zeros("I", self.nodes)
        cdef uint64_t at, source, first = 0, end, kept = 0
        cdef Py_ssize_t node
        for node in range(self.nodes):
            end = starts[node + 1]
            if end - first > 1:
                qsort(&links[first], end - first, sizeof(uint64_t), _compare)
            for at in range(first, end):
                source = links[at] >> 32
                if source == <uint64_t>node or source == NO_NODE:
                    continue
                if kept == starts[node] or links[kept - 1] >> 32 != source:
                    self.outgoing[source] += 1
                    self.incoming[node] += 1
                elif links[kept - 1] == links[at]:
                    continue
                links[kept] = links[at]
                kept += 1
            first, starts[node + 1] = end, kept
        return 0

    def degrees(self):
        return self.incoming.base, self.outgoing.base

    def of(self, Py_ssize_t node):
        if not 0 <= node < self.nodes:
            raise IndexError(node)
        cdef uint64_t at
        return [
            (self.links[at] >> 32, <uint32_t>self.links[at]) for at in range(self.starts[node], self.starts[node + 1])
        ]

    def ranks(self, const uint8_t[::1] restarts, double damping):
        if restarts.shape[0] != self.nodes:
            raise ValueError("every node needs a byte")
        result = _zeros("d", self.nodes)
        cdef double[::1] ranks = result, shares = _zeros("d", self.nodes)
        cdef Py_ssize_t node, _round, restart_count = 0
        cdef double passed, restart, rank, change
        for node in range(self.nodes):
            restart_count += restarts[node] != 0
        if not restart_count:
            return result
        for node in range(self.nodes):
            ranks[node] = (restarts[node] != 0) / <double>restart_count
        for _round in range(MOST_ROUNDS):
            passed = change = 0
            for node in range(self.nodes):
                if self.outgoing[node]:
                    shares[node] = damping * ranks[node] / self.outgoing[node]
                    passed += damping * ranks[node]
            # What no link carries, which includes all that reached a dead end, starts again.
            restart = (1 - passed) / restart_count
            for node in range(self.nodes):
                rank = self._received(node, shares) + (restart if restarts[node] else 0)
                change += fabs(rank - ranks[node])
                ranks[node] = rank
            if change < TOLERANCE:
                break
        return result

    cdef inline double _received(self, Py_ssize_t node, double[::1] shares) noexcept:
        cdef uint64_t at, source, last = NO_NODE
        cdef double total = 0
        for at in range(self.starts[node], self.starts[node + 1]):
            source = self.links[at] >> 32
            if source != last:
                total += shares[source]
            last = source
        return total

    def weighed_anchors(self, const uint32_t[::1] hosts, const uint32_t[::1] host_pages):
        if hosts.shape[0] != self.nodes:
            raise ValueError("every node needs a host")
        _check_below(hosts, host_pages.shape[0])
        cdef uint32_t[::1] counts = _zeros("I", self.text_count)
        cdef uint64_t at, first, end
        cdef uint32_t host, text
        cdef Py_ssize_t node
        for node in range(self.nodes):
            weights = {}
            end = self.starts[node]
            while end < self.starts[node + 1]:
                first, host = end, hosts[self.links[end] >> 32]
                while end < self.starts[node + 1] and hosts[self.links[end] >> 32] == host:
                    counts[<uint32_t>self.links[end]] += 1
                    end += 1
                for at in range(first, end):
                    text = <uint32_t>self.links[at]
                    if counts[text]:
                        weights[text] = weights.get(text, 0) + _weight(counts[text], host_pages[host])
                        counts[text] = 0
            yield weights


cdef int _weight(uint64_t count, uint64_t host_pages) noexcept:
    """What one host's vote is worth when `count` of its pages use the same words for the same target."""
    if count >= FEWEST_PAGES_FOR_NAVIGATION and 2 * count > host_pages:
        return 1
    return min(1 + (count >= 2) + (count >= 4), <int>MOST_FROM_A_HOST)
