"""Text as the terms that topics are made of."""

import re
from collections import Counter
from functools import lru_cache

from heritrix_py.text.stop_words import stop_words
from heritrix_py.text.tokens import terms_of

_STEM_LENGTH = 6
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


@lru_cache(maxsize=1 << 16)
def _stem(term: str, language: str) -> str:
    """A term's first letters, or nothing if it says nothing. Keywords name no language to stem by."""
    is_noise = term.isascii() and (len(term) < 2 or (term.isdigit() and len(term) != 4))
    if is_noise or term in stop_words(language):
        return ""
    return (term.removesuffix("s") if len(term) > 3 else term)[:_STEM_LENGTH]


def count_stems(text: str, language: str = "en") -> Counter[str]:
    """How often each stem occurs in a text, leaving out stop words."""
    counts = Counter[str]()
    for term, count in Counter(terms_of(_CAMEL_HUMP.sub(" ", text))).items():
        if stem := _stem(term, language):
            counts[stem] += count
    return counts


@lru_cache(maxsize=1 << 14)
def stems_of(phrase: str, language: str = "en") -> tuple[str, ...]:
    """The distinct stems of a few words, in order."""
    stems = dict.fromkeys([_stem(term, language) for term in terms_of(_CAMEL_HUMP.sub(" ", phrase))])
    return tuple(filter(None, stems))
