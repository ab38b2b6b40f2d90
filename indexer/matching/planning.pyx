# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Turns a query's tree into the nodes that run it over one segment."""

cimport cython

from indexer.matching.anchors cimport Anchors
from indexer.matching.finders cimport Finder
from indexer.matching.nodes cimport Everything, Node
from indexer.matching.scoring cimport Ranking, Scored
from indexer.postings.buffer cimport Buffer
from indexer.postings.cursor cimport Cursor
from indexer.postings.layout cimport TITLE, URL, TermInfo
from indexer.segments.contents cimport Contents
from indexer.segments.dictionary cimport DictionaryReader

import math

from heritrix_py.errors import BadInput
from indexer.matching.arrangements import NearFinder, PhraseFinder
from indexer.matching.groups import AllOf, AnyOf
from indexer.matching.nodes import Selected, WithBonus, Without
from indexer.query.tree import Among, And, Field, Forms, Near, Not, Or, Phrase, Prefer, Term

cdef enum:
    MAX_DEPTH = 250  # the nodes call each other on the C stack

cdef dict zone_of_field = {Field.ANY: -1, Field.TITLE: TITLE, Field.URL: URL}


@cython.final
cdef class Entry:
    """A term's place in each source, and how many versions hold it in all."""

    cdef Buffer memory
    cdef TermInfo* infos
    cdef double holders


@cython.final
cdef class Planner:
    """Plans one query. `sources` are the segments' contents, and then the anchors' if there are any."""

    def __init__(self, Ranking ranking, list sources, Py_ssize_t segment_count):
        self.ranking, self.sources, self.segment_count = ranking, sources, segment_count
        self.entries = {}

    cdef Node plan(self, query, Py_ssize_t source, int depth):
        """The node for a query in one segment, or None if nothing there can match."""
        cdef Node child, bonus
        if depth > MAX_DEPTH:
            raise BadInput(f"The query is nested more than {<int>MAX_DEPTH} levels deep. Simplify it.")
        kind = type(query)
        if kind is Term or kind is Forms or kind is Phrase or kind is Near:
            return self._plan_terms(query, source)
        if kind is And or kind is Or:
            return self._plan_group(query, source, depth)
        if kind is Among:
            return Selected(self.sources[source], query.versions)
        if kind is Not:
            excluding, self.excluding = self.excluding, True
            child = self.plan(query.child, source, depth + 1)
            self.excluding = excluding
            return Everything(self.sources[source]) if child is None else Without(self.sources[source], child)
        if kind is Prefer:
            if not 0 <= query.weight < math.inf:
                raise ValueError("a bonus's weight must be finite and not negative")
            child = self.plan(query.child, source, depth + 1)
            reads_positions = self.reads_positions
            bonus = self.plan(query.bonus, source, depth + 1)
            self.reads_positions = reads_positions
            return child if child is None or bonus is None else WithBonus(child, bonus, query.weight)
        raise TypeError(f"not a query: {query!r}")

    cdef Node _plan_group(self, query, Py_ssize_t source, int depth):
        cdef bint needs_all = type(query) is And
        cdef list children = []
        for part in query.children:
            child = self.plan(part, source, depth + 1)
            if child is not None:
                children.append(child)
            elif needs_all:
                return None
        if not children:
            return Everything(self.sources[source]) if needs_all else None
        if len(children) == 1:
            return children[0]
        return AllOf(children) if needs_all else AnyOf(children)

    cdef Node _plan_terms(self, query, Py_ssize_t source):
        kind = type(query)
        cdef list terms = [query.text] if kind is Term else list(query.terms)
        if kind is Forms or kind is Near:
            terms = list(dict.fromkeys(terms))
        cdef bint is_word = kind is Term or kind is Forms
        cdef int zone = zone_of_field[query.field]
        cdef Anchors anchors = None
        if zone < 0 and not self.excluding and len(self.sources) > self.segment_count:
            linked = self._finder(query, terms, self.segment_count)
            anchors = None if linked is None else Anchors(linked, self.sources[source])
        cdef Finder finder = self._finder(query, terms, source)
        if finder is None:
            if anchors is None or not is_word:
                return None
            finder = Finder(self.sources[source], [])
        self.reads_positions |= finder.positional
        cdef double idf = 0, holders = 0
        for term in terms:
            if kind is Forms:
                holders = max(holders, (<Entry>self._entry(term)).holders)
                idf = self.ranking.idf(query.holders or holders)
            else:
                idf += self.ranking.idf((<Entry>self._entry(term)).holders)
        return Scored(self.ranking, finder, zone, idf, anchors, is_word)

    cdef Finder _finder(self, query, list terms, Py_ssize_t source):
        cdef Contents contents = self.sources[source]
        cdef list cursors = []
        cdef const TermInfo* info
        cdef Cursor cursor
        kind = type(query)
        for term in terms:
            entry = self._entry(term)
            info = &(<Entry>entry).infos[source]
            if info.documents:
                cursor = Cursor.__new__(Cursor)
                cursor.open(contents, info)
                cursors.append(cursor)
            elif kind is not Forms:
                return None
        if not cursors:
            return None
        if kind is Term or kind is Forms or len(query.terms) == 1:
            return Finder(contents, cursors)
        if kind is Phrase:
            return PhraseFinder(contents, cursors)
        return NearFinder(contents, cursors, [query.terms.count(term) for term in terms], max(query.slop, 0))

    cdef object _entry(self, str term):
        cdef Entry entry = self.entries.get(term)
        cdef DictionaryReader reader
        cdef Py_ssize_t source
        if entry is None:
            entry = self.entries[term] = Entry()
            entry.memory = Buffer()
            entry.infos = <TermInfo*>entry.memory.reserve(len(self.sources) * sizeof(TermInfo))
            encoded = term.encode("utf-8", "surrogatepass")
            for source in range(len(self.sources)):
                reader = DictionaryReader(self.sources[source])
                if not reader.find(encoded):
                    reader.info.documents = 0
                entry.infos[source] = reader.info
                if source < self.segment_count:
                    entry.holders += self.ranking.holders(source, self.sources[source], &entry.infos[source])
        return entry
