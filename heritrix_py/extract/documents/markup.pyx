# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Read a page's tags and text in one pass, in linear time whatever it holds. No tree is built."""

cimport cython
from libc.string cimport memchr

from heritrix_py.extract.documents.elements cimport Elements
from heritrix_py.extract.documents.flow cimport LINE, SPACE, Flow
from heritrix_py.extract.documents.tags cimport (
    BLANK, BREAK, DIVIDER, ESCAPED_TEXT, FOREIGN, IMAGE, METADATA, RAW_TEXT, ROOT, SCRIPT, TEMPLATE, TITLE,
    UNSEEN, UNSEEN_IN_FOREIGN, Attributes, Rule, all_of, is_letter, note_attribute, reads, rule_for
)


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or c == 10 or c == 9 or c == 13 or c == 12


cdef inline bint ends_name(unsigned char c) noexcept:
    return is_space(c) or c == c'/' or c == c'>'


@cython.final
cdef class Reader:
    """`source` is a bytes object's buffer, so `source[size]` is a readable NUL."""

    cdef const char* source
    cdef Py_ssize_t size, at
    cdef Elements elements
    cdef Attributes attributes  # Of the tag last read.
    cdef bint xhtml, self_closing, has_root
    cdef int foreign_depth

    cdef Py_ssize_t find(self, char wanted, Py_ssize_t start) noexcept:
        """The position of the next such byte, or the end of the source."""
        if start >= self.size:
            return self.size
        cdef const char* found = <const char*>memchr(self.source + start, wanted, self.size - start)
        return self.size if found == NULL else found - self.source

    cdef int run(self) except -1:
        cdef Py_ssize_t tag
        cdef char following
        while self.at < self.size:
            tag = self.find(c'<', self.at)
            if tag > self.at:
                self.elements.flow.write_escaped(self.source + self.at, self.source + tag)
            if tag == self.size:
                break
            following = self.source[tag + 1]
            if is_letter(following):
                self.read_tag(tag + 1, False)
            elif following == c'/' and is_letter(self.source[tag + 2]):
                self.read_tag(tag + 2, True)
            elif reads(self.source + tag, b"<!--"):
                self.skip_comment(tag)
            elif following in b"!?/":
                self.at = self.find(c'>', tag) + 1
            else:
                self.elements.flow.write("<")
                self.at = tag + 1
        return 0

    cdef void skip_comment(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t end = self.find(c'>', start + 4)
        while end < self.size:
            if reads(self.source + end - 2, b"--"):
                break
            if end >= start + 7 and reads(self.source + end - 3, b"--!"):
                break
            end = self.find(c'>', end + 1)
        self.at = end + 1

    cdef int read_tag(self, Py_ssize_t start, bint is_end) except -1:
        cdef Py_ssize_t end = start
        while end < self.size and not ends_name(self.source[end]):
            end += 1
        cdef Rule rule = rule_for(self.source + start, end - start)
        self.read_attributes(end, rule is not None and not is_end)
        if self.at > self.size:
            return 0  # The source ends inside the tag.
        if rule is None:
            if memchr(self.source + start, c'-', end - start):
                self.elements.flow.separate(SPACE)  # Custom elements are nearly always styled as boxes.
        elif rule.treatment == BLANK:
            self.elements.flow.separate(SPACE)
        elif rule.treatment == BREAK:
            self.elements.flow.separate(LINE)
        elif rule.treatment == FOREIGN:
            self.elements.flow.separate(SPACE)
            self.foreign_depth = max(self.foreign_depth + (-1 if is_end else not self.self_closing), 0)
        elif not is_end:
            self.start_tag(rule)
        elif rule.treatment <= TEMPLATE:
            self.elements.close(rule)
        return 0

    cdef int read_attributes(self, Py_ssize_t i, bint collect) except -1:
        """Move past the ">" that ends a tag."""
        cdef const char* source = self.source
        cdef Py_ssize_t name, length, start, end
        self.attributes.present, self.self_closing = 0, False
        while i < self.size and source[i] != c'>':
            if is_space(source[i]) or source[i] == c'/':
                self.self_closing = source[i] == c'/' and source[i + 1] == c'>'
                i += 1
                continue
            name = i
            i += 1
            while i < self.size and not ends_name(source[i]) and source[i] != c'=':
                i += 1
            length = i - name
            while is_space(source[i]):
                i += 1
            start = end = i
            if source[i] == c'=':
                i = self.read_value(i + 1, &start, &end)
            if collect:
                note_attribute(&self.attributes, source + name, length, source + start, source + end)
        self.at = i + 1
        return 0

    cdef Py_ssize_t read_value(self, Py_ssize_t i, Py_ssize_t* start, Py_ssize_t* end) noexcept:
        """Give the bounds of an attribute's value, and return the position after it and its quotes."""
        while is_space(self.source[i]):
            i += 1
        if self.source[i] in b"\"'":
            start[0], end[0] = i + 1, self.find(self.source[i], i + 1)
            return min(end[0] + 1, self.size)
        start[0] = i
        while i < self.size and not is_space(self.source[i]) and self.source[i] != c'>':
            i += 1
        end[0] = i
        return i

    cdef int start_tag(self, Rule rule) except -1:
        cdef bint empty = self.self_closing and (self.xhtml or self.foreign_depth > 0)
        if rule.treatment <= TEMPLATE:
            self.elements.open(rule, &self.attributes)
            if empty:
                self.elements.close(rule)
        elif rule.treatment == IMAGE:
            self.elements.add_image(&self.attributes)
        elif rule.treatment == DIVIDER:
            self.elements.divide()
        elif rule.treatment == METADATA:
            self.elements.flow.metadata.append((rule.tag, all_of(&self.attributes)))
        elif rule.treatment == ROOT:
            if self.attributes.present and not self.has_root:
                self.has_root = True
                self.elements.flow.metadata.insert(0, (rule.tag, all_of(&self.attributes)))
        elif not empty and (rule.treatment != UNSEEN_IN_FOREIGN or self.foreign_depth):
            self.read_text_element(rule)
        return 0

    cdef int read_text_element(self, Rule rule) except -1:
        """Move to the end tag of an element whose content is not markup."""
        cdef const char* start = self.source + self.at
        self.at = self.size if rule.tag == "plaintext" else self.text_element_end(rule)
        cdef const char* end = self.source + self.at
        cdef Flow flow = self.elements.flow
        if rule.treatment == TITLE and not self.foreign_depth and flow.title is None:
            flow.title = title_of(start[: end - start].replace(b"\0", "\ufffd".encode()))
        elif rule.treatment == ESCAPED_TEXT or rule.treatment == RAW_TEXT:
            self.elements.divide()
            flow.in_preformatted += 1
            if rule.treatment == RAW_TEXT:
                flow.write_literal(start, end)
            else:
                flow.write_escaped(start, end)
            flow.in_preformatted -= 1
            flow.separate(LINE)
        return 0

    cdef Py_ssize_t text_element_end(self, Rule rule) except -1:
        cdef Py_ssize_t i, length = len(rule.name)
        # In a script, "<!-- <script>" makes the next "</script>" part of the text.
        cdef bint in_comment = False, in_inner_script = False
        # In SVG or MathML, an element that is left open ends with the picture or formula around it.
        cdef bint is_foreign = self.foreign_depth > 0 and rule.treatment in (UNSEEN, UNSEEN_IN_FOREIGN, TITLE)
        cdef int inner_roots = 0
        for i in range(self.at, self.size):
            if self.source[i] == c'<':
                if self.source[i + 1] == c'/':
                    if reads(self.source + i + 2, rule.name) and ends_name(self.source[i + 2 + length]):
                        if not in_inner_script:
                            return i
                        in_inner_script = False
                    elif is_foreign and self.names_foreign_root(i + 2):
                        if not inner_roots:
                            return i
                        inner_roots -= 1
                elif is_foreign:
                    inner_roots += self.names_foreign_root(i + 1)
                elif rule.treatment == SCRIPT and reads(self.source + i, b"<!--"):
                    in_comment = True
                elif in_comment and reads(self.source + i, b"<script") and ends_name(self.source[i + 7]):
                    in_inner_script = True
            elif in_comment and reads(self.source + i, b"-->"):
                in_comment = in_inner_script = False
        return self.size

    cdef bint names_foreign_root(self, Py_ssize_t at) noexcept:
        if reads(self.source + at, b"svg"):
            return ends_name(self.source[at + 3])
        return reads(self.source + at, b"math") and ends_name(self.source[at + 4])


cdef str title_of(bytes written):
    cdef Flow flow = Flow()
    cdef const char* start = written
    flow.write_escaped(start, start + len(written))
    return flow.finish()


def read_flow(bytes markup not None, role_of, bint xhtml=False):
    cdef Reader reader = Reader()
    reader.source, reader.size, reader.xhtml, reader.elements = markup, len(markup), xhtml, Elements(role_of)
    reader.run()
    return reader.elements.finish()
