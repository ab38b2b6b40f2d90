"""Documents from plain text."""

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents.flow import tidy
from heritrix_py.web.charsets import decode_text, sniff_charset

_SAMPLE = 4096


def extract_plain(body: bytes, charset_label: str | None, url: str) -> Document | NoText:
    """The file's lines. Plain text declares no title, headings or links, so none are guessed."""
    text = decode_text(body, sniff_charset(body, charset_label, "text/plain"))
    if _is_binary(text[:_SAMPLE]):
        return NoText("it is labelled as text but holds binary data")
    return Document(title="", text=tidy(text, keep_lines=True))


def _is_binary(sample: str) -> bool:
    """Old servers label every unknown file as text/plain. A stray NUL alone proves nothing."""
    controls = sum(sample.count(chr(code)) for code in range(8))
    return controls > 2 + len(sample) // 100
