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
from heritrix_py.extract.scanner.html_text cimport (
    RawAttribute, Text, ends_name, find, has_name, raw_text_end, read_attribute, script_end
)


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
        return find(<Text>self.source, start, self.size, wanted)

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
        cdef RawAttribute found
        self.attributes.present, self.self_closing = 0, False
        while i < self.size and source[i] != c'>':
            if ends_name(source[i]):
                self.self_closing = source[i] == c'/' and source[i + 1] == c'>'
                i += 1
                continue
            i = read_attribute(<Text>source, i, self.size, &found)
            if collect:
                note_attribute(
                    &self.attributes, source + found.name_start, found.name_end - found.name_start,
                    source + found.start, source + found.end,
                )
        self.at = i + 1
        return 0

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
        if rule.treatment == SCRIPT:
            return script_end(<Text>self.source, self.at, self.size)
        if self.foreign_depth and rule.treatment in (UNSEEN, UNSEEN_IN_FOREIGN, TITLE):
            return self.foreign_element_end(rule)
        return raw_text_end(<Text>self.source, self.at, self.size, rule.name, len(rule.name))

    cdef Py_ssize_t foreign_element_end(self, Rule rule) except -1:
        """In SVG or MathML, an element that is left open ends with the picture or formula around it."""
        cdef Py_ssize_t i = self.find(c'<', self.at)
        cdef int inner_roots = 0
        while i < self.size:
            if self.source[i + 1] != c'/':
                inner_roots += self.names_foreign_root(i + 1)
            elif has_name(<Text>self.source, i + 2, self.size, rule.name, len(rule.name)):
                break
            elif self.names_foreign_root(i + 2):
                if not inner_roots:
                    break
                inner_roots -= 1
            i = self.find(c'<', i + 1)
        return i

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
