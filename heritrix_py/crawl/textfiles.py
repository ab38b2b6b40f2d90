"""Reading a text file that a person saved, whatever the editor did to it."""

import codecs
from pathlib import Path

from heritrix_py.errors import BadInput

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text_file(path: Path, role: str, limit: int) -> str:
    """The file's text with `\\n` line ends. `role` says in messages what the file is for.

    Unicode encodings are recognised; anything else is read as Windows-1252.
    """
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
    text = _decode(data)
    if text is None or "\0" in text or text.startswith(("{\\rtf", "%PDF-")):
        raise BadInput(f"{path}: this {role} is not plain text. Save it as text, in UTF-8.")
    # Joining files leaves byte order marks in the middle, and DOS's `copy` leaves a Ctrl-Z at the end.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removesuffix("\x1a")


def _decode(data: bytes) -> str | None:
    encodings = [encoding for mark, encoding in _MARKS if data.startswith(mark)]
    if not encodings and data.count(0, 0, 1000) > min(len(data), 1000) // 4:
        encodings = ["utf-16-le" if data[1:1000:2].count(0) > data[:1000:2].count(0) else "utf-16-be"]
    for encoding in encodings or ("utf-8", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None
