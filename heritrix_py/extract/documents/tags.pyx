# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""The tags and attributes that shape a page's text. Any other element is inline, and has no effect."""

cimport cython

from heritrix_py.extract.scanner.entities import unescape

cdef enum:
    TOO_LONG = 16  # for any name that we know

cdef tuple ATTRIBUTE_NAMES = tuple("alt class href content hidden http-equiv id lang role xml:lang".split())
cdef tuple ATTRIBUTE_BYTES = tuple(name.encode() for name in ATTRIBUTE_NAMES)
# By the first letter and the length of their names.
cdef list RULES = [[] for _ in range(32 * TOO_LONG)]


@cython.final
cdef class Rule:
    """What becomes of a tag.

    An end tag closes the nearest open element of its `family`, unless an element whose `rank` is above
    its `reach` stands in between. If `follows` is set, a start tag does the same.
    """


def define(str tags, Treatment treatment, int rank=0, int reach=0, bint follows=False, str family=None):
    cdef Rule rule
    for tag in tags.split():
        rule = Rule()
        rule.treatment, rule.tag, rule.name, rule.family = treatment, tag, tag.encode(), family or tag
        rule.rank, rule.reach, rule.follows = rank, reach, follows
        RULES[(ord(tag[0]) & 31) * TOO_LONG + len(tag)].append(rule)


define("a", LINK, rank=0, reach=1, follows=True)
define("p", PARAGRAPH, rank=1, reach=0, follows=True)
define("h1 h2 h3 h4 h5 h6", HEADING, rank=1, reach=3, family="heading")
define("li", BLOCK, rank=2, reach=2, follows=True)
define("dd dt", BLOCK, rank=2, reach=2, follows=True, family="definition")
define(
    "address article aside blockquote center details dialog div fieldset figcaption figure footer header"
    " hgroup main nav search section select summary",
    BLOCK, rank=2, reach=3,
)
define("listing pre", PREFORMATTED, rank=2, reach=3)
define("dir dl menu ol ul", BLOCK, rank=3, reach=3)
define("td th", CELL, rank=4, reach=4, follows=True, family="cell")
define("caption", TABLE, rank=4, reach=4, follows=True, family="cell")
define("tr", TABLE, rank=5, reach=5, follows=True)
define("tbody tfoot thead", TABLE, rank=5, reach=5, follows=True, family="rows")
define("table", TABLE, rank=6, reach=6)
define("template", TEMPLATE, rank=7, reach=7)
define("area img", IMAGE)
define("base meta", METADATA)
define("html", ROOT)
define("button input rp rt text", BLANK)
define("br form legend noframes optgroup option", BREAK)
define("hr", DIVIDER)
define("math svg", FOREIGN)
define("script", SCRIPT)
define("iframe noembed style", UNSEEN)
define("annotation annotation-xml desc metadata", UNSEEN_IN_FOREIGN)
define("title", TITLE)
define("textarea", ESCAPED_TEXT)
define("plaintext xmp", RAW_TEXT)


cdef Rule rule_for(const char* name, Py_ssize_t length):
    if length < TOO_LONG:
        for rule in <list>RULES[(name[0] & 31) * TOO_LONG + length]:
            if reads(name, (<Rule>rule).name):
                return <Rule>rule
    return None


cdef int note_attribute(
    Attributes* attributes, const char* name, Py_ssize_t length, const char* start, const char* end
) except -1:
    """Keep where the value lies, if the attribute is wanted and is the first of its name."""
    cdef int place
    for place in range(WANTED):
        if len(<bytes>ATTRIBUTE_BYTES[place]) == length and reads(name, <bytes>ATTRIBUTE_BYTES[place]):
            if not attributes.present >> place & 1:
                attributes.present |= 1 << place
                attributes.starts[place], attributes.ends[place] = start, end
            break
    return 0


cdef str value_of(const Attributes* attributes, int place):
    """As the DOM has it. Empty if the attribute is missing."""
    if not attributes.present >> place & 1:
        return ""
    cdef const char* at = attributes.starts[place]
    cdef str value = at[: attributes.ends[place] - at].decode("utf-8", "replace")
    while at < attributes.ends[place]:
        if at[0] == c'&' or at[0] == 0 or at[0] == 13:
            return unescape(value.replace("\r\n", "\n").replace("\r", "\n"))
        at += 1
    return value


cdef dict all_of(const Attributes* attributes):
    cdef dict values = {}
    cdef int place
    for place in range(WANTED):
        if attributes.present >> place & 1:
            values[ATTRIBUTE_NAMES[place]] = value_of(attributes, place)
    return values
