# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The HTML standard's tokenizer over UTF-8 bytes, reporting only the start tags that were asked for.

The first pass needs no GIL and notes offsets in C arrays; the second makes Python values of them.
No tree is built. All that the tokenizer needs from one is whether it is inside SVG or MathML, and a
small stack answers that. Each byte is read at most once for each of MAX_NESTING levels.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from heritrix_py.extract.scanner.entities import unescape
from heritrix_py.extract.scanner.html_text cimport (
    Offset, RawAttribute, Text, at_cdata, ends_name, find, foreign_text_end, has, lower,
    raw_text_end, read_attribute, script_end, skip_cdata,
)

cdef enum:
    SLOTS = 1024
    MAX_NAME = 31
    MAX_NESTING = 3
    MAX_FOREIGN = 32
    # Winning the GIL back can take 5 ms, which only a long scan is worth.
    GIL_FREE_SIZE = 262144

# What a name means, as bits. One table serves elements and attributes.
cdef enum:
    RAW = 1  # Its content is text, up to its end tag.
    FALLBACK = 2  # That text is markup to a browser without scripts or frames.
    FOREIGN = 4
    INTEGRATION = 8  # HTML resumes inside it.
    BREAKOUT = 16  # It ends SVG and MathML that were left open.
    WATCHED_TAG = 32
    WATCHED_ATTRIBUTE = 64
    URL_ATTRIBUTE = 128

_ROLES = {
    RAW: "script style title textarea xmp plaintext iframe noembed noframes noscript",
    FALLBACK: "iframe noembed noframes noscript",
    FOREIGN: "svg math",
    INTEGRATION: "foreignobject desc title mi mo mn ms mtext",
    BREAKOUT: "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img "
    "li listing menu meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var",
    0: "html template",
}

cdef struct Names:
    # Open addressing. Slot 0 stays empty and stands for every unknown name.
    char text[SLOTS][MAX_NAME]
    unsigned char size[SLOTS]
    int roles[SLOTS]
    int html, head, script, style, plaintext, template

cdef struct RawTag:
    Offset start, name_end, end, text_end, first, count
    int name
    bint watched, has_urls, closed, inert, foreign

cdef struct State:
    Text data
    const Names* names
    bint xml, out_of_memory
    Offset head
    RawTag* tags
    RawAttribute* attributes
    Offset tag_count, tag_room, attribute_count, attribute_room

cdef struct Foreign:
    int open[MAX_FOREIGN]
    int depth


cdef inline int slot_of(const Names* names, Text name, Offset size) noexcept nogil:
    """The slot that holds the name, or the empty one where it would go."""
    cdef int slot = (lower(name[0]) * 131 + lower(name[size - 1]) * 17 + <int>size * 59) & (SLOTS - 1)
    while slot == 0 or (
        names.size[slot] and not (names.size[slot] == size and has(name, 0, size, names.text[slot], size))
    ):
        slot = (slot + 1) & (SLOTS - 1)
    return slot


cdef inline int look_up(const Names* names, Text name, Offset size) noexcept nogil:
    if size > MAX_NAME:
        return 0
    cdef int slot = slot_of(names, name, size)
    return slot if names.size[slot] else 0


cdef bint grow(State* s, void** items, Offset* room, size_t size) noexcept nogil:
    cdef void* larger = realloc(items[0], (room[0] * 2 + 64) * size)
    if larger == NULL:
        s.out_of_memory = True
        return False
    items[0] = larger
    room[0] = room[0] * 2 + 64
    return True


cdef bint read_tag(State* s, Offset at, Offset end, RawTag* tag) noexcept nogil:
    """Read from a tag's name to its ">". False when the input ends first, which drops the tag."""
    cdef Text data = s.data
    cdef Offset name_start = at
    cdef RawAttribute* found
    cdef int roles
    while at < end and not ends_name(data[at]):
        at += 1
    tag.name_end = at
    tag.name = look_up(s.names, data + name_start, at - name_start)
    tag.watched = s.names.roles[tag.name] & WATCHED_TAG != 0
    tag.has_urls = tag.closed = False
    tag.first = s.attribute_count
    while at < end and data[at] != c'>':
        tag.closed = data[at] == c'/'
        if ends_name(data[at]):
            at += 1
            continue
        if s.attribute_count == s.attribute_room:
            if not grow(s, <void**>&s.attributes, &s.attribute_room, sizeof(RawAttribute)):
                return False
        found = &s.attributes[s.attribute_count]
        at = read_attribute(data, at, end, found)
        found.name = look_up(s.names, data + found.name_start, found.name_end - found.name_start)
        if found.name == 0:
            continue
        s.attribute_count += 1
        roles = s.names.roles[found.name]
        tag.has_urls |= roles & URL_ATTRIBUTE != 0
        if roles & WATCHED_ATTRIBUTE and (found.name != s.names.style or may_call(data, found)):
            tag.watched = True
    tag.count = s.attribute_count - tag.first
    tag.end = tag.text_end = at + 1
    return at < end


cdef inline bint may_call(Text data, const RawAttribute* style) noexcept nogil:
    """A style attribute names a URL only inside a function's brackets, which may be escaped."""
    cdef Offset end = style.end
    return find(data, style.start, end, c'(') < end or find(data, style.start, end, c'&') < end


cdef Offset read_comment(State* s, Offset start, Offset end, int nesting) noexcept nogil:
    """Pass the comment whose text begins at `start`. A conditional comment holds markup."""
    cdef Text data = s.data
    cdef Offset at = start
    if has(data, at, end, b">", 1) or has(data, at, end, b"->", 2):
        return find(data, at, end, c'>') + 1
    while at < end and not (has(data, at, end, b"-->", 3) or has(data, at, end, b"--!>", 4)):
        at = find(data, at + 1, end, c'-')
    if nesting < MAX_NESTING and has(data, start, at, b"[if", 3):
        tokenize(s, start, at, nesting + 1)
    return find(data, at, end, c'>') + 1


cdef inline bint in_foreign(const State* s, const Foreign* stack) noexcept nogil:
    return s.xml or (stack.depth > 0 and s.names.roles[stack.open[stack.depth - 1]] & FOREIGN != 0)


cdef void track_foreign(const State* s, Foreign* stack, RawTag* tag, bint is_end) noexcept nogil:
    """Follow the tree builder into and out of SVG and MathML, and set `tag.foreign`."""
    cdef int roles = s.names.roles[tag.name], level
    while roles & BREAKOUT and not s.xml and in_foreign(s, stack):
        stack.depth -= 1
    tag.foreign = in_foreign(s, stack)
    if is_end:
        for level in range(stack.depth - 1, -1, -1):
            if stack.open[level] == tag.name:
                stack.depth = level
                break
    elif roles & FOREIGN or (tag.foreign and roles & INTEGRATION):
        if not tag.closed and stack.depth < MAX_FOREIGN:
            stack.open[stack.depth] = tag.name
            stack.depth += 1


cdef Offset text_end(const State* s, const RawTag* tag, Offset end) noexcept nogil:
    """Where the text ends that the element holds in place of markup."""
    cdef const Names* names = s.names
    if tag.foreign:
        if not tag.closed and (tag.name == names.style or tag.name == names.script):
            return foreign_text_end(s.data, tag.end, end)
        return tag.end
    if tag.name == names.script:
        return script_end(s.data, tag.end, end)
    if tag.name == names.plaintext:
        return end
    return raw_text_end(s.data, tag.end, end, names.text[tag.name], names.size[tag.name])


cdef void keep(State* s, const RawTag* tag) noexcept nogil:
    if not (tag.watched or tag.has_urls):
        s.attribute_count = tag.first
    elif s.tag_count < s.tag_room or grow(s, <void**>&s.tags, &s.tag_room, sizeof(RawTag)):
        s.tags[s.tag_count] = tag[0]
        s.tag_count += 1


cdef void tokenize(State* s, Offset at, Offset end, int nesting) noexcept nogil:
    cdef Text data = s.data
    cdef const Names* names = s.names
    cdef RawTag tag
    cdef Foreign stack
    cdef Offset templates = 0
    cdef unsigned char c
    cdef bint is_end
    stack.depth = 0
    while not s.out_of_memory:
        if at >= end or data[at] != c'<':
            at = find(data, at, end, c'<')
        if end - at < 3:
            return
        is_end = data[at + 1] == c'/'
        c = data[at + 1 + is_end]
        if not (c'a' <= lower(c) <= c'z' or (s.xml and has(data, at, end, b"<?xml-stylesheet", 16))):
            if has(data, at, end, b"<!--", 4):
                at = read_comment(s, at + 4, end, nesting)
            elif in_foreign(s, &stack) and at_cdata(data, at, end):
                at = skip_cdata(data, at, end)
            elif is_end or c == c'!' or c == c'?':
                at = find(data, at, end, c'>') + 1
            else:
                at += 1
            continue
        tag.start = at
        if not read_tag(s, at + 1 + is_end, end, &tag):
            return
        at = tag.end
        track_foreign(s, &stack, &tag, is_end)
        if is_end:
            s.attribute_count = tag.first
            templates -= tag.name == names.template and templates > 0
            continue
        if s.head < 0 and nesting == 0 and tag.name != names.html and c != c'?':
            s.head = tag.end if tag.name == names.head else tag.start
        tag.inert = nesting > 0 or templates > 0
        templates += tag.name == names.template
        if names.roles[tag.name] & RAW:
            at = tag.text_end = text_end(s, &tag, end)
        keep(s, &tag)
        if names.roles[tag.name] & FALLBACK and nesting < MAX_NESTING:
            tokenize(s, tag.end, tag.text_end, nesting + 1)


cdef class Tag:
    """A start tag. The stub file describes its fields."""

    cdef readonly str name
    cdef readonly Offset start, end, text_end
    cdef readonly dict attributes
    cdef readonly bint inert, foreign


cdef class Tokenizer:
    """Finds the tags and attributes named at construction. Any number of threads may share one."""

    cdef Names names
    cdef list spellings, places
    cdef int name_count

    def __init__(self, places, watched_tags, watched_attributes, other_attributes):
        self.spellings = [None] * SLOTS
        self.places = [None] * SLOTS
        for role, words in _ROLES.items():
            for name in words.split():
                self._learn(name, role)
        for role, group in (
            (WATCHED_TAG, watched_tags), (WATCHED_ATTRIBUTE, watched_attributes), (0, other_attributes)
        ):
            for name in group:
                self._learn(name, role)
        for (tag, attribute), place in places.items():
            slot = self._learn(tag, 0)
            self.places[slot] = self.places[slot] or {}
            self.places[slot][self.spellings[self._learn(attribute, URL_ATTRIBUTE)]] = place
        self.names.html, self.names.head = self._learn("html", 0), self._learn("head", 0)
        self.names.script, self.names.style = self._learn("script", 0), self._learn("style", 0)
        self.names.plaintext, self.names.template = self._learn("plaintext", 0), self._learn("template", 0)

    cdef int _learn(self, str name, int role) except -1:
        cdef bytes text = name.lower().encode("ascii")
        cdef int i, slot
        if not 0 < len(text) <= MAX_NAME or self.name_count >= SLOTS // 2:
            raise ValueError(f"no room for the name {name!r}")
        slot = slot_of(&self.names, text, len(text))
        if self.names.size[slot] == 0:
            for i in range(len(text)):
                self.names.text[slot][i] = text[i]
            self.names.size[slot] = len(text)
            self.spellings[slot] = name.lower()
            self.name_count += 1
        self.names.roles[slot] |= role
        return slot

    def scan(self, bytes data not None, bint xml=False):
        cdef State s
        cdef Offset size = len(data), i
        cdef list references = [], tags = []
        cdef Offset seen_in[SLOTS]
        memset(&s, 0, sizeof(s))
        memset(seen_in, 0, sizeof(seen_in))
        s.data, s.names, s.xml, s.head = data, &self.names, xml, -1
        try:
            if size < GIL_FREE_SIZE:
                tokenize(&s, 0, size, 0)
            else:
                with nogil:
                    tokenize(&s, 0, size, 0)
            if s.out_of_memory:
                raise MemoryError
            for i in range(s.tag_count):
                self._report(&s, &s.tags[i], seen_in, references, tags)
        finally:
            free(s.tags)
            free(s.attributes)
        return references, tags, s.head if s.head >= 0 else size

    cdef int _report(self, State* s, RawTag* raw, Offset* seen_in, list references, list tags) except -1:
        cdef dict places = self.places[raw.name]
        cdef RawAttribute* found
        cdef Offset i
        cdef Tag tag = None
        if raw.watched:
            tag = Tag.__new__(Tag)
            tag.name = self.spellings[raw.name] or s.data[raw.start + 1 : raw.name_end].lower().decode(
                "utf-8", "replace"
            )
            tag.start, tag.end, tag.text_end = raw.start, raw.end, raw.text_end
            tag.attributes, tag.inert, tag.foreign = {}, raw.inert, raw.foreign
            tags.append(tag)
        for i in range(raw.first, raw.first + raw.count):
            found = &s.attributes[i]
            if seen_in[found.name] == raw.end:  # Of an attribute written twice, the first counts.
                continue
            seen_in[found.name] = raw.end
            name = self.spellings[found.name]
            place = None if places is None else places.get(name)
            if place is not None:
                references.append((found.start, found.end, value_of(s.data, found), place))
            if tag is not None:
                tag.attributes[name] = (found.start, found.end, value_of(s.data, found))
        return 0


cdef str value_of(Text data, const RawAttribute* found):
    cdef Offset start = found.start, end = found.end
    cdef str value = PyUnicode_DecodeUTF8(<const char*>data + start, end - start, "replace")
    if find(data, start, end, c'&') < end or find(data, start, end, 0) < end:
        return unescape(value)
    return value
