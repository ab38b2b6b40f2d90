"""Snowball stemmers, applied to folded terms.

A stemmer knows its endings with their accents (`-ción`, `-ées`, `-ый`), and a term has lost them. So a term
is also tried in the ways that its end could have been written, and may have several stems.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, compress, product
from typing import Any

from heritrix_py.text.folding import fold_character

_LONGEST_ACCENTED_ENDING = 6
_DISTINCTIVE = 5
"""From this length on, few terms share all but the last letter of a stem."""


@dataclass(frozen=True, slots=True)
class Grammar:
    """What is needed, beside the stemmer, to find a language's inflections in a sorted list of terms."""

    algorithm: str
    accented: str = ""
    """The letters of its endings that folding changes."""
    script: str = "LATIN"
    harmonies: tuple[str, ...] = ()
    """Sets of such letters that go together all through a word."""
    changes: tuple[tuple[str, str], ...] = ()
    """How a stem's end is written in some of its forms, as pattern and replacement."""
    prefixes: tuple[str, ...] = ()


# Snowball leaves the article on a word that has a conjunction before it.
_ARABIC_CONJUNCTION = re.compile("^[وف](?=ال...)")
_ARABIC_PREFIXES = ("ال", "وال", "بال", "كال", "فال", "لل", "ولل", "و", "ف", "ب", "ل", "ك", "سي", "ست")
_INDONESIAN_PREFIXES = (
    "di",
    "ke",
    "me",
    "mem",
    "men",
    "meng",
    "ter",
    "ber",
    "pe",
    "pem",
    "pen",
    "peng",
    "per",
)
GRAMMARS = {
    "ar": Grammar("arabic", script="ARABIC", prefixes=_ARABIC_PREFIXES),
    "ca": Grammar("catalan", "àéèíïóò"),
    "cs": Grammar("czech", "áéěíýů", changes=(("k$", "c"), ("h$", "z"))),
    "da": Grammar("danish"),
    "de": Grammar("german"),
    "el": Grammar("greek", script="GREEK"),
    "en": Grammar("english", changes=(("ie?$", "y"), ("e$", "i"), ("bl$", "bil"))),
    "eo": Grammar("esperanto"),
    "es": Grammar("spanish", "áéíó"),
    "et": Grammar("estonian"),
    "eu": Grammar("basque"),
    "fa": Grammar("persian", script="ARABIC", harmonies=("یک",)),
    "fi": Grammar("finnish", harmonies=("äö",)),
    "fr": Grammar("french", "éèâî", changes=(("al$", "au"),)),
    "ga": Grammar("irish", "áéíóú"),
    "hi": Grammar("hindi", script="DEVANAGARI"),
    "hu": Grammar("hungarian", "áéóöőúüű"),
    "hy": Grammar("armenian", script="ARMENIAN"),
    "id": Grammar("indonesian", prefixes=_INDONESIAN_PREFIXES),
    "it": Grammar("italian", "àò"),
    "lt": Grammar("lithuanian", "ąęėįųūč"),
    "ne": Grammar("nepali", script="DEVANAGARI"),
    "nl": Grammar(
        "dutch", changes=((r"([aeou])\1(.)$", r"\1\2"), ("s$", "z"), ("f$", "v")), prefixes=("ge",)
    ),
    "no": Grammar("norwegian"),
    "pl": Grammar("polish", "ąęółćś"),
    "pt": Grammar("portuguese", "áâãçéêíõ"),
    "ro": Grammar("romanian", "ăâșț"),
    "ru": Grammar("russian", "й", script="CYRILLIC"),
    "hr": Grammar("serbian", "ćčš"),
    "sv": Grammar("swedish"),
    "ta": Grammar("tamil", script="TAMIL"),
    "tr": Grammar("turkish", "ış", harmonies=("ış", "üöş"), changes=(("p$", "b"), ("t$", "d"), ("k$", "g"))),
    "yi": Grammar("yiddish", script="HEBREW", prefixes=("גע",)),
}


class Stems:
    """One language's stemmer. Get it from `stems_for`."""

    def __init__(self, grammar: Grammar, stemmer: Any) -> None:
        self._grammar, self._stemmer = grammar, stemmer
        self.needs_accents = bool(grammar.accented or grammar.harmonies)
        self._harmonies = [{ord(_folded(letter)): letter for letter in group} for group in grammar.harmonies]

    def suits(self, term: str) -> bool:
        """Whether a term could be a word of this language."""
        return (
            len(term) > 2
            and unicodedata.name(term[0], "").startswith(self._grammar.script)
            and not any(map(str.isdigit, term))
            and term[-1] not in "+#"
        )

    def plain(self, term: str) -> str:
        """The stem of a term that is read as it stands."""
        if not term.isascii():
            term = unicodedata.normalize("NFC", _ARABIC_CONJUNCTION.sub("", term))
        return _folded(self._stemmer.stemWord(term))

    def having(self, stems: Set[str], terms: Sequence[str]) -> set[str]:
        """Those of many terms whose `plain` stem is one of `stems`."""
        easy = list(filter(str.isascii, terms))
        found = set(compress(easy, map(stems.__contains__, map(_folded, self._stemmer.stemWords(easy)))))
        return found.union(term for term in terms if not term.isascii() and self.plain(term) in stems)

    def possible(self, term: str, known: int = 2) -> Iterator[str]:
        """A term's stems under each way to write it. The first `known` letters are not part of an ending."""
        yield self.plain(term)
        for harmony in self._harmonies:
            yield self.plain(term.translate(harmony))
        cut = max(known, len(term) - _LONGEST_ACCENTED_ENDING)
        start = term[:cut]
        spellings = [start + ending for ending in _spellings(term[cut:], self._grammar.accented)]
        yield from map(_folded, set(self._stemmer.stemWords(spellings)))

    def beginnings(self, term: str, stem: str) -> set[str]:
        """How the words with a term's stem can begin."""
        found = {stem[:-1] if len(stem) >= _DISTINCTIVE else stem}
        if not term.startswith(stem):
            found.add(term[: max(3, len(stem) - 1)])
        for pattern, replacement in self._grammar.changes:
            found |= {re.sub(pattern, replacement, beginning) for beginning in (stem, *found)}
        return found | {prefix + beginning for prefix in self._grammar.prefixes for beginning in found}


@cache
def stems_for(language: str) -> Stems | None:
    """The stemmer for a language's code; None if there is none."""
    import Stemmer

    grammar = GRAMMARS.get(language)
    if grammar is None or grammar.algorithm not in Stemmer.algorithms():
        return None
    # Without its cache, a stemmer keeps nothing between calls, so threads can share it.
    return Stems(grammar, Stemmer.Stemmer(grammar.algorithm, 0))


@lru_cache(maxsize=4096)
def _spellings(ending: str, accented: str) -> tuple[str, ...]:
    """An ending with one or two of its letters accented."""
    options = [
        (at, letters) for at, plain in enumerate(ending) if (letters := _by_plain(accented).get(plain))
    ]
    spellings = [ending[:at] + letter + ending[at + 1 :] for at, letters in options for letter in letters]
    for (first, these), (second, those) in combinations(options, 2):
        spellings += [
            ending[:first] + this + ending[first + 1 : second] + that + ending[second + 1 :]
            for this, that in product(these, those)
        ]
    return tuple(spellings)


@cache
def _by_plain(accented: str) -> dict[str, str]:
    letters: dict[str, str] = {}
    for letter in accented:
        letters[_folded(letter)] = letters.get(_folded(letter), "") + letter
    return letters


def _folded(text: str) -> str:
    return text if text.isascii() else "".join(map(_folded_letter, text))


@cache
def _folded_letter(letter: str) -> str:
    return fold_character(letter)[1]
