# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, initializedcheck=False
"""Counts the hits that a set of versions makes, as a whole and for each value of a facet.

hit_set.py states the rule of folding. A facet's value is counted by folding its own versions afresh, which is
what a search narrowed to that value would do.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, qsort

from indexer.attributes.capture_log cimport CaptureLog, Reading, advance
from indexer.postings.buffer cimport Buffer


cdef struct Entry:
    uint64_t latest
    uint64_t earliest
    uint32_t version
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
    """Folds entries into hits. Every entry's version must be in the columns, once."""

    cdef const uint32_t[::1] urls
    cdef const uint32_t[::1] texts
    cdef UrlSlot* url_slots
    cdef TextSlot* text_slots
    cdef uint32_t round
    cdef size_t url_total

    def __cinit__(self, const uint32_t[::1] urls, const uint32_t[::1] texts):
        self.urls, self.texts = urls, texts
        self.url_slots = <UrlSlot*>calloc(urls.shape[0] + 1, sizeof(UrlSlot))
        self.text_slots = <TextSlot*>calloc(urls.shape[0] + 1, sizeof(TextSlot))
        if self.url_slots == NULL or self.text_slots == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.url_slots)
        free(self.text_slots)

    cdef inline UrlSlot* url(self, uint32_t version) noexcept:
        return &self.url_slots[self.urls[version]]

    cdef inline TextSlot* text(self, uint32_t version) noexcept:
        return &self.text_slots[self.texts[version]]

    cdef size_t fold(self, const Entry* entries, size_t count) noexcept:
        """Return the number of hits, having chained the URLs of each from its text's slot."""
        cdef size_t hits = 0
        cdef uint32_t i
        cdef UrlSlot* url
        cdef TextSlot* text
        self.round += 1
        self.url_total = 0
        for i in range(count):
            url, text = self.url(entries[i].version), self.text(entries[i].version)
            if text.round != self.round:
                text[0] = TextSlot(self.round, UINT32_MAX, UINT32_MAX, 0)
            text.entries += 1
            if url.round != self.round:
                url[0] = UrlSlot(self.round, i, UINT32_MAX, False)
                self.url_total += 1
            elif newest_first(&entries[i], &entries[url.latest]) < 0:
                url.latest = i
        for i in range(count):
            url, text = self.url(entries[i].version), self.text(entries[i].version)
            url.shares_text |= text.entries > 1
            if url.latest == i:
                hits += text.first_copy == UINT32_MAX
                url.next_copy, text.first_copy = text.first_copy, i
        return hits


@cython.final
cdef class Tally:
    cdef CaptureLog log
    cdef uint64_t first, last
    cdef Buffer memory
    cdef Entry* entries
    cdef size_t count
    cdef Folder whole, part
    cdef readonly size_t total, url_total

    def __init__(
        self, columns, CaptureLog log, const uint32_t[::1] versions, uint64_t first, uint64_t last, bint fold
    ):
        # With URLs in place of texts, nothing is shared between two URLs.
        self.whole = Folder(columns.urls, columns.texts if fold else columns.urls)
        self.log, self.first, self.last = log, first, last
        self.memory = Buffer()
        self.entries = <Entry*>self.memory.reserve((versions.shape[0] + 1) * sizeof(Entry))
        cdef size_t size = min(self.whole.urls.shape[0], self.whole.texts.shape[0])
        cdef Py_ssize_t i
        for i in range(versions.shape[0]):
            if versions[i] < size:
                if self.whole.urls[versions[i]] >= size or self.whole.texts[versions[i]] >= size:
                    raise ValueError(f"version {versions[i]} has a URL or a text that is out of range")
                self._add(versions[i])
        self.total = self.whole.fold(self.entries, self.count)
        self.url_total = self.whole.url_total

    def choose(self, const float[::1] priors):
        cdef bytearray mask = bytearray(self.whole.urls.shape[0])
        cdef char* flags = mask
        cdef bint folds = &self.whole.texts[0] != &self.whole.urls[0] if self.count else False
        cdef uint32_t i, version
        cdef UrlSlot* url
        for i in range(self.count):
            version = self.entries[i].version
            url = self.whole.url(version)
            if not (folds and url.shares_text):
                flags[version] = True
            elif self.whole.text(version).first_copy == i:
                flags[self._leader(i, priors)] = True
        return bytes(mask)

    def copies_of(self, uint32_t version):
        cdef Folder whole = self.whole
        if version >= <size_t>whole.urls.shape[0] or whole.urls[version] >= <size_t>whole.urls.shape[0]:
            return []
        if whole.url(version).round != whole.round:
            return []
        cdef uint32_t copy = self._hit_of(version).first_copy, other
        copies = []
        while copy != UINT32_MAX:
            other = self.entries[copy].version
            if whole.urls[other] != whole.urls[version]:
                copies.append(other)
            copy = whole.url(other).next_copy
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
            self._hit_of(self.entries[i].version).chosen = UINT32_MAX
        for i in range(self.count):
            hit = self._hit_of(self.entries[i].version)
            if hit.chosen == UINT32_MAX:
                hit.chosen, hits[count] = count, self.entries[i]
                count += 1
            elif order(&self.entries[i], &hits[hit.chosen]) < 0:
                hits[hit.chosen] = self.entries[i]
        qsort(hits, count, sizeof(Entry), order)
        return [(hits[i].version, hits[i].latest if newest else hits[i].earliest) for i in range(min(limit, count))]

    def by_value(self, const uint32_t[::1] column, const uint32_t[::1] starts=None, const uint32_t[::1] covers=None):
        cdef Buffer keyed = Buffer()
        cdef Entry entry
        cdef size_t i, at, value
        if column.shape[0] != self.whole.urls.shape[0]:
            raise ValueError("the column has the wrong length")
        for i in range(self.count):
            entry = self.entries[i]
            value = entry.key = column[entry.version]
            if starts is None or covers is None:
                keyed.append(&entry, sizeof(Entry))
            elif value + 1 < <size_t>starts.shape[0]:
                for at in range(starts[value], min(starts[value + 1], <size_t>covers.shape[0])):
                    entry.key = covers[at]
                    keyed.append(&entry, sizeof(Entry))
        return self._count_by_key(<Entry*>keyed.data, keyed.size // sizeof(Entry))

    def by_period(self, uint32_t span):
        if span == 0:
            raise ValueError("a period must have a length")
        cdef Buffer keyed = Buffer()
        cdef Entry entry
        cdef Reading reading
        cdef size_t i
        for i in range(self.count):
            entry = self.entries[i]
            entry.key = entry.earliest // span
            if entry.latest // span != entry.key:
                reading = self.log.read(entry.version)
                while advance(&reading) and reading.moment <= self.last:
                    if reading.moment >= self.first:
                        if reading.moment // span != entry.key:
                            keyed.append(&entry, sizeof(Entry))
                        entry.key, entry.latest = reading.moment // span, reading.moment
            keyed.append(&entry, sizeof(Entry))
        return self._count_by_key(<Entry*>keyed.data, keyed.size // sizeof(Entry))

    cdef void _add(self, uint32_t version) noexcept:
        cdef Reading reading = self.log.read(version)
        cdef Entry* entry = &self.entries[self.count]
        cdef bint found = False
        while advance(&reading) and reading.moment <= self.last:
            if reading.moment >= self.first:
                entry[0] = Entry(reading.moment, entry.earliest if found else reading.moment, version, 0)
                found = True
        self.count += found

    cdef inline TextSlot* _hit_of(self, uint32_t version) noexcept:
        return self.whole.text(self.entries[self.whole.url(version).latest].version)

    cdef uint32_t _leader(self, uint32_t copy, const float[::1] priors) noexcept:
        """Of the copies chained from this one, the version with the highest prior, and then the lowest ID."""
        cdef uint32_t best = UINT32_MAX, version
        cdef float prior, greatest = 0
        while copy != UINT32_MAX:
            version = self.entries[copy].version
            prior = priors[version] if priors is not None and version < <size_t>priors.shape[0] else 0
            if best == UINT32_MAX or prior > greatest or (prior == greatest and version < best):
                best, greatest = version, prior
            copy = self.whole.url(version).next_copy
        return best

    cdef list _count_by_key(self, const Entry* entries, size_t count):
        """Sort the entries by key, by counting, and fold those of each key."""
        cdef uint32_t low = UINT32_MAX, high = 0
        cdef size_t i, start = 0
        if count == 0:
            return []
        for i in range(count):
            low, high = min(low, entries[i].key), max(high, entries[i].key)
        if low == high and count == self.count:
            return [(low, self.total)]
        cdef size_t keys = <size_t>(high - low) + 1
        cdef Buffer memory = Buffer(), places = Buffer()
        cdef Entry* ordered = <Entry*>memory.reserve(count * sizeof(Entry))
        cdef size_t* ends = <size_t*>places.reserve((keys + 1) * sizeof(size_t))
        for i in range(keys + 1):
            ends[i] = 0
        for i in range(count):
            ends[<size_t>(entries[i].key - low) + 1] += 1
        for i in range(keys):
            ends[i + 1] += ends[i]
        for i in range(count):
            ordered[ends[entries[i].key - low]] = entries[i]
            ends[entries[i].key - low] += 1
        if self.part is None:
            self.part = Folder(self.whole.urls, self.whole.texts)
        counts = []
        for i in range(keys):
            if ends[i] > start:
                counts.append((low + i, self.part.fold(ordered + start, ends[i] - start)))
            start = ends[i]
        return counts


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
