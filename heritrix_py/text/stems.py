"""Snowball stemmers, applied to folded terms.

A stemmer knows its endings with their accents (`-ción`, `-ées`, `-ый`), and a term has lost them. So a term
is also tried in the ways that its end could have been written, and may have several stems.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, compress, filterfalse, product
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
        found = set(compress(easy, self._are_among(stems, easy)))
        return found.union(term for term in filterfalse(str.isascii, terms) if self.plain(term) in stems)

    def having_with_accents(self, stems: Set[str], terms: Iterable[str], known: int) -> set[str]:
        """Those of many terms that have one of `stems` once accents are put in, as for `possible`."""
        found = set()
        owners: list[str] = []
        spellings: list[str] = []
        for term in terms:
            if any(self.plain(other) in stems for other in self._harmonised(term)):
                found.add(term)
            elif written := self._respelled(term, known):
                spellings += written
                owners += [term] * len(written)
        return found.union(compress(owners, self._are_among(stems, spellings)))

    def possible(self, term: str, known: int = 2) -> Iterator[str]:
        """A term's stems under each way to write it. The first `known` letters are not part of an ending."""
        yield self.plain(term)
        yield from map(self.plain, self._harmonised(term))
        yield from map(_folded, set(self._stemmer.stemWords(self._respelled(term, known))))

    def beginnings(self, term: str, stem: str) -> set[str]:
        """How the words with a term's stem can begin."""
        found = {stem[:-1] if len(stem) >= _DISTINCTIVE else stem}
        if not term.startswith(stem):
            found.add(term[: max(3, len(stem) - 1)])
        for pattern, replacement in self._grammar.changes:
            found |= {re.sub(pattern, replacement, beginning) for beginning in (stem, *found)}
        return found | {prefix + beginning for prefix in self._grammar.prefixes for beginning in found}

    def _harmonised(self, term: str) -> Iterator[str]:
        return filter(term.__ne__, map(term.translate, self._harmonies))

    def _respelled(self, term: str, known: int) -> list[str]:
        cut = max(known, len(term) - _LONGEST_ACCENTED_ENDING)
        return list(map(term[:cut].__add__, _spellings(term[cut:], self._grammar.accented)))

    def _are_among(self, stems: Set[str], words: list[str]) -> Iterator[bool]:
        """For each word, whether its folded stem is wanted. Folding is dear, so few stems are folded."""
        stemmed = self._stemmer.stemWords(words)
        longest = max(map(len, stems))
        accented = (stem for stem in set(filterfalse(str.isascii, stemmed)) if len(stem) <= longest)
        return map({*stems, *(stem for stem in accented if _folded(stem) in stems)}.__contains__, stemmed)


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
