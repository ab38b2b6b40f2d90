"""How two texts differ in meaning, word by word.

Typography is no difference: the style of quotes and dashes, ligatures, and where spaces and lines break.
Everything else is, down to a digit, a capital or a comma.
"""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from heritrix_py.text.alignment import Shared, align

Kind = Literal["same", "removed", "added", "folded"]

# Not NFKC, which would make 10² into 102.
_PLAIN: dict[int, str] = {
    **dict.fromkeys(map(ord, "'\u2018\u2019\u201a\u201b\u02bc\u2039\u203a\uff07"), '"'),
    **dict.fromkeys(map(ord, "\u201c\u201d\u201e\u201f\u00ab\u00bb"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"), "-"),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in (0x2026, *range(0xFB00, 0xFB07))},
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if code != 0xFF07},
}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# Thai, Lao, Myanmar, Khmer, Hiragana and Han put no spaces between words, so each character stands alone.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u309f\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_KATAKANA = "\u30a1-\u30fa\u30fc"
_SLIGHT = 2
"""So few shared words between two longer changes are chance, and read better as part of one change."""


class Piece(NamedTuple):
    """A stretch of `words` words as they were written, with the space after them."""

    kind: Kind
    text: str
    words: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two texts as one run of pieces. What they share is written as the later one has it.

    A punctuation mark counts as a word. If `is_detailed` is false, some long stretch was too unlike its
    counterpart to align, and is given as replaced whole. No difference is ever left out.
    """

    pieces: tuple[Piece, ...]
    is_detailed: bool = True

    @property
    def changed(self) -> bool:
        return bool(self.added or self.removed)

    @property
    def added(self) -> int:
        return sum(piece.words for piece in self.pieces if piece.kind == "added")

    @property
    def removed(self) -> int:
        return sum(piece.words for piece in self.pieces if piece.kind == "removed")

    def folded(self, context: int = 20) -> list[Piece]:
        """The pieces, with unchanged text more than `context` words from a change as `folded` pieces."""
        pieces = []
        for index, piece in enumerate(self.pieces):
            lead, trail = context if index else 0, context if index < len(self.pieces) - 1 else 0
            if piece.kind != "same" or piece.words <= lead + trail + context:
                pieces.append(piece)
                continue
            words, end = _Words(piece.text), piece.words - trail
            pieces += [words.piece("same", 0, lead), words.piece("folded", lead, end)]
            pieces.append(words.piece("same", end, piece.words))
        return [piece for piece in pieces if piece.words]


def compare(before: str, after: str) -> Comparison:
    """The differences between two texts, in time roughly proportional to their length."""
    old, new = _Words(before), _Words(after)
    shared, is_detailed = align(old.keys, new.keys)
    pieces, old_done, new_done = [], 0, 0
    for run in _telling([*shared, Shared(len(old.keys), len(new.keys), 0)]):
        pieces += [old.piece("removed", old_done, run.old), new.piece("added", new_done, run.new)]
        pieces.append(new.piece("same", run.new, run.new + run.length))
        old_done, new_done = run.old + run.length, run.new + run.length
    return Comparison(tuple(piece for piece in pieces if piece.words), is_detailed)


def normalised(text: str) -> str:
    """A text's words in plain typography. It is equal exactly when `compare` finds no change."""
    return " ".join(_Words(text).keys)


def fingerprint(text: str) -> str:
    """A short stand-in for `normalised(text)`."""
    return hashlib.sha256(normalised(text).encode("utf-8", "surrogatepass")).hexdigest()


class _Words:
    """A text cut into words. `keys` are what is compared."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        self._starts: list[int] = []
        self.keys: list[str] = []
        for found in _word_pattern().finditer(self._text):
            key = found[0].translate(_PLAIN)
            self._starts.append(found.start())
            self.keys.append("-" if key == "--" else key)
        self._starts.append(len(self._text))

    def piece(self, kind: Kind, start: int, end: int) -> Piece:
        return Piece(kind, self._text[self._starts[start] : self._starts[end]], end - start)


@cache
def _word_pattern() -> re.Pattern[str]:
    # To `\w`, a vowel sign or an accent that stands by itself is no part of a word.
    marks = "".join(c for c in map(chr, range(0x300, 0x2100)) if unicodedata.category(c)[0] == "M")
    letter = rf"[^\W{_UNSPACED}{_KATAKANA}]"
    inside = rf"[{marks}]++|(?<=\d)[.,:\uff0e\uff0c\uff1a](?=\d)|['\u2019\u02bc](?={letter})"
    return re.compile(rf"{letter}++(?>{letter}++|{inside})*+|[{_KATAKANA}]++|\.\.\.|--|\S[{marks}]*+")


def _telling(runs: list[Shared]) -> list[Shared]:
    """The shared runs, less the slight ones that would only chop up a rewritten passage."""
    kept = []
    for index, run in enumerate(runs):
        is_slight = 0 < index < len(runs) - 1 and run.length <= _SLIGHT
        gaps = (_distance(runs[index - 1], run), _distance(run, runs[index + 1])) if is_slight else (0,)
        if min(gaps) <= 2 * run.length:
            kept.append(run)
    return kept


def _distance(left: Shared, right: Shared) -> int:
    return max(right.old - left.old, right.new - left.new) - left.length
