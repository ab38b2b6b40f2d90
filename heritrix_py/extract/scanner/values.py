"""The small languages that hold URLs inside an attribute or a script element.

Each function takes UTF-8 bytes whose character references are decoded, and yields spans of them.
"""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto

Span = tuple[int, int]

_WORD = re.compile(rb"[^ \t\n\r\f]+")
_CANDIDATE = re.compile(rb"[^ \t\n\r\f,][^ \t\n\r\f]*")
_DESCRIPTORS = re.compile(rb"(?>[^,(]++|\([^)]*+\)?)*+")
_REFRESH = re.compile(
    rb"\s*+[0-9.]*+(?=[\s;,])\s*+[;,]?+\s*+(?>url\s*+=\s*+)?+(?:'([^']*)|\"([^\"]*)|(.*))",
    re.IGNORECASE | re.DOTALL,
)
_JSON_TOKEN = re.compile(rb'("(?>[^"\\]++|\\.)*+"?)(\s*+:)?|[{}]', re.DOTALL)


def word_spans(value: bytes) -> Iterator[Span]:
    """The URLs of a list with spaces between them, such as ``ping``."""
    return (word.span() for word in _WORD.finditer(value))


def comma_spans(value: bytes) -> Iterator[Span]:
    """The URLs of a list with commas between them, such as an applet's ``archive``."""
    return word_spans(value.replace(b",", b" "))


def srcset_spans(value: bytes) -> Iterator[Span]:
    """The URLs of a ``srcset``. A URL may hold commas: only one at its end separates."""
    position = 0
    while candidate := _CANDIDATE.search(value, position):
        url = candidate[0].rstrip(b",")
        yield candidate.start(), candidate.start() + len(url)
        position = candidate.end()
        if url == candidate[0] and (descriptors := _DESCRIPTORS.match(value, position)):
            position = descriptors.end()


def refresh_spans(value: bytes) -> Iterator[Span]:
    """The URL in a refresh such as ``5; url=next.html``, if there is one."""
    if (found := _REFRESH.match(value)) and found.lastindex and found[found.lastindex]:
        yield found.span(found.lastindex)


class MapEntry(Enum):
    """What a string in an import map is."""

    MODULE = auto()
    PREFIX = auto()
    HASH = auto()


def import_map_entries(text: bytes) -> Iterator[tuple[int, int, str, MapEntry]]:
    """The span, inside its quotes, and the text of each address, scope and hash in an import map.

    Specifiers are left out: they must go on matching the scripts, which are never rewritten.
    """
    depth = 0
    section = ""
    for token in _JSON_TOKEN.finditer(text):
        if token[1] is None:
            depth += 1 if token[0] == b"{" else -1
            continue
        try:
            string = json.loads(token[1].decode("utf-8", "replace"))
        except ValueError:
            return
        start, end, is_key = token.start() + 1, token.end(1) - 1, token[2] is not None
        if is_key and depth == 1:
            section = string
        elif is_key and (section, depth) == ("scopes", 2):
            yield start, end, string, MapEntry.PREFIX
        elif not is_key and (section, depth) in (("imports", 2), ("scopes", 3)):
            yield start, end, string, MapEntry.PREFIX if string.endswith("/") else MapEntry.MODULE
        elif not is_key and (section, depth) == ("integrity", 2):
            yield start, end, string, MapEntry.HASH
