# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Runs a query over all segments: lists every match, and scores only those that can be among the best."""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.math cimport fabs, isfinite
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from indexer.attributes.selections cimport Selection
from indexer.matching.best cimport BestHits, Hit
from indexer.matching.nodes cimport SPAN, Node, look
from indexer.matching.planning cimport Planner
from indexer.matching.scoring cimport Ranking
from indexer.postings.buffer cimport Buffer
from indexer.postings.layout cimport END
from indexer.segments.contents cimport Contents
from indexer.segments.reader cimport Segment

from array import array

from indexer.matching.values import Matches, Weights

# Bounds and scores are rounded differently; this share of a score is far more than the difference.
cdef double MARGIN = 1e-6

cdef enum:
    FEW_CANDIDATES = 256
    FEW_GROUPS = 256  # a set's entry costs about as much as clearing this many bytes of marks
    CROWDED = 8  # contenders that lose this near to each other are better bounded in bulk


@cython.final
cdef class Matcher:
    """Runs queries over segments that share no version. See matcher.pyi for the arguments."""

    cdef list segments  # and then the anchors, if there are any
    cdef Py_ssize_t segment_count
    cdef Ranking ranking
    cdef const uint32_t[::1] groups
    cdef const float[::1] priors
    cdef bint has_groups, has_priors
    cdef size_t greatest_group
    cdef double greatest_prior

    def __init__(
        self, segments, *, groups=None, priors=None, Segment anchors=None, weights=Weights(), counted=None
    ):
        self.segments = list(segments)
        self.segment_count = len(self.segments)
        all_contents = self._contents()
        self.ranking = Ranking(all_contents, weights, counted)
        if anchors is not None:
            self.segments.append(anchors)
        self.has_groups, self.has_priors = groups is not None, priors is not None
        self.groups, self.priors = groups, priors
        for contents in all_contents:
            self._survey(contents)

    def search(self, query, limit=10, *, bint exhaustive=False, Selection allowed=None):
        """The best `limit` hits among the `allowed` versions."""
        if limit < 0:
            raise ValueError("the limit must not be negative")
        cdef list sources = self._contents()
        cdef Planner planner = Planner(self.ranking, sources, self.segment_count)
        cdef Search search = Search(self, min(limit, <Py_ssize_t>self.ranking.versions), allowed)
        cdef Py_ssize_t source
        cdef Contents contents
        for source in range(self.segment_count):
            root = planner.plan(query, source, 0)
            if root is None:
                continue
            if exhaustive:
                # Listing and then pruning is quicker than one pass, unless there is little to prune
                # or both would read positions.
                if planner.reads_positions or root.cost <= FEW_CANDIDATES:
                    search.visit_all(root, sources[source])
                    continue
                search.list_matches(root, sources[source])
                root = planner.plan(query, source, 0)
            if limit:
                # Starting where the best hits probably are lets more be pruned everywhere else.
                contents = sources[source]
                start = root.best_start() if root.cost > FEW_CANDIDATES else 0
                search.visit_contenders(root, contents, start, contents.document_count)
                if start:
                    search.visit_contenders(planner.plan(query, source, 0), contents, 0, start)
        if not exhaustive:
            return Matches(search.best.ranked(), None, None)
        return Matches(search.best.ranked(), search.count_groups(), search.listed_versions())

    cdef list _contents(self):
        return [(<Segment?>segment).contents() for segment in self.segments]

    cdef int _survey(self, Contents contents) except -1:
        """Check that the arrays cover a segment, and note their greatest values."""
        cdef Py_ssize_t version
        cdef int document
        for document in range(contents.document_count):
            version = contents.rows[document].version
            if self.has_groups:
                if version >= self.groups.shape[0]:
                    raise ValueError(f"version {version} has no group")
                self.greatest_group = max(self.greatest_group, self.groups[version])
            if self.has_priors:
                if version >= self.priors.shape[0] or not isfinite(self.priors[version]):
                    raise ValueError(f"version {version} has no finite prior")
                self.greatest_prior = max(self.greatest_prior, self.priors[version])
        return 0


@cython.final
cdef class Search:
    """The state of one query, carried from segment to segment."""

    cdef Matcher matcher
    cdef BestHits best
    cdef Buffer versions
    cdef Selection allowed
    cdef int last_loser

    def __init__(self, Matcher matcher, Py_ssize_t limit, Selection allowed):
        self.matcher = matcher
        self.best = BestHits(limit, matcher.has_groups)
        self.versions = Buffer()
        self.allowed = allowed

    cdef int list_matches(self, Node root, Contents contents) except -1:
        """List every match, and score none."""
        cdef Buffer listed = Buffer()
        root.collect(listed, contents.document_count)
        cdef const int* documents = <int*>listed.data
        cdef size_t count = listed.size // 4, kept = 0, i
        cdef uint32_t* versions = <uint32_t*>self.versions.reserve(listed.size)
        cdef uint32_t first = contents.rows[0].version if count else 0
        cdef int last = contents.document_count - 1
        if count and contents.rows[last].version - first == <uint32_t>last:  # no ID is missing
            for i in range(count):
                versions[i] = first + documents[i]
        else:
            for i in range(count):
                versions[i] = contents.rows[documents[i]].version
        if self.allowed is not None:
            for i in range(count):
                versions[kept] = versions[i]
                kept += self.allows(versions[i])
            count = kept
        self.versions.size += 4 * count
        return 0

    cdef int visit_all(self, Node root, Contents contents) except -1:
        """List every match, and score those that can be among the best."""
        cdef int document = root.seek(0), until = -1
        cdef uint32_t version
        cdef double needed
        while document != END:
            version = contents.rows[document].version
            if self.allows(version) and root.matches():
                self.versions.append(&version, 4)
                if document > until:
                    look(root, document, document)
                    until = root.until
                needed = self.needed(self.prior(version))
                if self.best.limit and root.window >= needed and root.ceiling() >= needed:
                    self.offer(version, root.score())
            document = root.seek(document + 1)
        return 0

    cdef int visit_contenders(self, Node root, Contents contents, int target, int end) except -1:
        """Score the documents from `target` to just before `end` that can be among the best."""
        self.last_loser = -CROWDED
        while target < end:
            look(root, target, target)
            target = self.visit_window(root, contents, target, min(root.until, end - 1))
        return 0

    cdef int visit_window(self, Node root, Contents contents, int target, int until) except -1:
        """Visit the window that the root last looked at, up to `until`, and return where the next starts."""
        cdef double needed
        while target <= until:
            needed = self.needed(self.matcher.greatest_prior)
            if root.window < needed:
                return until + 1
            target = root.contender(target, until, needed)
            if target > until:
                break
            if not self.allows(contents.rows[target].version):
                target = contents.document_from(self.allowed.beyond(contents.rows[target].version))
                continue
            if target - CROWDED < self.last_loser:
                target = self.sift(root, contents, target, target + min(until - target, SPAN - 1))
                self.last_loser = target
            elif not self.consider(root, contents.rows[target].version):
                self.last_loser = target
            target += 1
        return target

    cdef int sift(self, Node root, Contents contents, int target, int until) except -1:
        """Bound a run of documents at once, and consider those that can win. Returns the run's last."""
        cdef double bounds[SPAN]
        cdef double needed = self.needed(self.matcher.greatest_prior)
        cdef uint32_t version
        cdef int document
        memset(bounds, 0, (until - target + 1) * sizeof(double))
        until = root.add_bounds(target, until, 1, bounds)
        for document in range(target, until + 1):
            if bounds[document - target] < needed:
                continue
            version = contents.rows[document].version
            if bounds[document - target] < self.needed(self.prior(version)):
                continue
            if self.allows(version) and root.seek(document) == document:
                self.consider(root, version)
        return until

    cdef inline int consider(self, Node root, uint32_t version) except -1:
        """Offer the root's allowed candidate if it matches. Returns 0 if its ceiling is too low for that."""
        if root.ceiling() < self.needed(self.prior(version)):
            return 0
        if root.matches():
            self.offer(version, root.score())
        return 1

    cdef object listed_versions(self):
        cdef char* start = <char*>self.versions.reserve(0) - self.versions.size
        listed = array("I")
        listed.frombytes(PyMemoryView_FromMemory(start, self.versions.size, PyBUF_READ))
        return listed

    cdef size_t count_groups(self) except? 0:
        cdef const uint32_t* versions = <uint32_t*>self.versions.data
        cdef size_t count = self.versions.size // 4, total = 0, i
        if not self.matcher.has_groups:
            return count
        cdef size_t size = self.matcher.greatest_group // 8 + 1
        if count * FEW_GROUPS < size:
            return len({self.matcher.groups[versions[i]] for i in range(count)})
        cdef Buffer memory = Buffer()
        cdef uint8_t* seen = <uint8_t*>memset(memory.reserve(size), 0, size)
        cdef uint32_t group
        for i in range(count):
            group = self.matcher.groups[versions[i]]
            if group > self.matcher.greatest_group:
                raise ValueError("the groups were changed after the matcher was made")
            total += not seen[group >> 3] >> (group & 7) & 1
            seen[group >> 3] |= 1 << (group & 7)
        return total

    cdef inline bint allows(self, uint32_t version) noexcept:
        return self.allowed is None or self.allowed.holds(version)

    cdef inline double prior(self, uint32_t version) noexcept:
        return self.matcher.priors[version] if self.matcher.has_priors else 0

    cdef inline double needed(self, double prior) noexcept:
        """A little less than the query must score for a version with this prior to be among the best."""
        return self.best.threshold - prior - MARGIN * (fabs(self.best.threshold) + fabs(prior))

    cdef inline int offer(self, uint32_t version, double score) except -1:
        cdef Hit hit
        hit.score, hit.version = score + self.prior(version), version
        hit.group = self.matcher.groups[version] if self.matcher.has_groups else version
        return self.best.offer(hit)
