"""Undo what typesetting does to words: ligatures, breaks at the ends of lines, and rows of dots."""

import re
import unicodedata

# Ligatures, Arabic letter shapes, and the radicals that some fonts give for Chinese characters.
_GLYPHS = re.compile(r"[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
_UNSPACED = r"[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff]"
_WRAP_IN_UNSPACED = re.compile(rf"\n(?<={_UNSPACED}\n)(?={_UNSPACED})")
_LEADER = re.compile(r"\.(?> ?\.){5,}+")
_SOFT_HYPHEN = re.compile(r"\xad\n?")
# PDFium puts U+FFFE or U+0002 for a hyphen and line break that it recognises.
_BREAK = re.compile(r"[\ufffe\x02]\n?|[-\u2010]\n(?<=\w.\n)(?=\w)")
_MARK = "\ufffe"
_BROKEN_WORD = re.compile(rf"\b(\w++){_MARK}(?=(\w+))")
_WORD = re.compile(rf"[\w{_MARK}-]+")
_SHORTEST_PART = 4


def restore_words(pages: list[str]) -> list[str]:
    """The pages with their words whole. The rest of the document shows which hyphens belong to a word."""
    pages = [_mark_breaks(page) for page in pages]
    words = {word for page in pages for word in _WORD.findall(page.lower())}

    def mend(broken: re.Match[str]) -> str:
        return broken[1] + ("-" if _is_compound(broken[1], broken[2], words) else "")

    return [_BROKEN_WORD.sub(mend, page).replace(_MARK, "-") if _MARK in page else page for page in pages]


def _mark_breaks(page: str) -> str:
    page = _GLYPHS.sub(lambda glyphs: unicodedata.normalize("NFKC", glyphs[0]), page.replace("\r\n", "\n"))
    page = _LEADER.sub("…", page)
    return _BREAK.sub(_MARK, _WRAP_IN_UNSPACED.sub("", _SOFT_HYPHEN.sub("", page)))


def _is_compound(first: str, second: str, words: set[str]) -> bool:
    if first[-1].isdigit() or second[0].isdigit():
        return True
    if (first + second).lower() in words:
        return False
    if f"{first}-{second}".lower() in words or (first[-1].islower() and second[0].isupper()):
        return True
    return all(len(part) >= _SHORTEST_PART and part.lower() in words for part in (first, second))
