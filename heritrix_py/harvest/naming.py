"""Readable file names that are safe on every system."""

import re
import unicodedata
from collections.abc import Iterator
from email.message import Message
from itertools import count
from urllib.parse import unquote

from heritrix_py.archive.content import Content
from heritrix_py.harvest.findings import Find
from heritrix_py.harvest.formats import extension_of_type, type_of_extension
from heritrix_py.web.urls import host_of, split

_LONGEST_STEM = 110
"""In bytes. It leaves room for a folder within the 260 characters of a Windows path."""
_FORBIDDEN = re.compile(r'[<>:"/\\|?*~\ufffd]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³]) *(?:\.|$)", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"(?:download|file|get(?:file)?|view|index|document|attachment)?", re.IGNORECASE)
_SCRIPTS = frozenset(["php", "asp", "aspx", "ashx", "jsp", "do", "cgi", "cfm", "action"])
_VAGUE_TYPES = (
    "text/plain",
    "application/octet-stream",
    "application/zip",
    "application/gzip",
    "application/xml",
)


def name_key(name: str) -> str:
    """Names with one key are one file on Windows or macOS."""
    return unicodedata.normalize("NFKC", name).upper().casefold()


def names_for(find: Find, content: Content) -> Iterator[str]:
    """Names for a document, the best first, without end."""
    url = find.document.capture.url
    path = unquote(split(url).path).rstrip("/").split("/")
    stem, extension = _parts(_offered_name(content) or path[-1], content.media_type)
    if _SAYS_NOTHING.fullmatch(stem):
        stem = _safe(find.text) or _safe(f"{stem} {unquote(split(url).query or '')}") or _safe(host_of(url))
    yield f"{stem}{extension}"
    page = unquote(split(find.page).path).rstrip("/").rpartition("/")[2] if find.page else ""
    if page := _safe(page.rpartition(".")[0] or page)[:30].strip(" ."):
        yield f"{_safe(f'{stem} - {page}')}{extension}"
    for number in count(2):
        yield f"{stem}-{number}{extension}"


def _offered_name(content: Content) -> str:
    """The name in Content-Disposition, without any folder."""
    value = content.headers.get("content-disposition") or ""
    try:
        value = value.encode("latin-1").decode("utf-8")
    except UnicodeError:
        value = value.strip()
    message = Message()
    try:
        # The encoded form has priority, wherever it stands.
        encoded = re.search(r"filename\*\s*=[^;]+", value, re.IGNORECASE)
        message["Content-Disposition"] = f"attachment; {encoded[0]}" if encoded else value
        return re.split(r"[/\\]", unquote(message.get_filename("")))[-1]
    except (ValueError, TypeError, LookupError):
        return ""


def _parts(name: str, media_type: str) -> tuple[str, str]:
    """The stem, and an extension that tells the truth about the content."""
    written = re.fullmatch(r"(.*)\.([A-Za-z][A-Za-z0-9]{0,7}|7z)(?:;.*)?", name.strip(), re.DOTALL)
    stem, extension = (written[1], written[2].lower()) if written else (name, "")
    proper = extension_of_type(media_type)
    if extension in _SCRIPTS:
        extension = ""
    if (
        proper
        and type_of_extension(extension) != media_type
        and not (extension and media_type in _VAGUE_TYPES)
    ):
        stem, extension = (f"{stem}.{extension}" if extension else stem), proper
    return _safe(stem), f".{extension or 'bin'}"


def _safe(text: str) -> str:
    visible = (each if each.isprintable() else " " for each in unicodedata.normalize("NFC", text))
    text = " ".join(_FORBIDDEN.sub(" ", "".join(visible)).split())
    text = text.encode()[:_LONGEST_STEM].decode(errors="ignore").lstrip(" .-=+@_").rstrip(" .")
    return f"file {text}" if _DEVICE.match(text) else text
