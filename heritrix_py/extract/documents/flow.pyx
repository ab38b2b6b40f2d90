# cython: language_level=3, boundscheck=False, wraparound=False
"""Lay out the text of a tree parsed from `markup.simplify`, noting where its elements fall."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData

cdef enum Gap:
    NONE, SPACE, LINE

cdef enum Kind:
    BLOCK, TEXT, LINK, HEADING, PREFORMATTED, CELL, IMAGE, METADATA, UNSEEN

cdef dict KINDS = {
    "-text": TEXT, "span": LINK, "pre": PREFORMATTED, "listing": PREFORMATTED, "marquee": CELL,
    "h1": HEADING, "h2": HEADING, "h3": HEADING, "h4": HEADING, "h5": HEADING, "h6": HEADING,
    "img": IMAGE, "area": IMAGE, "title": METADATA, "base": METADATA, "meta": METADATA,
    "-comment": UNSEEN, "template": UNSEEN,
}


@cython.final
cdef class Writer:
    """Builds text with one space or line break between words, and none at either end."""

    cdef Py_UCS4* characters
    cdef Py_ssize_t length, capacity
    cdef Gap gap  # Owed before the next word.

    def __dealloc__(self):
        PyMem_Free(self.characters)

    cdef inline void separate(self, Gap gap) noexcept:
        if gap > self.gap:
            self.gap = gap

    cdef int reserve(self, Py_ssize_t more) except -1:
        cdef Py_ssize_t capacity = 2 * (self.length + more)
        cdef void* grown
        if self.length + more > self.capacity:
            grown = PyMem_Realloc(self.characters, capacity * sizeof(Py_UCS4))
            if grown == NULL:
                raise MemoryError
            self.characters, self.capacity = <Py_UCS4*>grown, capacity
        return 0

    cdef int write(self, str text, bint keep_lines) except -1:
        cdef Py_UCS4 c
        cdef Py_ssize_t length = self.length
        cdef Gap gap = self.gap
        self.reserve(len(text) + 1)  # Only a gap owed from before takes more room than the text.
        for c in text:
            if c <= 32 or (c >= 127 and (c <= 160 or Py_UNICODE_ISSPACE(c))):
                gap = LINE if gap == LINE or (keep_lines and c in "\n\r\f") else SPACE
            elif c != 0xAD and c != 0xFEFF:  # A soft hyphen or byte order mark shows nothing.
                if gap != NONE and length:
                    self.characters[length] = 10 if gap == LINE else 32
                    length += 1
                gap = NONE
                self.characters[length] = c
                length += 1
        self.length, self.gap = length, gap
        return 0

    cdef Py_ssize_t word_start(self, Py_ssize_t position) noexcept:
        """Step over the gap that was written at this position, if any."""
        return position + (position < self.length and self.characters[position] <= 32)

    cdef str result(self):
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, self.characters, self.length)


@cython.final
cdef class Flow:
    """A page's text. Positions are character offsets in it, and each list is in the order of end tags."""

    cdef readonly str text
    cdef readonly Py_ssize_t unlinked  # Characters outside links.
    cdef readonly list headings  # (start, end)
    cdef readonly list links  # (href, start, end)
    cdef readonly list regions  # (role, start, end, characters outside links)
    cdef readonly list metadata  # <title>, <base> and <meta> nodes

    cdef Writer writer
    cdef object role_of
    cdef dict roles
    cdef dict tags  # Name and kind by the parser's number, which is quicker to ask a node for.
    cdef int in_link, in_preformatted

    cdef int write(self, str text) except -1:
        cdef Py_ssize_t before = self.writer.length
        self.writer.write(text, self.in_preformatted > 0)
        if not self.in_link:
            self.unlinked += self.writer.length - before
        return 0

    cdef int read_children(self, parent) except -1:
        """The recursion is as deep as the tree, which `simplify` has bounded."""
        cdef Kind kind
        node = parent.first_child
        while node is not None:
            number = node.tag_id
            known = self.tags.get(number)
            if known is None:
                known = self.tags[number] = node.tag, KINDS.get(node.tag, 0)
            tag, kind = <tuple>known
            if kind == TEXT:
                self.write(node.text_content or "")
            elif kind == LINK:
                self.read_link(node)
            elif kind == IMAGE:
                self.read_image(node)
            elif kind == METADATA:
                self.metadata.append(node)
            elif kind != UNSEEN:
                self.read_block(node, tag, kind)
            node = node.next
        return 0

    cdef int read_link(self, node) except -1:
        cdef Py_ssize_t start = self.writer.length
        self.in_link += 1
        self.read_children(node)
        self.in_link -= 1
        self.links.append((node.attributes.get("href") or "", self.writer.word_start(start), self.writer.length))
        return 0

    cdef int read_image(self, node) except -1:
        cdef Py_ssize_t start = self.writer.length
        cdef dict attributes = node.attributes
        if attributes.get("alt"):
            self.writer.separate(SPACE)
            self.write(attributes["alt"])
            self.writer.separate(SPACE)
        if attributes.get("href"):
            self.links.append((attributes["href"], self.writer.word_start(start), self.writer.length))
        return 0

    cdef int read_block(self, node, str tag, Kind kind) except -1:
        cdef Py_ssize_t start = self.writer.length, unlinked = self.unlinked
        cdef Gap gap = SPACE if kind == CELL else LINE
        self.writer.separate(gap)
        self.in_preformatted += kind == PREFORMATTED
        self.read_children(node)
        self.in_preformatted -= kind == PREFORMATTED
        self.writer.separate(gap)
        if self.writer.length == start:
            return 0
        start = self.writer.word_start(start)
        if kind == HEADING:
            self.headings.append((start, self.writer.length))
        role = self.role(tag, node.attributes)
        if role:
            self.regions.append((role, start, self.writer.length, self.unlinked - unlinked))
        return 0

    cdef role(self, str tag, dict attributes):
        """Most blocks have a class at most, and a page repeats those."""
        if len(attributes) > ("class" in attributes):
            return self.role_of(tag, attributes)
        key = tag, attributes.get("class")
        role = self.roles.get(key)
        if role is None:
            role = self.roles[key] = self.role_of(tag, attributes)
        return role

    def anchors(self, list targets not None, str own_url, Py_ssize_t longest, anchor_type):
        cdef dict found = {}
        cdef Py_ssize_t start, end
        for (_, start, end), target in zip(self.links, targets, strict=True):
            if target is not None and target != own_url:
                found[target, self.text[start : min(end, start + longest)].replace("\n", " ")] = None
        new = tuple.__new__
        return tuple([new(anchor_type, pair) for pair in found])


def read_flow(root, role_of):
    """Read a tree. A block becomes a region when `role_of(tag, attributes)` is not zero."""
    cdef Flow flow = Flow()
    flow.writer, flow.role_of, flow.roles, flow.tags = Writer(), role_of, {}, {}
    flow.headings, flow.links, flow.regions, flow.metadata = [], [], [], []
    flow.read_children(root)
    flow.text = flow.writer.result()
    return flow


def tidy(str text not None, bint keep_lines=False):
    """Text with each run of white space and control characters made one space, or one line break."""
    cdef Writer writer = Writer()
    writer.write(text, keep_lines)
    return writer.result()
