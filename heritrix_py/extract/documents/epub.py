"""Documents from EPUB. Chapters go through the HTML parser, as many are neither well formed nor in UTF-8."""

import posixpath
import re
import zipfile
from html import unescape
from urllib.parse import unquote

from heritrix_py.extract.document import Document
from heritrix_py.extract.documents.assembly import Assembly, Refusal
from heritrix_py.extract.documents.html import extract_html
from heritrix_py.extract.documents.packages import ENCRYPTED, MAX_UNPACKED, read_member, title_of

_CHAPTER_SUFFIXES = (".xhtml", ".html", ".htm")
_LISTING = re.compile(r"<(?:\w+:)?(item|itemref)\s([^<>]*)")
_ATTRIBUTE = re.compile(r"""(?<!\S)(id|idref|href)\s*=\s*["']([^"']*)""")
# Many readable books list their obfuscated fonts as encrypted, so only a locked chapter counts.
_LOCKED_CHAPTER = re.compile(rb"""CipherReference\s+URI=["'][^"'<]*\.(?:x?html?|xml)["']""")


def is_epub(package: zipfile.ZipFile) -> bool:
    return "META-INF/container.xml" in package.namelist()


def read_epub(package: zipfile.ZipFile, url: str) -> Document:
    """The chapters in reading order, then any pages that the book's spine leaves out."""
    if _LOCKED_CHAPTER.search(read_member(package, "META-INF/encryption.xml")):
        raise Refusal(ENCRYPTED)
    others = [name for name in package.namelist() if name.lower().endswith(_CHAPTER_SUFFIXES)]
    assembly, missing = Assembly(url), 0
    for name in dict.fromkeys(_spine(package) + others):
        body = read_member(package, name, MAX_UNPACKED)
        missing += not body
        chapter = extract_html(body, None, url, xhtml=True)
        done = 0
        for start, end in chapter.headings:
            assembly.add(chapter.text[done:start])
            assembly.add(chapter.text[start:end], heading=True)
            done = end
        assembly.add(chapter.text[done:])
    omitted = f"{missing:,} of its chapters could not be read" if missing else None
    return assembly.document(title_of(package, url), omitted)


def _spine(package: zipfile.ZipFile) -> list[str]:
    listing = next((name for name in package.namelist() if name.endswith(".opf")), "")
    files, order = {}, []
    for tag, attributes in _LISTING.findall(read_member(package, listing).decode("utf-8", "replace")):
        values = dict(_ATTRIBUTE.findall(attributes))
        if tag == "item":
            path = posixpath.join(posixpath.dirname(listing), unquote(unescape(values.get("href", ""))))
            files[values.get("id")] = posixpath.normpath(path)
        else:
            order.append(values.get("idref"))
    return [files[key] for key in order if key in files]
