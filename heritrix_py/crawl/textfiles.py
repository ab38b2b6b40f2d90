"""Reading a text file that a person saved, whatever the editor did to it."""

import codecs
from pathlib import Path

from heritrix_py.errors import BadInput
from heritrix_py.web.charsets import sniff_charset


def read_text_file(path: Path, role: str, limit: int) -> str:
    """The file's text with `\\n` line ends. `role` says in messages what the file is for."""
    return text_of(read_file(path, role, limit), path, role)


def read_file(path: Path, role: str, limit: int) -> bytes:
    """The file's bytes, if there are at most `limit`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"Cannot read the {role} {path}: {reason}. Check the path.") from None
    if len(data) > limit:
        raise BadInput(f"{path}: a {role} may have at most {limit // 10**6} MB. Is this the right file?")
    return data


def text_of(data: bytes, path: Path, role: str) -> str:
    """The text in the bytes that were read from `path`."""
    try:
        text = data.decode(codec_of(data))
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text or text.startswith(("{\\rtf", "%PDF-")):
        raise BadInput(f"{path}: this {role} is not plain text. Save it as text, in UTF-8.")
    # Joining files leaves byte order marks in the middle, and DOS's `copy` leaves a Ctrl-Z at the end.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removesuffix("\x1a")


def codec_of(data: bytes) -> str:
    """As for a web page that names no encoding. Only UTF-32 is unknown on the web."""
    is_utf_32 = data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE))
    return "utf-32" if is_utf_32 else sniff_charset(data, media_type="text/plain")
