# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Counts the hits that a set of versions makes, as a whole and for each value of a facet.

hit_set.py states the rule of folding. A facet's value is counted by folding its own versions afresh, which is
what a search narrowed to that value would do.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from indexer.attributes.capture_log cimport CaptureLog, Reading, advance
from indexer.attributes.renumbering cimport Renumbering
from indexer.postings.buffer cimport Buffer, room

from array import array


cdef struct Entry:
    uint64_t latest
    uint64_t earliest
    uint32_t version
    uint32_t url  # these two are numbered afresh for each search
    uint32_t text


# An entry counts for a facet's value, with its latest capture that has that value.
cdef struct Vote:
    uint64_t latest
    uint32_t entry
    uint32_t key


# A slot counts only while its `round` is the Folder's, so nothing is cleared between rounds.
cdef struct UrlSlot:
    uint32_t round
    uint32_t latest  # the index of its latest entry
    uint32_t next_copy  # the index of the latest entry of the hit's next URL, or UINT32_MAX
    uint32_t shares_text


cdef struct TextSlot:
    uint32_t round
    uint32_t first_copy
    uint32_t chosen  # the index of the entry that stands for the hit
    uint32_t entries


@cython.final
cdef class Folder:
    """Folds entries into hits. No version may have two entries."""

    cdef Buffer memory
    cdef UrlSlot* url_slots
    cdef TextSlot* text_slots
    cdef uint32_t round
    cdef size_t url_total

    def __cinit__(self, size_t urls, size_t texts):
        cdef size_t size = urls * sizeof(UrlSlot) + texts * sizeof(TextSlot)
        self.memory = Buffer()
        self.url_slots = <UrlSlot*>memset(self.memory.reserve(size), 0, size)
        self.text_slots = <TextSlot*>(self.url_slots + urls)

    cdef inline UrlSlot* url(self, const Entry* entry) noexcept:
        return &self.url_slots[entry.url]

    cdef inline TextSlot* text(self, const Entry* entry) noexcept:
        return &self.text_slots[entry.text]

    cdef size_t fold(self, const Entry* entries, size_t count) noexcept:
        """Return the number of hits, having chained the URLs of each from its text's slot."""
        cdef size_t hits = 0
        cdef uint32_t i
        cdef UrlSlot* url
        cdef TextSlot* text
        self.round += 1
        self.url_total = 0
        for i in range(count):
            url, text = self.url(&entries[i]), self.text(&entries[i])
            if text.round != self.round:
                text[0] = TextSlot(self.round, UINT32_MAX, UINT32_MAX, 0)
            text.entries += 1
            if url.round != self.round:
                url[0] = UrlSlot(self.round, i, UINT32_MAX, False)
                self.url_total += 1
            elif newest_first(&entries[i], &entries[url.latest]) < 0:
                url.latest = i
        for i in range(count):
            url, text = self.url(&entries[i]), self.text(&entries[i])
            url.shares_text |= text.entries > 1
            if url.latest == i:
                hits += text.first_copy == UINT32_MAX
                url.next_copy, text.first_copy = text.first_copy, i
        return hits


@cython.final
cdef class Tally:
    cdef CaptureLog log
    cdef uint64_t first, last
    cdef Buffer memory, votes, ordered
    cdef Entry* entries
    cdef size_t count
    cdef const uint32_t[::1] url_column
    cdef Renumbering urls, texts
    cdef Folder whole, part
    cdef readonly size_t total, url_total

    def __init__(
        self, columns, CaptureLog log, const uint32_t[::1] versions, uint64_t first, uint64_t last, bint fold
    ):
        cdef const uint32_t[::1] urls = columns.urls, texts = columns.texts
        cdef size_t size = min(urls.shape[0], texts.shape[0]), most = versions.shape[0], i
        self.log, self.first, self.last, self.url_column = log, first, last, urls
        self.memory, self.votes, self.ordered = Buffer(), Buffer(), Buffer()
        self.entries = <Entry*>self.memory.reserve((most + 1) * sizeof(Entry))
        # With URLs in place of texts, nothing is shared between two URLs.
        self.urls = Renumbering(most, size)
        self.texts = Renumbering(most, size) if fold else self.urls
        cdef Entry* entry
        for i in range(most):
            entry = &self.entries[self.count]
            if versions[i] < size and self._is_captured(versions[i], entry):
                entry.url = self.urls.add(urls[versions[i]])
                entry.text = self.texts.add(texts[versions[i]]) if fold else entry.url
                self.count += 1
        self.whole = Folder(self.urls.count, self.texts.count)
        self.total = self.whole.fold(self.entries, self.count)
        self.url_total = self.whole.url_total

    def choose(self, const float[::1] priors):
        cdef bytearray chosen = bytearray(self.count)
        cdef char* flags = chosen
        cdef uint32_t i
        for i in range(self.count):
            if self.texts is self.urls or not self.whole.url(&self.entries[i]).shares_text:
                flags[i] = True
            elif self.whole.text(&self.entries[i]).first_copy == i:
                flags[self._leader(i, priors)] = True
        cdef Buffer versions = Buffer()
        cdef uint32_t* kept = <uint32_t*>versions.reserve(4 * self.count)
        for i in range(self.count):
            kept[versions.size // 4] = self.entries[i].version
            versions.size += 4 * flags[i]
        return array("I", versions.take())

    def copies_of(self, uint32_t version):
        cdef long long url = self.urls.find(self.url_column[version]) if version < len(self.url_column) else -1
        if url < 0 or self.whole.url_slots[url].round != self.whole.round:
            return []
        cdef uint32_t copy = self._hit_of(url).first_copy
        copies = []
        while copy != UINT32_MAX:
            if self.entries[copy].url != url:
                copies.append(self.entries[copy].version)
            copy = self.whole.url(&self.entries[copy]).next_copy
        return sorted(copies)

    def by_date(self, size_t limit, bint newest):
        cdef int (*order)(const void*, const void*) noexcept nogil
        order = oldest_first
        if newest:
            order = newest_first
        cdef Buffer memory = Buffer()
        cdef Entry* hits = <Entry*>memory.reserve((self.count + 1) * sizeof(Entry))
        cdef size_t count = 0, i
        cdef TextSlot* hit
        for i in range(self.count):
            self._hit_of(self.entries[i].url).chosen = UINT32_MAX
        for i in range(self.count):
            hit = self._hit_of(self.entries[i].url)
            if hit.chosen == UINT32_MAX:
                hit.chosen, hits[count] = count, self.entries[i]
                count += 1
            elif order(&self.entries[i], &hits[hit.chosen]) < 0:
                hits[hit.chosen] = self.entries[i]
        qsort(hits, count, sizeof(Entry), order)
        return [(hits[i].version, hits[i].latest if newest else hits[i].earliest) for i in range(min(limit, count))]

    def by_value(self, const uint32_t[::1] column, covers=None):
        if column.shape[0] != self.url_column.shape[0]:
            raise ValueError("the column has the wrong length")
        cdef Buffer keys = Buffer()
        cdef long long value = -1
        cdef uint32_t key
        cdef size_t i, at
        self._clear_votes()
        for i in range(self.count):
            if column[self.entries[i].version] != value:
                value, keys.size = column[self.entries[i].version], 0
                if covers is None:
                    key = value
                    keys.append(&key, 4)
                else:
                    for key in covers(value):
                        keys.append(&key, 4)
            for at in range(keys.size // 4):
                self._vote(i, (<uint32_t*>keys.data)[at], self.entries[i].latest)
        return self._count_votes()

    def by_period(self, uint32_t span):
        if span == 0:
            raise ValueError("a period must have a length")
        cdef Reading reading
        cdef uint64_t latest
        cdef uint32_t key
        cdef size_t i
        self._clear_votes()
        for i in range(self.count):
            key, latest = self.entries[i].earliest // span, self.entries[i].latest
            if latest >= (<uint64_t>key + 1) * span:
                reading = self.log.read(self.entries[i].version)
                while advance(&reading) and reading.moment <= self.last:
                    if reading.moment >= self.first:
                        if reading.moment // span != key:
                            self._vote(i, key, latest)
                        key, latest = reading.moment // span, reading.moment
            self._vote(i, key, latest)
        return self._count_votes()

    cdef bint _is_captured(self, uint32_t version, Entry* entry) noexcept:
        """Whether a version has a capture in the window. If so, the entry gets their times."""
        cdef Reading reading = self.log.read(version)
        cdef bint found = False
        while advance(&reading) and reading.moment <= self.last:
            if reading.moment >= self.first:
                entry[0] = Entry(reading.moment, entry.earliest if found else reading.moment, version, 0, 0)
                found = True
        return found

    cdef inline TextSlot* _hit_of(self, uint32_t url) noexcept:
        return self.whole.text(&self.entries[self.whole.url_slots[url].latest])

    cdef uint32_t _leader(self, uint32_t copy, const float[::1] priors) noexcept:
        """Of the entries chained from this one, that with the highest prior, and then the lowest version ID."""
        cdef uint32_t best = UINT32_MAX, version
        cdef float prior, greatest = 0
        while copy != UINT32_MAX:
            version = self.entries[copy].version
            prior = priors[version] if priors is not None and version < <size_t>priors.shape[0] else 0
            if best == UINT32_MAX or prior > greatest or (prior == greatest and version < self.entries[best].version):
                best, greatest = copy, prior
            copy = self.whole.url(&self.entries[copy]).next_copy
        return best

    cdef int _clear_votes(self) except -1:
        self.votes.size = 0
        self.votes.reserve((self.count + 1) * sizeof(Vote))
        return 0

    cdef inline int _vote(self, uint32_t entry, uint32_t key, uint64_t latest) except -1:
        (<Vote*>room(self.votes, sizeof(Vote)))[0] = Vote(latest, entry, key)
        self.votes.size += sizeof(Vote)
        return 0

    cdef list _count_votes(self):
        """Sort the entries by the keys that they voted for, by counting, and fold those of each key."""
        cdef const Vote* votes = <Vote*>self.votes.data
        cdef size_t count = self.votes.size // sizeof(Vote), i, start = 0
        cdef uint32_t low = UINT32_MAX, high = 0
        if count == 0:
            return []
        for i in range(count):
            low, high = min(low, votes[i].key), max(high, votes[i].key)
        if low == high and count == self.count:
            return [(low, self.total)]
        cdef Renumbering keys = Renumbering(count, <size_t>(high - low) + 1)
        cdef Buffer places = Buffer(), names = Buffer()
        cdef Entry* ordered = <Entry*>self.ordered.reserve(count * sizeof(Entry))
        cdef size_t size = (keys.most + 1) * sizeof(size_t), key
        cdef size_t* ends = <size_t*>memset(places.reserve(size), 0, size)
        cdef uint32_t* key_names = <uint32_t*>names.reserve(keys.most * 4)
        for i in range(count):
            key = keys.add(votes[i].key - low)
            key_names[key] = votes[i].key
            ends[key + 1] += 1
        for key in range(keys.count):
            ends[key + 1] += ends[key]
        for i in range(count):
            key = keys.find(votes[i].key - low)
            ordered[ends[key]] = self.entries[votes[i].entry]
            ordered[ends[key]].latest = votes[i].latest
            ends[key] += 1
        if self.part is None:
            self.part = Folder(self.urls.count, self.texts.count)
        counts = []
        for key in range(keys.count):
            if ends[key] > start:
                counts.append((key_names[key], self.part.fold(ordered + start, ends[key] - start)))
            start = ends[key]
        return sorted(counts)


cdef int newest_first(const void* one, const void* other) noexcept nogil:
    cdef const Entry* a = <const Entry*>one
    cdef const Entry* b = <const Entry*>other
    if a.latest != b.latest:
        return -1 if a.latest > b.latest else 1
    return <int>(a.version < b.version) - <int>(a.version > b.version)


cdef int oldest_first(const void* one, const void* other) noexcept nogil:
    cdef const Entry* a = <const Entry*>one
    cdef const Entry* b = <const Entry*>other
    if a.earliest != b.earliest:
        return -1 if a.earliest < b.earliest else 1
    return <int>(a.version > b.version) - <int>(a.version < b.version)
