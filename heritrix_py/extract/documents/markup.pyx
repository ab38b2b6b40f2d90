# cython: language_level=3, boundscheck=False, wraparound=False
"""Reduce HTML to the markup that shapes its text, so that parsing it takes linear time.

The HTML standard's tree construction is quadratic in the depth of nesting, in the number of unclosed
formatting elements, in the number of attributes on an element, and in text misplaced inside a table.
What `simplify` returns has bounded depth, a few attribute names, and no formatting or table elements,
whatever it was given. It also has no scripts or inline elements, which leaves a much smaller tree to
build and to walk.

The bound holds by construction: every "<" in the output starts a tag that was written here, and every
element that leaves our stack gets an end tag, so the parser's stack never holds more than ours.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.string cimport memchr, memcpy

cdef enum:
    DEPTH = 200  # Deeper blocks become line breaks.
    SPARE_DEPTH = 8  # Links, headings and templates still fit below them.

MAX_DEPTH = DEPTH

cdef enum Treatment:
    KEEP, VOID, ROOT, SPACE, BREAK, SCRIPT, UNSEEN, UNSEEN_IN_FOREIGN, TITLE, ESCAPED_TEXT, RAW_TEXT, FOREIGN


cdef class Rule:
    """What becomes of a tag.

    An end tag closes the nearest open element of its `family`, unless an element whose `rank` is above
    its `reach` stands in between. If `follows` is set, a start tag does the same.
    """

    cdef Treatment treatment
    cdef bytes name
    cdef str family
    cdef int rank, reach
    cdef bint follows


cdef dict RULES = {}
# For each first letter, a bit for each length of name in RULES. It spares most inline elements the look-up.
cdef unsigned int[32] LENGTHS


def define(str names, Treatment treatment, int rank=0, int reach=0, bint follows=False, str family=None):
    cdef Rule rule
    for name in names.split():
        rule = RULES[name.encode()] = Rule()
        rule.treatment, rule.name, rule.family = treatment, name.encode(), family or name
        rule.rank, rule.reach, rule.follows = rank, reach, follows
        LENGTHS[ord(name[0]) & 31] |= 1 << len(name)


define("a", KEEP, rank=0, reach=1, follows=True)
define("p", KEEP, rank=1, reach=0, follows=True)
define("h1 h2 h3 h4 h5 h6", KEEP, rank=1, reach=3, family="heading")
define("li", KEEP, rank=2, reach=2, follows=True)
define("dd dt", KEEP, rank=2, reach=2, follows=True, family="definition")
define(
    "address article aside blockquote center details dialog div fieldset figcaption figure footer header"
    " hgroup listing main nav pre search section summary",
    KEEP, rank=2, reach=3,
)
define("dir dl menu ol ul", KEEP, rank=3, reach=3)
define("caption td th", KEEP, rank=4, reach=4, follows=True, family="cell")
define("tr", KEEP, rank=5, reach=5, follows=True)
define("tbody tfoot thead", KEEP, rank=5, reach=5, follows=True, family="rows")
define("table", KEEP, rank=6, reach=6)
define("template", KEEP, rank=7, reach=7)
define("area base br hr img meta", VOID)
define("html", ROOT)
define("button input rp rt text", SPACE)
define("form legend optgroup option select", BREAK)
define("script", SCRIPT)
define("iframe noembed noframes style", UNSEEN)
define("annotation annotation-xml desc metadata", UNSEEN_IN_FOREIGN)
define("title", TITLE)
define("textarea", ESCAPED_TEXT)
define("plaintext xmp", RAW_TEXT)
define("math svg", FOREIGN)

cdef Rule LINK = RULES[b"a"]
cdef Rule HEADING = RULES[b"h1"]
cdef Rule TEMPLATE = RULES[b"template"]
cdef Rule PRE = RULES[b"pre"]
cdef Rule LISTING = RULES[b"listing"]
# <a> is a formatting element, which the parser would copy into every later paragraph until it is closed.
LINK.name = b"span"
# These two hold their content apart as tables and cells do, but never move misplaced text.
for table_tag in b"table tbody tfoot thead tr caption".split():
    (<Rule>RULES[table_tag]).name = b"object"
for table_tag in b"td th".split():
    (<Rule>RULES[table_tag]).name = b"marquee"

cdef frozenset ATTRIBUTES = frozenset(b"alt class content hidden href http-equiv id lang role xml:lang".split())


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or c == 10 or c == 9 or c == 13 or c == 12


cdef inline bint is_letter(unsigned char c) noexcept:
    return c'a' <= (c | 32) <= c'z'


cdef inline char lower_case(char c) noexcept:
    return c | 32 if is_letter(c) else c


cdef inline bint ends_name(unsigned char c) noexcept:
    return is_space(c) or c == c'/' or c == c'>'


@cython.final
cdef class Simplifier:
    """One pass over a page. `source` is a bytes object's buffer, so `source[size]` is a readable NUL."""

    cdef const char* source
    cdef Py_ssize_t size, at, written
    cdef bytearray output
    cdef list open_rules
    cdef list attributes  # Of the tag last read: the wanted ones, as they were written.
    cdef bint xhtml, self_closing, has_href, has_root, too_deep
    cdef int foreign_depth, preformatted_depth
    cdef Py_ssize_t boundary  # Where in the output a block last began or ended. White space there shows nothing.

    cdef int write(self, const char* data, Py_ssize_t length) except -1:
        if self.written + length > len(self.output):
            PyByteArray_Resize(self.output, 2 * (self.written + length))
        memcpy(PyByteArray_AS_STRING(self.output) + self.written, data, length)
        self.written += length
        return 0

    cdef int put(self, bytes data) except -1:
        return self.write(data, len(data))

    cdef Py_ssize_t find(self, char wanted, Py_ssize_t start) noexcept:
        """The position of the next such byte, or the end of the source."""
        if start >= self.size:
            return self.size
        cdef const char* found = <const char*>memchr(self.source + start, wanted, self.size - start)
        return self.size if found == NULL else found - self.source

    cdef bint reads(self, Py_ssize_t start, const char* lower) noexcept:
        cdef Py_ssize_t i = 0
        while lower[i]:
            if lower_case(self.source[start + i]) != lower[i]:
                return False
            i += 1
        return True

    cdef bytes name_between(self, Py_ssize_t start, Py_ssize_t end):
        cdef char[16] name
        cdef Py_ssize_t i, length = min(end - start, 16)  # Longer than any name that we know.
        for i in range(length):
            name[i] = lower_case(self.source[start + i])
        return name[:length]

    cdef int run(self) except -1:
        cdef Py_ssize_t tag
        cdef char following
        while self.at < self.size:
            tag = self.find(c'<', self.at)
            self.copy_text(tag)
            if tag == self.size:
                break
            following = self.source[tag + 1]
            if is_letter(following):
                self.read_tag(tag + 1, False)
            elif following == c'/' and is_letter(self.source[tag + 2]):
                self.read_tag(tag + 2, True)
            elif self.reads(tag, b"<!--"):
                self.skip_comment(tag)
            elif following in b"!?/":
                self.at = self.find(c'>', tag) + 1
            else:
                self.put(b"&lt;")
                self.at = tag + 1
        return 0

    cdef int copy_text(self, Py_ssize_t end) except -1:
        """Copy text, keeping "&" and "copy" from joining into a reference when a tag between them goes."""
        cdef Py_ssize_t i = end - 1
        if self.written == self.boundary and not self.preformatted_depth:
            while self.at < end and is_space(self.source[self.at]):
                self.at += 1
        self.write(self.source + self.at, end - self.at)
        while i >= self.at and (is_letter(self.source[i]) or self.source[i] in b"#0123456789"):
            i -= 1
        if i >= self.at and self.source[i] == c'&':
            self.put(b"<!---->")
        return 0

    cdef void skip_comment(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t end = self.find(c'>', start + 4)
        while end < self.size:
            if self.reads(end - 2, b"--") or (end >= start + 7 and self.reads(end - 3, b"--!")):
                break
            end = self.find(c'>', end + 1)
        self.at = end + 1

    cdef int read_tag(self, Py_ssize_t start, bint is_end) except -1:
        cdef Py_ssize_t end = start
        while end < self.size and not ends_name(self.source[end]):
            end += 1
        cdef Rule rule = None
        if end - start < 16 and LENGTHS[self.source[start] & 31] >> (end - start) & 1:
            rule = RULES.get(self.name_between(start, end))
        self.read_attributes(end, rule is not None and not is_end, rule is LINK)
        if self.at > self.size:
            return 0  # The source ends inside the tag.
        if rule is None:
            if memchr(self.source + start, c'-', end - start):
                self.put(b" ")  # Custom elements are nearly always styled as boxes.
        elif rule.treatment == SPACE:
            self.put(b" ")
        elif rule.treatment == BREAK:
            self.put(b"<br>")
        elif is_end:
            self.end_tag(rule)
        else:
            self.start_tag(rule)
        return 0

    cdef int read_attributes(self, Py_ssize_t i, bint collect, bint only_href) except -1:
        """Move past the ">" that ends a tag."""
        cdef const char* source = self.source
        cdef Py_ssize_t start, end
        self.has_href = self.self_closing = False
        if collect and self.attributes:
            del self.attributes[:]
        while i < self.size and source[i] != c'>':
            if is_space(source[i]) or source[i] == c'/':
                self.self_closing = source[i] == c'/' and source[i + 1] == c'>'
                i += 1
                continue
            start = i
            i += 1
            while i < self.size and not ends_name(source[i]) and source[i] != c'=':
                i += 1
            end = i
            while is_space(source[i]):
                i += 1
            if source[i] == c'=':
                i = self.value_end(i + 1)
            if not collect:
                continue
            if end - start == 4 and self.reads(start, b"href"):
                self.has_href = True
            elif only_href or self.name_between(start, end) not in ATTRIBUTES:
                continue
            self.attributes.append(source[start:i])
        self.at = i + 1
        return 0

    cdef Py_ssize_t value_end(self, Py_ssize_t i) noexcept:
        while is_space(self.source[i]):
            i += 1
        if self.source[i] in b"\"'":
            return min(self.find(self.source[i], i + 1) + 1, self.size)
        while i < self.size and not is_space(self.source[i]) and self.source[i] != c'>':
            i += 1
        return i

    cdef int start_tag(self, Rule rule) except -1:
        cdef bint empty = self.self_closing and (self.xhtml or self.foreign_depth > 0)
        if rule.treatment == VOID:
            self.write_start(rule)
        elif rule.treatment == ROOT:
            if self.attributes and not self.has_root:
                self.has_root = True
                self.write_start(rule)
        elif rule.treatment == KEEP:
            self.open(rule)
            if empty:
                self.close(rule)
        elif rule.treatment == FOREIGN:
            self.put(b" ")
            self.foreign_depth += not self.self_closing
        elif not empty and (rule.treatment != UNSEEN_IN_FOREIGN or self.foreign_depth):
            self.read_text_element(rule)
        return 0

    cdef int end_tag(self, Rule rule) except -1:
        if rule.treatment == FOREIGN:
            self.put(b" ")
            self.foreign_depth = max(self.foreign_depth - 1, 0)
        elif rule.treatment == KEEP and not self.close(rule):
            # A browser ignores a stray end tag, but for </p>. Here it may belong to a block that was too deep.
            if rule.name == b"p" or (self.too_deep and rule is not LINK):
                self.put(b"<br>")
        elif rule.name == b"br":
            self.put(b"<br>")
        return 0

    cdef int open(self, Rule rule) except -1:
        cdef Py_ssize_t limit = DEPTH
        if rule.follows:
            self.close(rule)
        if rule is LINK and not self.has_href:
            return 0
        if rule is LINK or rule is TEMPLATE or rule.family is HEADING.family:
            limit += SPARE_DEPTH
        if len(self.open_rules) < limit:
            self.open_rules.append(rule)
            self.write_start(rule)
            self.preformatted_depth += rule is PRE or rule is LISTING
            if rule is not LINK and rule is not TEMPLATE:
                self.boundary = self.written
        elif rule is not LINK:
            self.too_deep = True
            self.put(b"<br>")
        return 0

    cdef bint close(self, Rule rule) except -1:
        """Close the element that this tag ends, with all inside it. False if there is none."""
        cdef Py_ssize_t depth
        cdef Rule other
        for depth in range(len(self.open_rules) - 1, -1, -1):
            other = <Rule>self.open_rules[depth]
            if other.family is rule.family:
                while len(self.open_rules) > depth:
                    self.write_end(<Rule>self.open_rules.pop())
                return True
            if other.rank > rule.reach:
                break
        return False

    cdef int write_start(self, Rule rule) except -1:
        self.put(b"<")
        self.put(rule.name)
        for attribute in self.attributes:
            self.put(b" ")
            self.put(<bytes>attribute)
        return self.put(b">")

    cdef int write_end(self, Rule rule) except -1:
        self.write(b"</", 2)
        self.put(rule.name)
        self.write(b">", 1)
        self.preformatted_depth -= rule is PRE or rule is LISTING
        # The parser may have ended a heading earlier, and then ignores this tag.
        if rule is not LINK and rule is not TEMPLATE and rule.family is not HEADING.family:
            self.boundary = self.written
        return 0

    cdef int read_text_element(self, Rule rule) except -1:
        """Move to the end tag of an element whose content is not markup."""
        cdef Py_ssize_t start = self.at
        self.at = self.size if rule.name == b"plaintext" else self.text_element_end(rule)
        if rule.treatment == TITLE and not self.foreign_depth:
            self.put(b"<title>" + self.source[start:self.at].replace(b"<", b"&lt;") + b"</title>")
        elif rule.treatment == ESCAPED_TEXT or rule.treatment == RAW_TEXT:
            text = self.source[start:self.at]
            if rule.treatment == RAW_TEXT:
                text = text.replace(b"&", b"&amp;")
            self.put(b"<pre>" + text.replace(b"<", b"&lt;") + b"</pre>")
        return 0

    cdef Py_ssize_t text_element_end(self, Rule rule) except -1:
        cdef Py_ssize_t i, length = len(rule.name)
        # In a script, "<!-- <script>" makes the next "</script>" part of the text.
        cdef bint in_comment = False, in_inner_script = False
        for i in range(self.at, self.size):
            if self.source[i] == c'<':
                if self.source[i + 1] == c'/':
                    if self.reads(i + 2, rule.name) and ends_name(self.source[i + 2 + length]):
                        if not in_inner_script:
                            return i
                        in_inner_script = False
                elif rule.treatment == SCRIPT and self.reads(i, b"<!--"):
                    in_comment = True
                elif in_comment and self.reads(i, b"<script") and ends_name(self.source[i + 7]):
                    in_inner_script = True
            elif in_comment and self.reads(i, b"-->"):
                in_comment = in_inner_script = False
        return self.size


def simplify(bytes markup not None, bint xhtml=False):
    """UTF-8 markup with the same text and block structure.

    Links come out as `<span href>`, tables and their rows as `<object>`, and cells as `<marquee>`.
    """
    cdef Simplifier simplifier = Simplifier()
    simplifier.source, simplifier.size, simplifier.xhtml = markup, len(markup), xhtml
    simplifier.output, simplifier.open_rules, simplifier.attributes = bytearray(), [], []
    simplifier.run()
    return PyByteArray_AS_STRING(simplifier.output)[:simplifier.written]
