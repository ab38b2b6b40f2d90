"""The ZIP around an office file or an EPUB: its limits, and the text that lies outside its body."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from html import unescape

from heritrix_py.extract.documents.assembly import Refusal
from heritrix_py.extract.documents.structured import extract_xml
from heritrix_py.warc.containers import UnreadableArchive, open_zip

MAX_UNPACKED = 512 << 20
ENCRYPTED = "it is an encrypted document, which needs a password or a key"

_MAX_METADATA = 16 << 20
_MARKS_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "content.xml", "META-INF/container.xml"}
_TITLE = re.compile(rb"<dc:title(?:\s[^<>]*)?>[^<]+")
_MARGIN_MEMBER = re.compile(r"word/(?:header|footer|comments)\d*\.xml")
_RUN = re.compile(r"<t(?:\s[^<>]*+)?>([^<]*+)")
# Field codes, and the positions of drawings.
_UNSEEN = re.compile(rb"<w:instrText[^<>]*+>[^<]*+</w:instrText>|<wp(?:14)?:[^<]*+")


def open_package(body: bytes) -> zipfile.ZipFile:
    """Raises `Refusal`, before anything is unpacked, if the package should not be read."""
    try:
        package = open_zip(io.BytesIO(body))
    except UnreadableArchive as error:
        raise Refusal(str(error)) from None
    if _MARKS_OF_A_DOCUMENT.isdisjoint(package.namelist()):
        raise Refusal("it is a ZIP file that is not a document")
    if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED:
        raise Refusal(f"it unpacks to more than the limit of {MAX_UNPACKED:,} bytes")
    if any(member.flag_bits & 1 for member in package.infolist()):
        raise Refusal(ENCRYPTED)
    return package


def read_member(package: zipfile.ZipFile, name: str, limit: int = _MAX_METADATA) -> bytes:
    """The first `limit` bytes of a member, or none if it is absent or damaged."""
    try:
        with package.open(name) as member:
            return member.read(limit)
    except (KeyError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError):
        return b""


def title_of(package: zipfile.ZipFile, url: str) -> str:
    for name in package.namelist():
        if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf"):
            title = _TITLE.search(read_member(package, name))
            return extract_xml(title[0], None, url).title if title else ""
    return ""


def margins_of(package: zipfile.ZipFile, url: str) -> list[str]:
    """The distinct headers, footers and comments of a Word file."""
    parts = (read_member(package, name) for name in package.namelist() if _MARGIN_MEMBER.fullmatch(name))
    return list(dict.fromkeys(extract_xml(_UNSEEN.sub(b"", part), None, url).text for part in parts))


def cell_texts_of(package: zipfile.ZipFile) -> Iterator[str]:
    """The texts that an Excel workbook's cells share, including those of hidden rows and sheets."""
    table = read_member(package, "xl/sharedStrings.xml", MAX_UNPACKED).decode("utf-8", "replace")
    for entry in table.split("</si>"):
        # A phonetic guide follows the text that it spells out.
        yield unescape("".join(_RUN.findall(entry.partition("<rPh")[0])))
