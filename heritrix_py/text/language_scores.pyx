# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""Score a text against py3langid's naive Bayes model: an automaton finds the features, and each has weights."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, log1pf
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address)

cdef enum:
    MOST_LANGUAGES = 512

# Moves a half-precision number's exponent to where single precision expects it.
cdef float REBIAS = 2.0 ** 112


cdef inline float from_half(uint16_t half) noexcept:
    cdef uint32_t bits = (<uint32_t>(half & 0x8000) << 16) | (<uint32_t>(half & 0x7FFF) << 13)
    cdef float value
    memcpy(&value, &bits, 4)
    return value * REBIAS


cdef class Scorer:
    """State s moves on byte b to `moves[256 * rows[s] + b]`, and has found `features[s]` unless that is -1."""

    cdef const uint32_t[::1] moves
    cdef const uint16_t[::1] rows, weights
    cdef const int32_t[::1] features
    cdef const float[::1] priors
    cdef uint32_t[::1] counts  # Of each feature. All zero between calls.

    def __init__(self, moves, rows, features, weights, priors):
        cdef Py_ssize_t state
        self.moves, self.rows, self.features, self.weights, self.priors = moves, rows, features, weights, priors
        if not 0 < len(priors) <= MOST_LANGUAGES or not 0 < len(rows) == len(features):
            raise ValueError("the language model's tables don't match")
        self.counts = memoryview(bytearray(4 * (len(weights) // len(priors)))).cast("I")
        for state in range(self.rows.shape[0]):
            if 256 * (self.rows[state] + 1) > self.moves.shape[0] or self.features[state] >= self.counts.shape[0]:
                raise ValueError("the language model's tables don't match")

    def leaders(self, bytes text not None, float margin):
        """The languages within `margin` of the best log-probability, each with its distance from that.

        Empty if the text has no features.
        """
        cdef float[MOST_LANGUAGES] totals
        cdef Py_ssize_t i, language, distinct = 0, languages = self.priors.shape[0]
        cdef uint32_t state = 0
        cdef int32_t feature
        cdef unsigned char byte
        cdef float strength, best = -INFINITY
        cdef const uint16_t* weights
        cdef int32_t* found = <int32_t*>PyMem_Malloc(len(text) * sizeof(int32_t))
        if found == NULL:
            raise MemoryError
        for byte in text:
            state = self.moves[256 * self.rows[state] + byte]
            if state >= self.rows.shape[0]:
                state = 0
            feature = self.features[state]
            if feature >= 0:
                found[distinct] = feature
                distinct += self.counts[feature] == 0
                self.counts[feature] += 1
                # The tables are far larger than the cache. The weights arrive while the automaton waits too.
                for i in range(0, languages, 32):  # A cache line holds 32.
                    prefetch(&self.weights[feature * languages + i])
        for language in range(languages):
            totals[language] = 0
        for i in range(distinct):
            strength, weights = log1pf(self.counts[found[i]]), &self.weights[found[i] * languages]
            self.counts[found[i]] = 0
            for language in range(languages):
                totals[language] += strength * from_half(weights[language])
        PyMem_Free(found)
        if not distinct:
            return []
        for language in range(languages):
            totals[language] += self.priors[language]
            best = max(best, totals[language])
        return [(i, best - totals[i]) for i in range(languages) if best - totals[i] < margin]
