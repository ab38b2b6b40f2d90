# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Turn a page's links into its anchors.

Most links are a plain path from the page's folder, one above it, or the root. That path is the same in the URL
that the link leads to, so only its start need be resolved, and a page has few different ones.
"""

from heritrix_py.extract.documents.flow cimport Flow

from heritrix_py.extract.document import Anchor


def anchors_of(Flow flow not None, resolve, str own_url, Py_ssize_t longest):
    cdef dict known = {}, found = {}
    cdef Py_ssize_t start, end
    cdef str href
    for href, start, end in flow.links:
        target = target_of(href, resolve, known)
        if target is not None and target != own_url:
            found[target, flow.text[start : min(end, start + longest)].replace("\n", " ")] = None
    new, anchor_type = tuple.__new__, Anchor
    return tuple([new(anchor_type, pair) for pair in found])


cdef target_of(str href, resolve, dict known):
    cdef Py_ssize_t size = 0, path = 0
    cdef bint is_plain = not href.startswith("//"), is_dotted = False
    cdef Py_UCS4 c, previous = "/"
    for c in href:
        if c == "#":
            break
        size += 1
        if c == "/":
            if is_dotted or size == 1:
                path, is_dotted = size, False
        elif c == ".":
            is_dotted |= previous == "/"
        elif not ("a" <= c <= "z" or "A" <= c <= "Z" or "0" <= c <= "9" or c in "_-"):
            is_plain = False
        previous = c
    if not is_plain or is_dotted or size == 0:
        return recall(href[: size + 1], resolve, known)
    start = recall(href[:path] if path else "./", resolve, known)
    return None if start is None else <str>start + href[path:size]


cdef recall(str reference, resolve, dict known):
    url = known.get(reference, known)
    if url is known:
        url = known[reference] = resolve(reference)
    return url
