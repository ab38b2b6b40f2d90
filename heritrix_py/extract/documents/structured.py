"""Documents from XML and JSON.

Both are scanned for text and never built into a tree. So nesting costs nothing, a malformed or cut file
gives what it has, and no entity is ever expanded or fetched.
"""

import json
import re
from collections.abc import Iterator
from html import unescape

from heritrix_py.extract.document import Document
from heritrix_py.extract.documents.assembly import Assembly, without_html
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.web.charsets import decode_text, sniff_charset

# An unclosed construct runs to the end of the file, so that nothing is scanned twice.
_XML_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"""|<[!?](?>"[^"]*+"|'[^'<]*+'|[^<>\[])*+[>\[]?(?:\s*+\]\s*+>)?"""
    r"""|<(?P<end>/?)(?P<name>[^\W\d][^\s<>/]*+)(?P<attributes>(?>"[^"<]*+"|'[^'<]*+'|[^<>])*+)>?"""
    r"|(?P<text><?[^<]*+)",
    re.DOTALL,
)
_WORDY_ATTRIBUTE = re.compile(
    r"""\s(?:title|text|name|label|description|summary|value|alt|term)\s*+=\s*+("[^"]*+"|'[^']*+')""", re.I
)
# Elements that may stand inside a word: XHTML's, TEI's, and the runs of Word's XML.
_INLINE = {"b", "i", "u", "em", "strong", "span", "sub", "sup", "hi", "w:r", "w:t"}
_SITEMAP_ROOTS = ("urlset", "sitemapindex")
_ROOT_WINDOW = 4096
_JSON_TOKEN = re.compile(r'"((?>[^"\\]++|\\.)*+)"?(\s*+:)?|(-?\d[\d.eE+-]*+)', re.DOTALL)
_decode_json = json.JSONDecoder(strict=False).decode


def is_sitemap(body: bytes) -> bool:
    start = body[:_ROOT_WINDOW]
    narrow = start.replace(b"\0", b"")
    if b"urlset" not in narrow and b"sitemapindex" not in narrow:
        return False
    return _root(decode_text(start, sniff_charset(start, None, "application/xml"))) in _SITEMAP_ROOTS


def extract_xml(body: bytes, charset_label: str | None, url: str) -> Document:
    """The text of each element. The first `title` is the document's, and later ones are headings."""
    source = decode_text(body, sniff_charset(body, charset_label, "application/xml"))
    if _root(source[:_ROOT_WINDOW]) == "html":
        return extract_html(body, charset_label, url, xhtml=True)
    assembly, title = Assembly(url), ""
    for element, text in _xml_blocks(source):
        if element == "title" and not title:
            title = without_html(text, url)
        elif element not in ("script", "style", "bindata"):
            assembly.add(without_html(text, url), heading=element == "title")
    return assembly.document(title)


def _root(start: str) -> str:
    for token in _XML_TOKEN.finditer(start):
        if token["name"]:
            return _local(token["name"])
        if (token["text"] or "").strip():
            break
    return ""


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _xml_blocks(source: str) -> Iterator[tuple[str, str]]:
    """Each run of text, with the name of the element that it opens, if any."""
    element = ""
    pieces: list[str] = []
    for token in _XML_TOKEN.finditer(source):
        literal, end, name, attributes, text = token.groups()
        if literal or text:
            pieces.append(literal or unescape(text))
        elif name and name not in _INLINE:
            if block := "".join(pieces).strip():
                yield element, block
            pieces.clear()
            element = "" if end or attributes.endswith("/") else _local(name)
            for value in _WORDY_ATTRIBUTE.findall(attributes):
                yield "", unescape(value[1:-1])
    yield element, "".join(pieces)


def extract_json(body: bytes, charset_label: str | None, url: str) -> Document:
    """Each string and number on a line, after its key. JSON Lines are read too."""
    source = decode_text(body, sniff_charset(body, charset_label, "application/json"))
    assembly, key = Assembly(url), ""
    for token in _JSON_TOKEN.finditer(source):
        string, colon, number = token.groups()
        text = number or _unescaped(string)
        if colon:
            assembly.add(key)
            key = text
        else:
            text = without_html(text, url)
            assembly.add(f"{key}: {text}" if key else text)
            key = ""
    assembly.add(key)
    return assembly.document()


def _unescaped(string: str) -> str:
    try:
        return str(_decode_json(f'"{string}"')) if "\\" in string else string
    except ValueError:
        return string
