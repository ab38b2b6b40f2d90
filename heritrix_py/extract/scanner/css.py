"""URL references in CSS."""

import re

from heritrix_py.extract.references import Findings, LinkKind, Reference, Syntax, place
from heritrix_py.extract.scanner.css_tokenizer import url_spans

_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})(?:\r\n|[ \t\n\r\f])?|\r\n|[\n\r\f]|(.)|\Z)")


def scan_css(data: bytes, url: str) -> Findings:
    """Scan a UTF-8 style sheet."""
    return Findings(groups=[(url, css_references(data))])


def css_references(data: bytes, context: str | None = None, *around: Syntax) -> list[Reference]:
    """The references in a sheet or in declarations, which may lie at `context` in other syntaxes."""
    in_url = place(context or "css/url", LinkKind.EMBED, Syntax.CSS, *around)
    in_import = place(context or "css/@import", LinkKind.EMBED, Syntax.CSS, *around)
    return [
        (start, end, _unescape(data[start:end]), in_import if imported else in_url)
        for start, end, imported in url_spans(data)
    ]


def _unescape(written: bytes) -> str:
    text = written.decode("utf-8", "replace").replace("\0", "\ufffd")
    return _ESCAPE.sub(_meaning, text) if "\\" in text else text


def _meaning(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return escape[2] or ""
    code = int(escape[1], 16)
    return "\ufffd" if code == 0 or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)
