"""The ZIP around an office file or an EPUB: its limits, its locks, its title and its margins."""

import io
import re
import zipfile
import zlib
from typing import NamedTuple

from heritrix_py.extract.documents.assembly import Refusal
from heritrix_py.extract.documents.structured import extract_xml
from heritrix_py.warc.containers import UnreadableArchive, open_zip

MAX_UNPACKED = 512 << 20
ENCRYPTED = "it is an encrypted document, which needs a password or a key"

_MAX_METADATA = 1 << 20
_MARKS_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "content.xml", "META-INF/container.xml"}
# Many readable books list their obfuscated fonts as encrypted, so only a locked chapter counts.
_LOCKED_CHAPTER = re.compile(rb"""CipherReference\s+URI=["'][^"'<]*\.(?:x?html?|xml)["']""")
_TITLE = re.compile(rb"<dc:title(?:\s[^<>]*)?>[^<]+")
_MARGIN_MEMBER = re.compile(r"word/(?:header|footer|comments)\d*\.xml")
_FIELD_CODE = re.compile(rb"<w:instrText[^<>]*+>[^<]*+</w:instrText>|<wp:\w++>[^<]*+")


class Package(NamedTuple):
    """What a package says outside the document's body."""

    title: str = ""
    margins: tuple[str, ...] = ()
    """The distinct headers, footers and comments of a Word file."""


def inspect_package(body: bytes, url: str) -> Package:
    """Raises `Refusal`, before unpacking, if a package should not be read."""
    try:
        package = open_zip(io.BytesIO(body))
    except UnreadableArchive as error:
        raise Refusal(str(error)) from None
    members = package.infolist()
    names = [member.filename for member in members]
    if _MARKS_OF_A_DOCUMENT.isdisjoint(names):
        raise Refusal("it is a ZIP file that is not a document")
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise Refusal(f"it unpacks to more than the limit of {MAX_UNPACKED:,} bytes")
    if any(member.flag_bits & 1 for member in members):
        raise Refusal(ENCRYPTED)
    if _LOCKED_CHAPTER.search(_start_of(package, "META-INF/encryption.xml")):
        raise Refusal(ENCRYPTED)
    holder = next((n for n in names if n in ("docProps/core.xml", "meta.xml") or n.endswith(".opf")), "")
    title = _TITLE.search(_start_of(package, holder))
    margins = (
        extract_xml(_FIELD_CODE.sub(b"", _start_of(package, name)), None, url).text
        for name in names
        if _MARGIN_MEMBER.fullmatch(name)
    )
    return Package(extract_xml(title[0], None, url).title if title else "", tuple(dict.fromkeys(margins)))


def _start_of(package: zipfile.ZipFile, name: str) -> bytes:
    try:
        with package.open(name) as member:
            return member.read(_MAX_METADATA)
    except (KeyError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        return b""
