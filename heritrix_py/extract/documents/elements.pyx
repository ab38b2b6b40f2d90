# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""The open elements of a page. Each one that ends leaves its gap in the text, and a note of where it was.

The HTML standard's tree construction is quadratic in the depth of nesting, in the number of unclosed
formatting elements, and in text misplaced inside a table. Here the depth is bounded, formatting is ignored,
a link is never copied into a later block, and misplaced text stays where it is.
"""

cimport cython
from cpython.ref cimport PyObject

from heritrix_py.extract.documents.flow cimport LINE, SPACE, Flow
from heritrix_py.extract.documents.tags cimport (
    ALT, BLOCK, CELL, CLASS, HEADING, HREF, LINK, PARAGRAPH, PREFORMATTED, TEMPLATE,
    Attributes, Rule, Treatment, all_of, value_of
)

MAX_DEPTH = DEPTH


@cython.final
cdef class Elements:
    """A block becomes a region of the flow when `role_of(tag, attributes)` is not zero."""

    def __cinit__(self, role_of):
        self.flow, self.outer_flows, self.role_of, self.roles = Flow(), [], role_of, {}

    cdef int open(self, Rule rule, const Attributes* attributes) except -1:
        cdef Treatment kind = rule.treatment
        if rule.follows:
            self._close_family(rule)
        if kind == LINK and not attributes.present >> HREF & 1:
            return 0
        if self.depth >= (<int>WITH_SPARE if kind in (LINK, TEMPLATE, HEADING) else <int>DEPTH):
            if kind != LINK:
                self.too_deep = True
                self.flow.separate(LINE)
            return 0
        if kind in (BLOCK, PARAGRAPH, HEADING, PREFORMATTED):
            self._end_paragraph()
        if kind == HEADING:
            self._end_heading()
        cdef Element* element = &self.stack[self.depth]
        element.rule, element.ended, element.attributes = <PyObject*>rule, False, attributes[0]
        element.start, element.unlinked = self.flow.length, self.flow.unlinked
        self.depth += 1
        if kind == LINK:
            self.flow.in_link += 1
        elif kind == TEMPLATE:
            self.outer_flows.append(self.flow)
            self.flow = Flow()
        else:
            self.flow.separate(SPACE if kind == CELL else LINE)
            self.flow.in_preformatted += kind == PREFORMATTED
        return 0

    cdef int close(self, Rule rule) except -1:
        if not self._close_family(rule):
            # A browser ignores a stray end tag, but for </p>. Here it may belong to a block that was too deep.
            if rule.treatment == PARAGRAPH or (self.too_deep and rule.treatment != LINK):
                self.flow.separate(LINE)
        return 0

    cdef int divide(self) except -1:
        """Have the effect of an empty block."""
        self._end_paragraph()
        self.flow.separate(LINE)
        return 0

    cdef int add_image(self, const Attributes* attributes) except -1:
        cdef Py_ssize_t start = self.flow.length
        cdef str alt = value_of(attributes, ALT), href = value_of(attributes, HREF)
        if alt:
            self.flow.separate(SPACE)
            self.flow.write(alt)
            self.flow.separate(SPACE)
        if href:
            self.flow.links.append((href, self.flow.word_start(start), self.flow.length))
        return 0

    cdef Flow finish(self):
        while self.depth:
            self.depth -= 1
            self._end(&self.stack[self.depth])
        self.flow.finish()
        return self.flow

    cdef bint _close_family(self, Rule rule) except -1:
        """Close the element that this tag ends, with all inside it. False if there is none."""
        cdef int depth
        for depth in range(self.depth - 1, -1, -1):
            if (<Rule>self.stack[depth].rule).family is rule.family:
                while self.depth > depth:
                    self.depth -= 1
                    if (<Rule>self.stack[self.depth].rule).treatment == PARAGRAPH:
                        self.flow.separate(LINE)
                    self._end(&self.stack[self.depth])
                return True
            if (<Rule>self.stack[depth].rule).rank > rule.reach:
                break
        return False

    cdef int _end_paragraph(self) except -1:
        """A paragraph holds no blocks. Any link that is open in it ends too."""
        cdef int depth, inner
        cdef Treatment kind
        for depth in range(self.depth - 1, -1, -1):
            kind = (<Rule>self.stack[depth].rule).treatment
            if not self.stack[depth].ended and kind != LINK:
                if kind == PARAGRAPH:
                    for inner in range(self.depth - 1, depth - 1, -1):
                        self._end(&self.stack[inner])
                break
        return 0

    cdef int _end_heading(self) except -1:
        """A heading that begins directly in another takes its place."""
        cdef int depth = self.depth - 1
        while depth >= 0 and self.stack[depth].ended:
            depth -= 1
        if depth >= 0 and (<Rule>self.stack[depth].rule).treatment == HEADING:
            self._end(&self.stack[depth])
        return 0

    cdef int _end(self, Element* element) except -1:
        cdef Rule rule = <Rule>element.rule
        cdef Flow flow = self.flow
        if element.ended:
            return 0
        element.ended = True
        if rule.treatment == TEMPLATE:
            self.flow = self.outer_flows.pop()
            return 0
        cdef Py_ssize_t start = flow.word_start(element.start)
        if rule.treatment == LINK:
            flow.in_link -= 1
            flow.links.append((value_of(&element.attributes, HREF), start, flow.length))
            return 0
        flow.in_preformatted -= rule.treatment == PREFORMATTED
        flow.separate(SPACE if rule.treatment == CELL else LINE)
        if flow.length > element.start:
            if rule.treatment == HEADING:
                flow.headings.append((start, flow.length))
            role = self._role(rule, &element.attributes)
            if role:
                flow.regions.append((role, start, flow.length, flow.unlinked - element.unlinked))
        return 0

    cdef _role(self, Rule rule, const Attributes* attributes):
        """Most blocks have a class at most, and a page repeats those."""
        if attributes.present & ~(1 << CLASS):
            return self.role_of(rule.tag, all_of(attributes))
        key = (rule.tag, value_of(attributes, CLASS)) if attributes.present else rule.tag
        role = self.roles.get(key)
        if role is None:
            role = self.roles[key] = self.role_of(rule.tag, all_of(attributes))
        return role
