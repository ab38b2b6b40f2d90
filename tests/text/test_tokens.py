import random
import re
import sys
import unicodedata

import pytest

from heritrix_py.text.folding import Role, fold_character
from heritrix_py.text.tokens import find_terms, terms_of, tokenize

LETTERS = {Role.SEPARATOR: " ", Role.LETTER: "L", Role.ALONE: "A", Role.TAIL: "T", Role.SILENT: "s"}
PIECES = [
    *"abC1 _.+#-é\u0301\u00adßİ東京か\u3099ｶﾞ한\u1112\u1161กั½ﬁЖकि\0\ud800😀𠀀\n",
    "++",
    "x" * 70,
    "я" * 40,
]


def plain_tokenize(text):
    """The tokenizer's rules as a regular expression over the characters' roles."""
    folds = [fold_character(character) for character in text]
    tokens = []
    for match in re.finditer("L[Ls]*|[AT][Ts]*", "".join(LETTERS[role] for role, _ in folds)):
        start, end = match.span()
        term = ""
        for _, folded in folds[start:end]:
            if len((term + folded).encode()) > 128:
                break
            term += folded
        if re.fullmatch("[a-z]", term) and (signs := re.match(r"(\+\+|#)(?![a-zA-Z])", text[end:])):
            term, end = term + signs[0], end + signs.end()
        tokens.append((term, start, end))
    return tokens


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("To be, or NOT to be", "to be or not to be"),
        ("pg_dump 3.11.2", "pg dump 3 11 2"),
        ("C++, c#. C++11 C", "c++ c# c++ 11 c"),
        ("count++ a++b x#top", "count a b x top"),
        ("Crème BRÛLÉE Straße İstanbul Łódź Œuvre", "creme brulee strasse istanbul lodz oeuvre"),
        ("ΟΔΌΣ οδός", "οδοσ οδοσ"),
        ("ﬁle ＡＢＣ１ hy\u00adphen Java™ note² ٣", "file abc1 hyphen java note 2 3"),
        ("東京でLinuxを", "東 京 て\u3099 linux を"),
        ("ไทย", "ไ ท ย"),
        ("كَتَبَ", "كتب"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        (" \n—…", ""),
    ],
)
def test_terms(text, terms):
    assert terms_of(text) == terms.split()


def test_voiced_kana_stay_distinct_in_any_width():
    assert terms_of("ｶﾞ") == terms_of("ガ") != terms_of("カ")


def test_a_hangul_syllable_is_one_token():
    assert [(start, end) for _, start, end in tokenize("한국어")] == [(0, 1), (1, 2), (2, 3)]


def test_composed_and_decomposed_text_give_the_same_terms():
    for code in range(0x30000):
        character = chr(code)
        decomposed = unicodedata.normalize("NFD", character)
        if decomposed != character and character.isalpha():
            assert terms_of(f"ab{character}cd") == terms_of(f"ab{decomposed}cd"), hex(code)


def test_every_character_fits_the_scanners_table():
    assigned = (chr(code) for code in range(sys.maxunicode + 1))
    folds = [fold_character(c) for c in assigned if unicodedata.category(c) not in ("Cn", "Co", "Cs")]
    sizes = [len(folded.encode()) for _, folded in folds]
    assert max(sizes) < 64
    assert sum(sizes) < 2**21
    assert all(folded for role, folded in folds if role in (Role.LETTER, Role.ALONE, Role.TAIL))


@pytest.mark.parametrize("seed", range(5))
def test_scanner_agrees_with_the_plain_rules(seed):
    rng = random.Random(seed)
    for _ in range(300):
        text = "".join(rng.choices(rng.sample(PIECES, 8), k=rng.randrange(30)))
        tokens = plain_tokenize(text)
        assert tokenize(text) == tokens
        assert terms_of(text) == [term for term, _, _ in tokens]
        wanted = {term for term, _, _ in tokens if rng.random() < 0.3} | {"", "absent", "\ud800"}
        found = [(*token, number) for number, token in enumerate(tokens) if token[0] in wanted]
        assert find_terms(text, wanted) == found
        assert find_terms(text, wanted, 2) == found[:2]
