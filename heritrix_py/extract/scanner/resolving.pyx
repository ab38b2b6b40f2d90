# cython: language_level=3, wraparound=False
"""The loops over all of a document's references. `web.urls.resolve` decides what each one means.

Its answers are remembered under no more of the base than the reference needs, so the pages of one folder
share their menus, and the pages of one site their root-relative links.
"""

from heritrix_py.web.urls import resolve

cdef enum:
    MAX_REMEMBERED = 32768
    LONGEST_REMEMBERED = 400

cdef enum:
    SAME_DOCUMENT = -1
    TO_ROOT = -2
    TO_HOST = -3

_TRIMMED = "".join(map(chr, range(0x21)))
_DROPPED = dict.fromkeys(b"\t\n\r")

cdef dict remembered = {}


def resolve_all(list references not None, str base, str codec not None):
    cdef str path = (base or "").partition("?")[0]
    cdef str folder = path[: path.rfind("/") + 1]
    cdef str root = path[: path.find("/", len("https://")) + 1]
    cdef str text
    cdef Py_ssize_t size
    cdef bint has_colon
    cdef Py_UCS4 c
    cdef list urls = []
    for reference in references:
        text = (<tuple?>reference)[2]
        size, has_colon = 0, False
        for c in text:
            if c == "#":
                break
            has_colon |= c == ":"
            size += 1
        if size == 0:
            urls.append(None)
        elif size > LONGEST_REMEMBERED or text[0] <= " " or text[size - 1] <= " ":
            urls.append(resolve(text, base, codec) if climb(text) != SAME_DOCUMENT else None)
        elif text[0] == "/" or (has_colon and text.startswith(("http://", "https://"))):
            urls.append(recall(text[:size], root, codec))
        else:
            # "?page=2" and "http:?page=2" keep the page's own name.
            urls.append(recall(text[:size], base if has_colon or text[0] == "?" else folder, codec))
    return urls


cdef recall(str target, str base, str codec):
    key = (target, base, codec)
    url = remembered.get(key, key)
    if url is key:
        if len(remembered) >= MAX_REMEMBERED:
            remembered.clear()
        url = remembered[key] = join_plainly(target, base) or resolve(target, base, codec)
    return url


cdef str join_plainly(str target, str base):
    """Most references are a path of ordinary letters under a folder, and need no parser. None for the rest."""
    cdef Py_UCS4 c
    for c in target:
        if not ("a" <= c <= "z" or "A" <= c <= "Z" or "0" <= c <= "9" or c in "/.-_~"):
            return None
    if "//" in target or not is_normal_folder(base):
        return None
    cdef Py_ssize_t root = base.find("/", len("https://")) + 1, end = len(base), start = 0
    if target.startswith("/"):
        start, end = 1, root
    while target.startswith("../", start):
        start += 3
        end = max(root, base.rfind("/", 0, end - 1) + 1)
    cdef str rest = target[start:]
    return None if rest.startswith(".") or "/." in rest else base[:end] + rest


cdef bint is_normal_folder(str base) except -1:
    is_normal = remembered.get(base)
    if is_normal is None:
        is_normal = remembered[base] = bool(base) and resolve("x", base) == base + "x"
    return is_normal


def add_links(dict links not None, list references not None, list urls not None, link_type):
    cdef Py_ssize_t i
    new = tuple.__new__
    for i in range(len(urls)):
        url = urls[i]
        if url is not None:
            place = (<tuple?>references[i])[3]
            kind = place.kind
            key = (url, kind)
            if key not in links:
                links[key] = new(link_type, (url, kind, place.context))


cpdef str cleaned(str reference):
    cdef Py_UCS4 c
    for c in reference:
        if c <= " ":
            return reference.strip(_TRIMMED).translate(_DROPPED)
    return reference


cdef inline bint is_slash(Py_UCS4 c) noexcept:
    return c == "/" or c == "\\"


cdef bint has_scheme(str text) except -1:
    cdef Py_UCS4 c
    cdef bint first = True
    for c in text:
        if not ("a" <= c <= "z" or "A" <= c <= "Z" or (not first and c in "0123456789+.-")):
            return c == ":" and not first
        first = False
    return False


cdef Py_ssize_t climb(str reference) except? -4:
    """How many folders a relative reference goes up at its highest, or one of the three constants."""
    cdef str text = cleaned(reference)
    cdef Py_ssize_t size = len(text), start = 0, end, level = 0, highest = 0
    cdef Py_UCS4 c
    if size == 0 or text[0] == "#":
        return SAME_DOCUMENT
    if is_slash(text[0]):
        return TO_HOST if size > 1 and is_slash(text[1]) else TO_ROOT
    if has_scheme(text):
        return TO_HOST
    for end in range(size + 1):
        c = text[end] if end < size else "#"
        if is_slash(c) or c == "?" or c == "#":
            level += dots_in(text, start, end) - 1
            highest = max(highest, level)
            start = end + 1
            if not is_slash(c):
                break
    return highest


cdef int dots_in(str text, Py_ssize_t at, Py_ssize_t end) except -1:
    """1 for the segment ".", 2 for "..", however they are spelt, and 0 for any other."""
    cdef int dots = 0
    while at < end and dots < 2:
        if text[at] == ".":
            at += 1
        elif text[at] == "%" and text[at + 1 : at + 3] in ("2e", "2E"):
            at += 3
        else:
            return 0
        dots += 1
    return dots if at == end else 0


def select_forms(list references not None, str base, bint relative, bint rooted, bint absolute):
    cdef Py_ssize_t depth = base.partition("?")[0].count("/") - len("///") if base else 0, steps
    cdef list chosen = []
    for reference in references:
        steps = climb((<tuple?>reference)[2])
        if steps == SAME_DOCUMENT:
            continue
        if steps == TO_HOST:
            wanted = absolute
        else:
            wanted = rooted if steps == TO_ROOT or steps > depth else relative
        if wanted:
            chosen.append(reference)
    return chosen
