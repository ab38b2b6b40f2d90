"""What each character means to the tokenizer, and how it is written in a term.

Characters fold one at a time into their decomposed form, so a text gives the same terms in any
normal form. Any change here changes the terms in an index, and needs a new segment format version.
"""

import re
import unicodedata
from enum import IntEnum


class Role(IntEnum):
    """A character's part in a token."""

    SEPARATOR = 1
    LETTER = 2
    """Joins the letters and digits beside it."""
    ALONE = 3
    """A token by itself: its script puts no spaces between words, so words are found as phrases."""
    TAIL = 4
    """Completes the `ALONE` character before it: a kana's voicing mark, a Hangul vowel or final."""
    SILENT = 5
    """Neither ends a token nor shows in its term: an accent, a soft hyphen."""


_ACCENTS = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4"  # Arabic vowels and tatweel
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # variation selectors
)
_UNSPACED = re.compile(
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u1100-\u11ff\ua960-\ua97f"  # Hangul, which is decomposed by now
    "\u3005-\u31ff\u3400-\u9fff\uf900-\ufaff\U0001b000-\U0001b16f\U00020000-\U0003ffff]"  # kana, Han
)
_TAILS = re.compile("[\u102e\u1160-\u11ff\ud7b0-\ud7ff\u3099\u309a\uff9e\uff9f]")
# Zero-width space and non-joiner part words; the modifier letter is typed for an apostrophe.
_BREAKS = "\u200b\u200c\u02bc"
# Letters that readers take for accented or variant forms, though Unicode does not decompose them.
_VARIANTS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ی": "ي", "ک": "ك"}
)


def fold_character(character: str) -> tuple[Role, str]:
    """A character's role, and what it adds to a term."""
    category = unicodedata.category(character)
    if character in _BREAKS:
        return Role.SEPARATOR, ""
    if category == "Cf" or _ACCENTS.match(character):
        return Role.SILENT, ""
    if category == "Nd":
        return Role.LETTER, str(unicodedata.digit(character))
    folded = _fold(character)
    # Radicals are symbols, but text taken from PDF files has them in place of ideographs.
    is_radical = "\u2e80" <= character <= "\u2fdf" and folded != character
    if category == "No" or is_radical:
        return Role.ALONE, folded
    if category[0] not in "LMN":
        return Role.SEPARATOR, ""
    folded = "".join(part for part in folded if unicodedata.category(part)[0] in "LMN" and part != "\u02bc")
    if not folded:
        return Role.SILENT, ""
    if _TAILS.match(character):
        return Role.TAIL, folded
    return (Role.ALONE if _UNSPACED.match(folded) else Role.LETTER), folded


def _fold(character: str) -> str:
    # Accents go before the case does, or the Greek iota subscript would become a letter.
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", character))
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", bare.casefold())).translate(_VARIANTS)
